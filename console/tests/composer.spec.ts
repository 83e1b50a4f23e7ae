import type { Page } from "@playwright/test";

import { ALICE, BOB, expect, hold, test, WITH_USERS, withSettings } from "./kit/index.ts";

const SEND = /\/api\/threads\/[^/]+\/messages$/;

/** As a desktop does when something is dropped on the page, or pasted. True unless the page has prevented the default. */
const hand = (page: Page, how: "drop" | "paste", name: string) =>
  page.evaluate(
    ([type, file]) => {
      const data = new DataTransfer();
      data.items.add(new File(["x"], file!, { type: "text/plain" }));
      data.setData("text/plain", "Beside it");
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      const target = document.querySelector(type === "drop" ? "h1" : "textarea")!;
      return target.dispatchEvent(type === "drop" ? new DragEvent(type, init) : new ClipboardEvent(type!, init));
    },
    [how, name],
  );

for (const [name, mimeType] of [
  ["note.txt", "text/plain"],
  ["note.json", "application/json"],
  ["note.md", "text/markdown"],
]) {
  test(`${name} reaches the model, and opens with its accents`, async ({ page, model, chat, open }) => {
    model.reply("That is a receipt.");
    await open();
    await chat.attach(name, mimeType, Buffer.from('"Théière à 89 €"'));
    await chat.start("What is this?");

    await expect(chat.replies).toContainText(["That is a receipt."]);
    expect(JSON.stringify(model.lastRead)).toContain("Théière à 89 €");
    const tab = page.context().waitForEvent("page");
    await chat.log.getByRole("link", { name }).click();
    await expect((await tab).getByText("Théière à 89 €")).toBeVisible();
  });
}

test("a message that fails stays, through other threads and a reload, and is stored once", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  model.reply("One.").reply("Two.").reply("Got it.");
  await server.run("t", "First thread");
  await server.run("other", "Second thread");
  await open("/threads/t");
  // The server gets the message, and its answer is lost.
  await page.route(SEND, (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const gate = await hold(page, SEND);
  await chat.send("Do not lose me");
  await chat.threads.filter({ hasText: "Second thread" }).click();
  await expect(chat.replies).toContainText(["Two."]);
  gate.open();

  await chat.threads.filter({ hasText: "Not sent" }).click();
  await page.reload();
  await expect(chat.outbox).toContainText(/Do not lose me.*Not sent.*cannot be reached/);
  await chat.outbox.getByRole("button", { name: "Retry" }).click();
  await expect(chat.outbox).toBeHidden();
  await expect(chat.log.getByRole("article", { name: "User message" })).toHaveText(["First thread", "Do not lose me"]);
  await expect(chat.replies.last()).toContainText("Got it.");
});

test("a first message outlives a server that is down, and can be taken back with its file", async ({
  model,
  server,
  chat,
  open,
}) => {
  model.reply("Here I am.");
  await open();
  await chat.attach("a.txt", "text/plain", Buffer.from("Attached"));
  await server.kill();
  await chat.send("Anybody?");
  await chat.outbox.getByRole("button", { name: "Edit" }).click();
  await expect(chat.field).toHaveValue("Anybody?");

  await server.start();
  await chat.field.press("Enter");
  await expect(chat.replies).toContainText(["Here I am."]);
  expect(JSON.stringify(model.lastRead)).toMatch(/Anybody\?.*Attached/);
});

test("what is typed, pasted, dropped and sent while a thread is made goes to that thread", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  model.reply("One.").reply("Two.");
  await open();
  const making = await hold(page, /\/api\/threads$/);
  await chat.send("First");
  await chat.send("Second");
  expect(await hand(page, "drop", "dropped.txt"), "the browser would open the file").toBe(false);
  expect(await hand(page, "paste", "pasted.txt"), "the browser pastes the text").toBe(true);

  const words = "and these words are typed all through the change of page";
  const typing = page.keyboard.type(words, { delay: 25 });
  await expect(chat.field).not.toHaveValue("");
  making.open();
  await typing;
  await expect(chat.log.getByRole("article", { name: "User message" })).toContainText(["First", "Second"]);
  await page.keyboard.type("!");
  await expect(chat.field).toHaveValue(`${words}!`);
  await expect(page.getByRole("list", { name: "Files to send" })).toContainText(/dropped.txt.*pasted.txt/);
  expect((await server.api("GET /api/threads")).total).toBe(1);

  await page.reload();
  await expect(chat.field).toHaveValue(`${words}!`);
  await expect(page.getByRole("alert")).toContainText("dropped.txt was lost");
  await page.getByRole("link", { name: "New thread" }).click();
  await expect(chat.field).toHaveValue("");
});

