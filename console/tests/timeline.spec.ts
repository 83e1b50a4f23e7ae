import { extentOf, covered, placed, scaleOf } from "../src/timeline/time.ts";
import type { Bar } from "../src/timeline/turns.ts";
import { formatDuration } from "../src/ui/format.ts";
import { call, expect, Gate, overloaded, refuse, test } from "./kit/index.ts";

const SLOW = `export const description = "Takes its time.";
export default ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, "Done"));
export const parameters = { type: "object", properties: { ms: { type: "number" } } };`;

test.use({ files: { "agents/support/tools/slow.mjs": SLOW } });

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

// No bound here is a speed. A scripted delay is a least length, and the order of events gives the rest.
test("every bar agrees with the delays that were scripted", async ({ page, model, server, open }) => {
  const [thinking, asked] = [new Gate(), Date.now()];
  model.reply(overloaded(1));
  model.reply(thinking, call("refund", { order_id: "A-1001", amount: 89 }), call("slow", { ms: 700 }));
  model.reply(refuse("This model is retired"));
  const parking = server.run("t", "Refund me");
  await open("/threads/t/timeline");
  const rows = page.getByRole("article", { name: "Refund me" }).getByRole("listitem");
  const figure = () => rows.last().locator(".bar-figure").last().innerText();
  const width = () =>
    rows
      .last()
      .locator("line")
      .evaluate((line: SVGLineElement) => line.getBBox().width);
  /** With the server out of reach, so that it is not by a new read. */
  async function seeItGrow() {
    await page.route(/_timeline/, (route) => route.abort());
    const before = await figure();
    await expect.poll(figure).not.toBe(before);
    let last = await width();
    await expect.poll(async () => last < (last = await width())).toBe(true);
    await page.unroute(/_timeline/);
  }

  await expect(rows).toHaveText([/^mock\/smallfailed/, /^Pause before retrying/, /^Modelrunning/]);
  await expect.poll(() => model.requests.length).toBe(2);
  await seeItGrow();
  const spoke = Date.now();
  thinking.open();
  await parking;
  const parked = Date.now();
  await expect(rows.last()).toContainText("Approval of refundwaiting");
  await seeItGrow();
  const [{ interruptId }] = (await server.api("GET /api/interrupts")).interrupts;
  const approving = Date.now();
  await server.api("POST /api/threads/t/interrupts", {
    body: { resume: [{ interruptId, status: "resolved", payload: "once" }] },
  });
  const approved = Date.now();
  await expect(rows).toHaveText([
    /failed/,
    /^Pause/,
    /1,234 tokens/,
    /^slow/,
    /^Approval of refund\d/,
    /^refund/,
    /^mock\/smallfailed/,
  ]);

  const bars: Bar[] = (await server.api("GET /api/threads/t/_timeline")).turns[0].bars;
  const millis = bars.map((bar) => ({
    start: Math.floor(bar.started_at / 1000),
    end: Math.floor(bar.ended_at! / 1000),
  }));
  const [first, pause, second, slow, approval] = millis;
  const moments = [
    asked,
    ...[first, pause].flatMap(Object.values),
    second.start,
    spoke,
    second.end,
    slow.start,
    slow.end,
  ];
  moments.push(approval.start, parked, approving, approval.end, approved);
  expect(moments).toEqual(moments.toSorted((a, b) => a - b));
  expect(millis.slice(5).map(({ start }) => start >= approval.end)).toEqual([true, true]);
  expect(pause.end - pause.start).toBeGreaterThanOrEqual(990);
  expect(slow.end - slow.start).toBeGreaterThanOrEqual(699);
  await expect(rows.locator(".bar-figure:last-child")).toHaveText(
    bars.map((bar) => formatDuration(bar.ended_at! - bar.started_at)),
  );

  await rows.last().getByText("mock/small").click();
  await expect(rows.last()).toContainText("This model is retired");
});

const bar = (kind: Bar["kind"], started_at: number, ended_at: number | null, until?: number) =>
  ({ kind, started_at, ended_at, until }) as Bar;

test("calls side by side count once, and a long wait leaves room for the work", () => {
  const bars = placed(
    [bar("model", 0, 40), bar("approval", 40, 10_040), bar("tool", 10_040, 10_070), bar("tool", 10_050, 10_080)],
    0,
  );
  expect(covered(bars.slice(2))).toBe(40);
  const { at } = scaleOf(bars);
  expect([at(0), at(10_080)]).toEqual([0, 1]);
  expect(at(40)).toBeCloseTo(1 - at(10_040));
  expect(at(40)).toBeGreaterThan(0.2);
});

test("the attempt after a pause shows only once the pause is over", () => {
  const bars = [bar("retry", 0, null, 100), bar("model", 100, null)];
  expect(placed(bars, 60)).toMatchObject([{ start: 0, end: 60 }]);
  expect(placed(bars, 130)).toMatchObject([{ end: 100 }, { start: 100, end: 130 }]);
  expect(extentOf(placed(bars, 130))).toEqual({ start: 0, end: 130 });
});

test("a duration has its two largest units", () => {
  const seconds = [0.0004, 0.08, 4.24, 59.96, 61, 3599.7, 12_000, 86_400, 273_600];
  expect(seconds.map((length) => formatDuration(length * 1e6))).toEqual([
    "<1 ms",
    "80 ms",
    "4.2 s",
    "1 min",
    "1 min 1 s",
    "1 h",
    "3 h 20 min",
    "1 d",
    "3 d 4 h",
  ]);
});
