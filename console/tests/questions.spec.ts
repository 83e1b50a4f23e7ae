import type { Page } from "@playwright/test";

import { call, expect, Gate, test } from "./kit/index.ts";

const cardOn = (page: Page, question: string) => page.getByRole("form", { name: question });

const WORKFLOW = `export default (input, ctx) =>
  Promise.all([
    ctx.ask("Which tea?").then((tea) => ctx.agent("notes", tea)),
    ctx.ask("How many?", { schema: { type: "integer" } }),
    ctx.ask("Gift wrap?", { schema: { type: "boolean" } }).catch(() => "declined"),
  ]);`;

test.use({
  files: {
    "agents/support/agent.md": "---\ntitle: Support\ntools: [askUser]\n---\nHelp.",
    "agents/support/workflow.mjs": WORKFLOW,
  },
});

test("a model's question offers its options as buttons", async ({ page, model, chat, open }) => {
  model.reply(call("askUser", { question: "Which colour?", options: ["Red", "Blue"] })).reply("Blue it is.");
  await open();
  await chat.start("A teapot, please");
  await expect(chat.step("askUser")).toContainText("Needs an answer");
  await expect(page.getByPlaceholder("A message here answers the question")).toBeVisible();
  await cardOn(page, "Which colour?").getByRole("button", { name: "Blue" }).click();

  await expect(chat.replies.last()).toContainText("Blue it is.");
  await expect(cardOn(page, "Which colour?")).toBeHidden();
  expect(model.lastRead?.content).toBe("Blue");
});

test("a workflow's questions are answered one by one, also while it runs", async ({ page, model, server, open }) => {
  const writing = new Gate();
  model.reply(writing, "Noted.");
  const headers = { authorization: `Bearer ${server.localToken}` };
  const data = { route: "/support#workflow", input: {}, thread_id: "t" };
  const { id } = await (await page.request.post(`${server.url}/api/runs`, { headers, data })).json();
  async function answer(question: string, text: string) {
    await cardOn(page, question).getByRole("textbox").fill(text);
    await cardOn(page, question).getByRole("button", { name: "Answer" }).click();
  }

  await open("/threads/t");
  await answer("Which tea?", "Sencha");
  await expect(page.getByRole("status", { name: "Working" })).toBeVisible();
  await answer("How many?", "two");
  await expect(page.getByRole("alert")).toContainText("must be JSON");
  await answer("How many?", "2.5");
  await expect(page.getByRole("alert")).toContainText("does not fit the question");
  await answer("How many?", "2");
  await expect(page.getByRole("form")).toHaveText([/Gift wrap.*Yes.*No/]);

  await page.getByRole("link", { name: "Approvals" }).click();
  await expect(page.getByRole("heading", { name: "Approvals", level: 1 })).toBeVisible();
  await cardOn(page, "Gift wrap?").getByRole("button", { name: "Decline" }).click();
  await expect(page.getByRole("heading", { name: "Nothing is waiting for you" })).toBeVisible();
  writing.open();
  const run = await (await page.request.get(`${server.url}/api/runs/${id}?wait=30`, { headers })).json();
  expect(run.output).toEqual(["Noted.", 2, "declined"]);
  expect(model.lastRead?.content).toBe("Sencha");
});
