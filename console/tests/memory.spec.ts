import { call, expect, test } from "./kit/index.ts";

const remember = (content: string, predicate: string, value: string) =>
  call("remember", { content, data: { subject: "alice", predicate, value } });

test("candidates are reviewed with the old fact beside the new", async ({ page, model, server, open }) => {
  model.reply(remember("Alice lives in Lisbon.", "city", "Lisbon"), remember("Alice hates tea.", "tea", "no"));
  model.reply("Noted.");
  await server.run("first", "About me");
  await open("/memory");
  const candidate = (name: string) => page.getByRole("region", { name });

  await candidate("Alice hates tea.").getByRole("button", { name: "Reject" }).dblclick({ delay: 150 });
  await expect(candidate("Alice hates tea.")).toContainText("Rejected.");
  await candidate("Alice lives in Lisbon.").getByRole("button", { name: "Approve" }).click();
  await page.getByRole("button", { name: "Clear 2 done" }).click();
  await expect(page.getByRole("heading", { name: "Nothing to review" })).toBeVisible();

  model.reply(remember("Alice lives in Porto.", "city", "Porto")).reply("Noted.");
  await server.run("second", "I have moved");
  await page.reload();
  const move = candidate("Alice lives in Porto.");
  await expect(move.getByRole("figure", { name: "Current" })).toContainText("Alice lives in Lisbon.");
  await expect(move.getByRole("figure", { name: "Proposed" })).toContainText("Alice lives in Porto.");
  await expect(move.getByRole("mark")).toHaveText(["Lisbon", "Porto"]);
  await move.getByRole("button", { name: "Approve" }).click();
  await expect(move).toContainText("Replaced the old fact.");

  await page.getByRole("link", { name: "Records" }).click();
  await expect(page.getByRole("list", { name: "Records" }).getByRole("listitem")).toHaveText([/lives in Porto/]);
});

test("a request to forget shows the fact, and deletes it once approved", async ({ page, model, server, open }) => {
  model.reply(remember("Alice lives in Lisbon.", "city", "Lisbon")).reply("Noted.");
  await server.run("first", "About me");
  await open("/memory");
  const candidate = page.getByRole("region", { name: "Alice lives in Lisbon." });
  const approval = page.waitForResponse(/approve$/);
  await candidate.getByRole("button", { name: "Approve" }).click();
  const { record } = await (await approval).json();

  model.reply(call("forget", { id: record.id })).reply("Asked.");
  await server.run("second", "Forget where I live");
  await page.reload();
  await expect(candidate).toContainText("Forgets a fact");
  await candidate.getByRole("button", { name: "Approve" }).click();
  await expect(candidate).toContainText("Forgotten.");
});

test("records are paged, searched and deleted", async ({ page, model, server, open }) => {
  const orders = Array.from({ length: 50 }, (_, n) => remember(`Alice placed order ${n}.`, `order ${n}`, "placed"));
  model.reply(remember("Alice is allergic to peanuts.", "allergy", "peanuts"), ...orders).reply("Noted.");
  await server.run("facts", "About me", { agent: "notes" });
  await open("/memory/records");
  const records = page.getByRole("list", { name: "Records" }).getByRole("listitem");

  await expect(records).toHaveCount(50);
  await records.last().scrollIntoViewIfNeeded();
  await expect(records).toHaveCount(51);

  await page.getByRole("searchbox", { name: "Search memory" }).fill("peanuts");
  await expect(records).toHaveText([/allergic to peanuts/]);
  await records.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("heading", { name: "No fact matches" })).toBeVisible();

  await page.getByRole("searchbox", { name: "Search memory" }).clear();
  await expect(records).toHaveCount(50);
  await expect(records.filter({ hasText: "peanuts" })).toHaveCount(0);
});
