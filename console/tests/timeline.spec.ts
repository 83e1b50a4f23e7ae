import { scaleOf, timeIn } from "../src/timeline/time.ts";
import type { Span, Turn } from "../src/timeline/turns.ts";
import { call, expect, Gate, test } from "./kit/index.ts";

test("each turn shows its model calls, tools and subagents, with tokens", async ({ page, model, server, open }) => {
  model.reply("Hello.");
  await server.run("t", "Hi");
  model.reply(call("lookup_order", { order_id: "B-2" })).reply(call("task", { subagent: "clerk", input: "Teapots?" }));
  model.reply("Three left.").reply("We have three.");
  await server.run("t", "Any teapots?");
  await open("/threads/t/timeline");

  await expect(page.getByRole("article").getByRole("heading")).toHaveText(["Any teapots?", "Hi"]);
  const turn = page.getByRole("article", { name: "Any teapots?" });
  const reply = /^mock\/small1,234 tokens.* m?s/;
  await expect(turn.getByRole("listitem")).toHaveText([reply, /^lookup_orderfailed/, reply, /^clerk/, reply, reply]);
  await expect(turn).toContainText(/Total.* m?sModel.* m?sTools.* m?sTokens4,936/);

  await turn.getByText("lookup_order").click();
  await expect(turn.getByText("there is no order B-2")).toBeVisible();
});

test("the timeline follows a run, up to the approval that it waits for", async ({ page, model, server, open }) => {
  const gate = new Gate();
  model.reply("One moment.", gate, call("refund", { order_id: "A-1001", amount: 89 }));
  const parked = server.run("t", "Refund me");
  await expect.poll(() => model.requests.length).toBe(1);
  await open("/threads/t/timeline");
  const spans = page.getByRole("article", { name: "Refund me" }).getByRole("listitem");
  await expect(spans).toHaveText([/running/]);

  gate.open();
  await parked;
  await expect(spans).toHaveText([/^mock\/small1,234 tokens/, /^Approval of refundwaiting/]);
});

test("calls side by side count once, and a long wait leaves room for the work", () => {
  const spans = [
    { kind: "model", start: 0, end: 40 },
    { kind: "approval", start: 40, end: 10_040 },
    { kind: "tool", start: 10_040, end: 10_070 },
    { kind: "tool", start: 10_050, end: 10_080 },
  ] as Span[];
  const turn = { start: 0, end: 10_080, spans } as Turn;
  expect(timeIn(turn, "tool")).toBe(40);
  expect([0, 40, 5_040, 10_040, 10_080].map(scaleOf(turn))).toEqual([0, 0.4, 0.5, 0.6, 1]);
});
