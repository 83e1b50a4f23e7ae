import type { Page } from "@playwright/test";

import { ADMIN, ALICE, call, expect, Gate, test, WITH_USERS } from "./kit/index.ts";

const refund = (amount: number) => call("refund", { order_id: "A-1001", amount });
const cardOn = (page: Page, name = "Run refund?") => page.getByRole("region", { name });
const city = (value: string) =>
  call("remember", { content: `Lives in ${value}.`, data: { subject: "alice", predicate: "city", value, floor: 3 } });
const APPROVE = { name: "Approve", exact: true };

test("a call waits on its card, also across a reload, and runs once approved", async ({ page, model, chat, open }) => {
  model.reply(refund(89)).reply("The money is on its way.");
  await open();
  await chat.start("Refund A-1001");
  await expect(cardOn(page).getByRole("definition")).toHaveText(["A-1001", "89"]);

  await page.reload();
  await cardOn(page).getByRole("button", APPROVE).click();
  await expect(chat.replies.last()).toContainText("The money is on its way.");
  await expect(cardOn(page)).toBeHidden();
  expect(model.lastRead?.content).toBe("Refunded 89 for A-1001");
});

test("a slow double click does not approve the next call, which asks in the same place", async ({
  page,
  model,
  server,
  open,
}) => {
  model.reply(refund(89)).reply(refund(5));
  await server.run("t", "Refund both");
  await open("/threads/t");
  await cardOn(page).getByRole("button", APPROVE).click();
  await expect(cardOn(page).getByRole("definition")).toHaveText(["A-1001", "5"]);
  await cardOn(page).getByRole("button", APPROVE).hover();
  await expect(cardOn(page).getByRole("button", APPROVE)).toBeEnabled();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  // Had that been taken, the card would be busy or gone by now.
  await cardOn(page).getByRole("button", { name: "Deny" }).click();
  expect((await server.api("GET /api/decisions")).decisions).toHaveLength(1);
});

test.describe("with sign-in", () => {
  test.use({ files: { "everthread.toml": WITH_USERS["everthread.toml"] } });

  test("always is offered only to the owner, who alone could revoke it", async ({ page, model, server, open }) => {
    model.reply(refund(89));
    await server.run("t", "Refund it", { token: ALICE });
    await open("/threads/t", ALICE);
    await expect(cardOn(page).getByRole("button")).toContainText(["Approve", "Always allow"]);
    await open("/threads/t", ADMIN);
    await expect(cardOn(page).getByRole("button")).toHaveText(["Approve", "Deny", "Edit arguments"]);
  });
});

test("always says what it covers, and asks again once it is revoked", async ({ page, model, server, chat, open }) => {
  model.reply(refund(89)).reply(refund(5)).reply("Both are refunded.");
  await open();
  await chat.start("Refund both");
  await expect(cardOn(page)).toContainText(
    "allows every call of refund, whatever its arguments, in all of your threads",
  );
  await cardOn(page).getByRole("button", { name: "Always allow" }).click();
  await expect(chat.replies.last()).toContainText("Both are refunded.");
  expect(model.lastRead?.content).toBe("Refunded 5 for A-1001");

  await open("/inbox/rules");
  const rule = page.getByRole("listitem").filter({ hasText: "Allows every call of refund" });
  await rule.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByRole("heading", { name: "You have allowed nothing for good" })).toBeVisible();
  model.reply(refund(7));
  await server.run("later", "One more");
  expect((await server.api("GET /api/interrupts")).interrupts).toHaveLength(1);
});

test("the model reads the reason for a denial", async ({ page, model, chat, open }) => {
  model.reply(refund(89)).reply("I cannot refund that.");
  await open();
  await chat.start("Refund A-1001");
  await cardOn(page).getByRole("button", { name: "Deny" }).click();
  await page.keyboard.type("Past 30 days");
  await page.keyboard.press("Enter");

  await expect(chat.replies.last()).toContainText("I cannot refund that.");
  await expect(chat.step("refund")).toContainText("Denied");
  expect(model.lastRead?.content).toMatch(/denied.*Past 30 days/s);
});