test.describe("with a limit on messages", () => {
  test.use({ files: withSettings('[limits]\nmessage_body = "4MiB"') });

  test("a file past it is refused at once, and one within it shows its progress", async ({
    page,
    model,
    chat,
    open,
  }) => {
    model.reply("Received.");
    await open();
    await chat.attach("huge.bin", "application/zip", Buffer.alloc(3_200_000));
    await expect(page.getByRole("alert")).toContainText("3.2 MB of files, where a message has room for 3.1 MB");
    await expect(page.getByRole("button", { name: "Send", exact: true })).toBeDisabled();
    await page.getByRole("button", { name: "Remove huge.bin" }).click();

    const network = await page.context().newCDPSession(page);
    const throttle = (uploadThroughput: number) =>
      network.send("Network.emulateNetworkConditions", {
        offline: false,
        latency: 0,
        downloadThroughput: -1,
        uploadThroughput,
      });
    await throttle(200_000);
    await chat.attach("large.bin", "application/zip", Buffer.alloc(3_145_000));
    await chat.send("Here");
    await expect(chat.outbox).toContainText(/(?<!\d)[1-9]\d?%/);
    await throttle(-1);
    await expect(chat.replies).toContainText(["Received."]);
  });
});

test.describe("with sign-in", () => {
  test.use({ files: WITH_USERS });

  test("a draft belongs to one user, one thread and one tab", async ({ context, page, model, server, chat, open }) => {
    model.reply("Hello.");
    await server.run("t", "Hi", { token: ALICE });
    await open("/", ALICE);
    await chat.field.fill("Alice's secret");
    await chat.threads.click();
    await expect(chat.replies).toHaveCount(1);
    await expect(chat.field).toHaveValue("");
    await page.goBack();

    const tab = await context.newPage();
    await tab.goto(`${server.url}/console/`);
    await expect(tab.getByRole("textbox", { name: "Message" })).toHaveValue("");
    await tab.goto(`${server.url}/console/#token=${BOB}`);
    await expect(page.getByText("Signed in as bob")).toBeVisible();
    await expect(chat.field).toHaveValue("");
    await expect(chat.threads).toHaveCount(0);

    await open("/", ALICE);
    await expect(chat.field).toHaveValue("Alice's secret");
    await tab.getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByRole("heading", { name: "Sign in to Everthread" })).toBeVisible();
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("secret");
  });
});

test.describe("with agents of all sorts", () => {
  test.use({
    files: {
      "agents/hidden/agent.md": "---\nprimary: false\n---\nHide.",
      "agents/quiz/agent.md": "---\nside_a: human\nside_b: prompt\n---\n",
      "agents/quiz/side_b.md": "Ask.",
      "agents/report/workflow.mjs": "export default () => 1;",
      "agents/shop/[branch]/agent.md": "---\ntitle: Shop\n---\nYou work in {{ params.branch }}.",
    },
  });

  test("only those that one can chat with are offered, with their parameters", async ({ page, model, chat, open }) => {
    model.reply("Welcome.");
    await open();
    await expect(page.getByRole("radiogroup", { name: "Agent" }).locator("label")).toHaveText([
      "Notes",
      "Shop",
      "Support",
    ]);
    await page.getByRole("radio", { name: "Shop" }).check();
    await page.getByRole("textbox", { name: "Branch" }).fill("Oslo");
    await chat.send("Hello");
    await expect(chat.replies).toContainText(["Welcome."]);
    expect(model.requests[0][0].content).toContain("You work in Oslo.");
  });
});

test("a message does not overtake one that fails before it", async ({ page, model, server, chat, open }) => {
  model.reply("Hello.");
  await server.run("t", "Hi");
  await open("/threads/t");
  await page.route(SEND, (route) => route.abort(), { times: 1 });
  const gate = await hold(page, SEND);
  await chat.send("First");
  await chat.send("Second");
  gate.open();
  await expect(chat.outbox.getByRole("listitem")).toHaveText([
    /^First.*cannot be reached/,
    /^Second.*It follows a message/,
  ]);
  expect((await server.api("GET /api/threads/t/messages")).total).toBe(2);
});

test("a first message that failed keeps its agent, and gets a thread of its own", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  model.reply("Tidied.").reply("Helped.");
  await open();
  await page.route(/\/api\/threads$/, (route) => route.abort(), { times: 1 });
  await page.getByRole("radio", { name: "Support" }).check();
  await chat.send("For support");
  await expect(chat.outbox).toContainText("Not sent");
  await chat.start("For notes", "Notes");
  await expect(chat.replies).toContainText(["Tidied."]);

  await page.getByRole("link", { name: "New thread Not sent" }).click();
  await chat.outbox.getByRole("button", { name: "Retry" }).click();
  await expect(chat.replies).toContainText(["Helped."]);
  expect((await server.api("GET /api/threads?agent_id=support")).threads).toMatchObject([
    { first_message_preview: "For support" },
  ]);
});
