import type { Page } from "@playwright/test";

import { call, expect, Gate, test } from "./kit/index.ts";

const cardOn = (page: Page, question: string) => page.getByRole("region", { name: question });

const WORKFLOW = `export default (input, ctx) =>
  Promise.all([
    ctx.ask("Which tea?").then((tea) => ctx.agent("notes", tea)),
    ctx.ask("How many?", { schema: { type: "integer", multipleOf: 2 } }),
    ctx.ask("Gift wrap?", { schema: { type: "boolean" } }).catch(() => "declined"),
  ]);`;

/** As pydantic writes a model. */
const SCHEMA = {
  type: "object",
  required: ["full_name", "size", "address", "note", "gift", "sender"],
  $defs: {
    Size: { enum: ["small", "large"], type: "string" },
    Address: {
      type: "object",
      required: ["city"],
      properties: { city: { type: "string" }, country: { type: "string", default: "NO" } },
    },
  },
  properties: {
    full_name: { type: "string", description: "As on the door" },
    size: { $ref: "#/$defs/Size" },
    address: { $ref: "#/$defs/Address" },
    billing: { anyOf: [{ $ref: "#/$defs/Address" }, { type: "null" }], default: null },
    note: { anyOf: [{ type: "string" }, { type: "null" }] },
    gift: { type: "boolean", title: "Wrap it" },
    cups: { type: "integer", default: 2 },
    due: { type: "string", format: "date" },
    teas: { type: "array", items: { enum: ["green", "black", "white"] } },
    codes: { type: "array", items: { type: "number" } },
    extra: { type: "object" },
    sender: { anyOf: [{ $ref: "#/$defs/Address" }, { type: "null" }] },
    at: { type: "string", format: "date-time", default: "2030-01-02T10:00:00Z" },
    extras: { type: "array", items: { enum: ["card"] }, default: ["card"] },
  },
};

test.use({
  files: {
    "agents/support/agent.md": "---\ntitle: Support\ntools: [askUser]\n---\nHelp.",
    "agents/support/workflow.mjs": WORKFLOW,
    "agents/order/workflow.mjs": `export default (_, ctx) => ctx.ask("Your order?", { schema: ${JSON.stringify(SCHEMA)} });`,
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
    await cardOn(page, question).getByLabel("Answer").fill(text);
    await cardOn(page, question).getByRole("button", { name: "Answer" }).click();
  }

  await open("/threads/t");
  await answer("Which tea?", "Sencha");
  await expect(page.getByRole("status", { name: "Working" })).toBeVisible();
  await answer("How many?", "3");
  await expect(page.getByRole("alert")).toContainText("does not fit the question");
  await answer("How many?", "2");
  await expect(page.getByRole("region")).toHaveText([/Gift wrap.*Yes.*No/]);

  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(page.getByRole("heading", { name: "Inbox", level: 1 })).toBeVisible();
  await cardOn(page, "Gift wrap?").getByRole("button", { name: "Decline" }).click();
  await expect(page.getByText("Nothing more is waiting")).toBeVisible();
  writing.open();
  const run = await (await page.request.get(`${server.url}/api/runs/${id}?wait=30`, { headers })).json();
  expect(run.output).toEqual(["Noted.", 2, "declined"]);
  expect(model.lastRead?.content).toBe("Sencha");
});

test("a schema becomes a form, which keeps what was entered and gives a value that fits", async ({
  page,
  server,
  open,
}) => {
  const { id } = await server.api("POST /api/runs", { body: { route: "/order#workflow" } });
  await open("/inbox");
  const card = cardOn(page, "Your order?");
  await expect(card.getByLabel("Full name")).toHaveAccessibleDescription("As on the door");
  await card.getByLabel("Full name").fill("Zoë");
  await card.getByLabel("Size").selectOption("large");
  await card.getByRole("group", { name: "Address" }).getByLabel("City").fill("Oslo");
  await card.getByLabel("Wrap it").selectOption("No");
  await card.getByLabel("Due").fill("2030-02-01");
  await card.getByLabel("white").check();
  await card.getByLabel("green").check();
  await card.getByLabel("Codes").fill("1\n 2.5 \n");
  await card.getByLabel("card").uncheck();
  await card.getByLabel("Extra, as JSON").fill("{");
  await page.reload();
  await card.getByRole("button", { name: "Answer" }).click();
  await expect(card.getByRole("alert")).toContainText("Extra must be JSON");
  await card.getByLabel("Extra, as JSON").fill('{"a": 1}');
  await card.getByRole("button", { name: "Answer" }).click();

  await expect(card).toContainText("Answered by local");
  expect((await server.api(`GET /api/runs/${id}?wait=30`)).output).toEqual({
    full_name: "Zoë",
    size: "large",
    address: { city: "Oslo", country: "NO" },
    sender: null,
    at: "2030-01-02T10:00:00.000Z",
    extras: [],
    note: null,
    gift: false,
    cups: 2,
    due: "2030-02-01",
    teas: ["green", "white"],
    codes: [1, 2.5],
    extra: { a: 1 },
  });
});