test("an edit of the arguments is checked, outlives leaving the card, and is what runs", async ({
  page,
  model,
  chat,
  open,
}) => {
  model.reply(refund(89)).reply("Part of it is refunded.");
  await open();
  await chat.start("Refund A-1001");
  await cardOn(page).getByRole("button", { name: "Edit arguments" }).click();
  const field = cardOn(page).getByRole("textbox", { name: "Arguments" });
  const approve = cardOn(page).getByRole("button", { name: "Approve with these arguments" });

  await field.fill("{");
  await approve.click();
  await expect(page.getByRole("alert")).toContainText("must be a JSON object");
  await field.fill('{"order_id": "A-1001", "amount": "half"}');
  await approve.click();
  await expect(page.getByRole("alert")).toContainText("amount");

  const edit = '{"order_id": "A-1001", "amount": 40}';
  await field.fill(edit);
  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(field).toHaveValue(edit);
  await page.reload();
  await expect(field).toHaveValue(edit);
  await approve.click();
  await expect.poll(() => model.lastRead?.content).toContain("Refunded 40 for A-1001");
});

test("two prompts of one step get an answer each, and the first is kept meanwhile", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  model.reply(refund(89), refund(5)).reply("One of two.");
  await server.run("t", "Refund both");
  await open("/threads/t");
  await cardOn(page).first().getByRole("button", APPROVE).click();
  await page.reload();
  await expect(cardOn(page).first()).toContainText("Sent once this thread's other requests are answered");
  await cardOn(page).last().getByRole("button", { name: "Deny" }).click();
  await page.keyboard.press("Enter");

  await expect(chat.replies.last()).toContainText("One of two.");
  const results = model.requests
    .at(-1)
    ?.slice(-2)
    .map(({ content }) => content);
  expect(results).toEqual(["Refunded 89 for A-1001", expect.stringContaining("denied")]);
});

test("a call that is about to ask does not read as running beside one that is", async ({ page, model, chat, open }) => {
  const gate = new Gate();
  model.reply(refund(89), call("task", { subagent: "clerk", input: "Teapots?" })).reply(gate, "Three.");
  await open();
  await chat.start("Refund it, and count");
  for (const when of ["live", "after a reload"]) {
    await expect(chat.log.getByRole("group", { name: "Subagent clerk" })).toContainText("Running");
    await expect(chat.step("refund"), when).not.toContainText("Running");
    await page.reload();
  }
  gate.open();
  await expect(chat.step("refund")).toContainText("Needs approval");
});

test.describe("in plain words", () => {
  const agent = `---
title: Support
tools: [runBash, writeFile]
workspace: ./work
approve: [clerk]
memory: { writes: ask }
---
Help.`;
  test.use({ files: { "agents/support/agent.md": agent, "agents/support/work/keep": "", "work/keep": "" } });

  test("all of a long command shows, with what would hide in it, and always only where it works", async ({
    page,
    model,
    server,
    open,
  }) => {
    const long = `${"echo step\n".repeat(60)}rm -r ❤️ data\u202e\u3164\ufe0f\u200d`;
    for (const command of ["git log -5", "git log | head", "cat *.txt", long]) {
      model.reply(call("runBash", { command }));
      await server.run(`t${model.requests.length}`, "Go");
    }
    await open("/inbox");
    const cards = cardOn(page, "Run this command?");
    await expect(cards).toHaveCount(4);
    await expect(cards.filter({ has: page.getByRole("button", { name: "Always allow" }) })).toHaveText([
      /git log -5.*every command that starts with “git log”/,
    ]);
    const shown = cards.last().locator("pre");
    await expect(shown).toContainText("rm -r ❤️ dataU+202EU+3164U+FE0FU+200D");
    expect(await shown.evaluate((pre) => pre.scrollHeight - pre.clientHeight)).toBe(0);
  });

  test("a path, a task and a memory show all that is approved, and no id", async ({ page, model, server, open }) => {
    model.reply(city("Lisbon")).reply("Noted.");
    await server.run("before", "I live in Lisbon");
    const task = `Count ${"the cups and ".repeat(60)}the last saucer`;
    const write = call("writeFile", { path: "/srv/out/a.txt", content: "The whole text" });
    model.reply(write, call("task", { subagent: "clerk", input: task }), city("Porto"));
    await server.run("t", "Go");

    for (const path of ["/threads/t", "/inbox"]) {
      await open(path);
      await expect(cardOn(page, "Write a file outside the workspace?")).toContainText(
        /File\/srv\/out\/a.txtContentThe whole text.*writing every file in \/srv\/out\/ and below/,
      );
      await expect(cardOn(page, "Hand a task to clerk?")).toContainText(
        /the last saucer.*every task that Support hands to clerk/,
      );
      await expect(cardOn(page, "Replace this memory?")).toContainText(
        /Lives in Lisbon.*Lives in Porto.*ValuePortoFloor3.*whatever Support remembers/,
      );
      for (const card of await page.getByRole("region", { name: "?" }).all()) {
        await expect(card).not.toContainText(/route=|\["|[0-9a-f]{8}-[0-9a-f]{4}|RouteId|Preview/);
      }
    }
  });
});
