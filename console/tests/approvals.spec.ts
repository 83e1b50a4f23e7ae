import type { Page } from "@playwright/test";

import { ALICE, BOB, call, expect, test, WITH_USERS } from "./kit/index.ts";

const refund = (amount: number) => call("refund", { order_id: "A-1001", amount });
const cardOn = (page: Page) => page.getByRole("region", { name: "Run refund?" });

test("a call waits on its card, also across a reload, and runs once allowed", async ({ page, model, chat, open }) => {
  model.reply(refund(89)).reply("The money is on its way.");
  await open();
  await chat.start("Refund A-1001");
  await expect(cardOn(page)).toContainText('"amount": 89');

  await page.reload();
  await cardOn(page).getByRole("button", { name: "Allow once" }).click();
  await expect(chat.replies.last()).toContainText("The money is on its way.");
  await expect(cardOn(page)).toBeHidden();
  expect(model.lastRead?.content).toBe("Refunded 89 for A-1001");
});

test("after always, the next call does not ask", async ({ page, model, chat, open }) => {
  model.reply(refund(89)).reply(refund(5)).reply("Both are refunded.");
  await open();
  await chat.start("Refund both");
  await cardOn(page).getByRole("button", { name: "Always allow" }).click();
  await expect(chat.replies.last()).toContainText("Both are refunded.");
  expect(model.lastRead?.content).toBe("Refunded 5 for A-1001");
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

test("edited arguments are checked, and the tool runs with them", async ({ page, model, chat, open }) => {
  model.reply(refund(89)).reply("Part of it is refunded.");
  await open();
  await chat.start("Refund A-1001");
  await cardOn(page).getByRole("button", { name: "Edit arguments" }).click();
  async function allowWith(text: string) {
    await cardOn(page).getByRole("textbox", { name: "Arguments" }).fill(text);
    await cardOn(page).getByRole("button", { name: "Allow with these arguments" }).click();
  }

  await allowWith("{");
  await expect(page.getByRole("alert")).toContainText("must be a JSON object");
  await allowWith('{"order_id": "A-1001", "amount": "half"}');
  await expect(page.getByRole("alert")).toContainText("amount");
  await allowWith('{"order_id": "A-1001", "amount": 40}');
  await expect(chat.replies.last()).toContainText("Part of it is refunded.");
  expect(model.lastRead?.content).toContain("Refunded 40 for A-1001");
});

test("two prompts of one step get an answer each", async ({ page, model, server, chat, open }) => {
  model.reply(refund(89), refund(5)).reply("One of two.");
  await server.run("t", "Refund both");
  await open("/threads/t");
  await cardOn(page).filter({ hasText: '"amount": 89' }).getByRole("button", { name: "Allow once" }).click();
  await cardOn(page).filter({ hasText: '"amount": 5' }).getByRole("button", { name: "Deny" }).click();
  await page.keyboard.press("Enter");

  await expect(chat.replies.last()).toContainText("One of two.");
  const results = model.requests
    .at(-1)
    ?.slice(-2)
    .map(({ content }) => content);
  expect(results).toEqual(["Refunded 89 for A-1001", expect.stringContaining("denied")]);
});

test.describe("a prompt for staff", () => {
  const agent = "---\napprove: { refund: { by: [staff] } }\n---\nHelp.";
  test.use({ files: { ...WITH_USERS, "agents/support/agent.md": agent } });

  test("is shown to its owner, and answered in an approver's inbox", async ({ page, model, server, open }) => {
    model.reply(refund(89)).reply("Refunded.");
    await server.run("t", "Refund A-1001", { token: ALICE });
    await open("/threads/t", ALICE);
    await expect(cardOn(page)).toContainText("Waiting for somebody with the role staff");
    await expect(cardOn(page).getByRole("button", { name: "Allow once" })).toBeHidden();

    await open("/", BOB);
    await page.getByRole("link", { name: "Approvals" }).click();
    await expect(page.getByRole("heading", { name: "for alice" })).toBeVisible();
    await cardOn(page).getByRole("button", { name: "Allow once" }).click();
    await expect(page.getByRole("heading", { name: "Nothing is waiting for you" })).toBeVisible();
    await expect.poll(() => model.lastRead?.content).toBe("Refunded 89 for A-1001");
  });
});
