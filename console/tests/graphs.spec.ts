import { existsSync } from "node:fs";

import { call, expect, test } from "./kit/index.ts";
import { LANGGRAPH_PACKAGES } from "./kit/paths.ts";

const GRAPHS = `
import { Annotation, END, interrupt, MessagesAnnotation, Send, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";

const model = new ChatOpenAI({ model: "m", apiKey: "none", configuration: { baseURL: process.env.MODEL_URL + "/v1" } });
const refund = tool(() => "Refunded", { name: "refund", schema: { type: "object", properties: {} } });
export const shop = createAgent({
  model,
  tools: [refund],
  middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
});

const ask = () => ({ messages: [["ai", JSON.stringify([interrupt("Which tea?"), interrupt({ cups: "<b>?</b>" })])]] });
export const order = new StateGraph(MessagesAnnotation).addNode("ask", ask).addEdge(START, "ask").addEdge("ask", END);

const note = (text) => () => ({ notes: [text] });
export const report = new StateGraph(Annotation.Root({ notes: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) }))
  .addNode("left", note("left")).addNode("right", note("right")).addNode("join", note("joined"))
  .addNode("sign", () => ({ notes: [interrupt("Sign it?")] }))
  .addEdge(START, "left").addEdge(START, "right").addEdge(["left", "right"], "join")
  .addConditionalEdges("join", () => [new Send("sign", {})]);`;

test.skip(!process.env.CI && !existsSync(LANGGRAPH_PACKAGES), "LangGraph is not installed");
test.use({
  files: {
    "langgraph.json": JSON.stringify({
      graphs: { shop: "./graphs.mjs:shop", order: "./graphs.mjs:order", report: "./graphs.mjs:report" },
    }),
    "graphs.mjs": GRAPHS,
  },
});

test("LangChain's agent chats, and its call is approved with a button", async ({ page, model, chat, open }) => {
  model.reply(call("refund", { amount: 89 })).reply("It is on its way.");
  await open();
  await chat.start("My teapot is broken", "shop");
  const card = page.getByRole("region", { name: "Run refund?" });
  await expect(card).toContainText("Amount89");
  await card.getByRole("button", { name: "Approve" }).click();

  await expect(chat.replies.last()).toContainText("It is on its way.");
  await expect(chat.step("refund")).toHaveCount(1);
  expect(model.lastRead?.content).toBe("Refunded");
});

test("a graph's questions take text or JSON", async ({ page, chat, open }) => {
  async function answer(question: string, text: string) {
    const card = page.getByRole("region", { name: question });
    await card.getByRole("textbox").fill(text);
    await card.getByRole("button", { name: "Answer" }).click();
  }
  await open();
  await chat.start("Tea, please", "order");
  await answer("Which tea?", "Sencha");
  await expect(page.getByRole("region", { name: "The graph needs an answer" })).toContainText("<b>?</b>");
  await answer("The graph needs an answer", '{"cups": 2}');
  await expect(chat.replies.last()).toContainText('["Sencha",{"cups":2}]');
});

test("a graph is started with input, and its nodes show as steps around its wait", async ({ page, open }) => {
  await open("/runs");
  await page.getByRole("button", { name: "Start a run" }).click();
  await page.getByRole("textbox", { name: "Input, as JSON" }).fill('{"notes": ["given"]}');
  await page.getByRole("button", { name: "Start", exact: true }).click();
  const steps = page.getByRole("article", { name: "Steps" }).locator(".bar-name");
  await expect(steps).toHaveText(["left, right", "join", "sign", "Questionwaiting"]);
  await page.getByRole("textbox", { name: "Answer" }).fill("signed");
  await page.getByRole("button", { name: "Answer" }).click();
  await expect(steps).toHaveText(["left, right", "join", "sign", "Question", "sign"]);

  await page.getByRole("link", { name: "Open thread" }).click();
  await page.getByRole("link", { name: "State" }).click();
  await expect(page.getByRole("figure", { name: "The graph's state" })).toContainText("givenleftrightjoinedsigned");
});
