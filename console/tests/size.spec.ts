// What the page holds and fetches must not grow with the data. `EVERTHREAD_TEST_ROWS=10000` tries longer lists, and each
// test prints how long its frames took. That depends on the machine, so nothing is asserted of it.

import type { Locator, Page } from "@playwright/test";

import { expect, test } from "./kit/index.ts";

const ROWS = Number(process.env.EVERTHREAD_TEST_ROWS ?? 400);
const MESSAGES = 5000;
/** In bytes on the wire. */
const FIRST_LOAD = 200_000;

test.use({ files: { "agents/echo/agent.md": "---\nmodel: scripted/echo\n---\nEcho." } });

const scrollerOf = (list: Locator) => list.locator("xpath=ancestor-or-self::*[@data-scrolls]");

/** Scrolls by `step` pixels in each frame until `text` is there. */
async function scrollTo(scroller: Locator, text: string, step: number, what: string) {
  const frames = await scroller.evaluate(
    async (element, [wanted, pixels]) => {
      const lengths: number[] = [];
      for (let last = await new Promise(requestAnimationFrame); !element.textContent!.includes(wanted);) {
        element.scrollBy(0, pixels);
        lengths.push(-last + (last = await new Promise(requestAnimationFrame)));
      }
      return lengths.toSorted((a, b) => a - b);
    },
    [text, step] as const,
  );
  const at = (share: number) => Math.round(frames[Math.floor(share * (frames.length - 1))]);
  console.log(
    `${what}: ${frames.length} frames, median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, longest ${at(1)} ms`,
  );
}

const elementsOn = (page: Page) => page.evaluate(() => document.querySelectorAll("*").length);

test("the first load is small, and charts and colours come on demand", async ({ page, model, server, chat, open }) => {
  const assets = () =>
    page.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
        .filter(({ name }) => name.includes("/assets/"))
        .map(({ name, encodedBodySize }) => ({ name, size: encodedBodySize })),
    );
  const names = async () => (await assets()).map(({ name }) => name).join();
  model.reply("Hello.").reply("```js\nconst a = 1;\n```");
  await server.run("t", "Hi");
  await open("/threads/t");
  await expect(chat.replies).toHaveCount(1);
  expect((await assets()).reduce((sum, { size }) => sum + size, 0)).toBeLessThan(FIRST_LOAD);
  expect(await names()).not.toMatch(/Chart|Highlighted/);

  await chat.send("Code, please");
  await expect(chat.log.locator(".hljs-keyword")).toHaveText("const");
  await page.getByRole("link", { name: "Usage" }).click();
  await expect.poll(names).toMatch(/Highlighted.*Chart/);
});

test("long lists of threads and runs render and read only what is near", async ({ page, server, chat, open }) => {
  test.setTimeout(60_000 + ROWS * 100);
  await server.run("oldest", "The oldest thread", { agent: "echo" });
  await server.api("POST /api/runs", { body: { route: "/echo#agent", input: "Marked", metadata: { schedule: "x" } } });
  let made = 2;
  const make = async () => {
    while (made++ < ROWS) await server.run(`t${made}`, `Thread ${made}`, { agent: "echo" });
  };
  await Promise.all(Array.from({ length: 8 }, make));
  await open("/runs");
  const runs = page.getByRole("list", { name: "Runs" }).getByRole("listitem");
  await scrollTo(
    scrollerOf(page.getByRole("navigation", { name: "Threads" })),
    "The oldest thread",
    200,
    `${ROWS} threads`,
  );
  await scrollTo(scrollerOf(page.getByRole("search", { name: "Runs" })), "Scheduled", 200, `${ROWS} runs`);
  await expect.poll(async () => Math.max(await runs.count(), await chat.threads.count())).toBeLessThanOrEqual(150);

  const offsets = new Set<number>();
  for (let reads = 0; reads < 4; reads++) {
    const { searchParams } = new URL((await page.waitForRequest(/\/api\/threads\?/)).url());
    offsets.add(Number(searchParams.get("offset")));
  }
  expect(Math.min(...offsets)).toBeGreaterThanOrEqual(ROWS - 200);
  await chat.threads.last().click();
  await expect(chat.log).toContainText(/Thread|Marked|oldest/);
});

test("a thread of 5,000 messages is scrolled to its start, and goes on", async ({ page, server, chat, open }) => {
  test.setTimeout(180_000);
  const messages = Array.from({ length: MESSAGES - 1 }, (_, index) =>
    index % 2
      ? { role: "assistant", content: `Answer **${index}**\n\n- one\n- two` }
      : { role: "user", content: `Question ${index}.` },
  );
  await server.api("POST /threads/long/runs/wait", { body: { route: "/echo#agent", input: { messages } } });
  await open("/threads/long");
  await expect(chat.log).toContainText("Question 4998.");
  await scrollTo(
    scrollerOf(chat.log),
    "Question 0.",
    process.env.EVERTHREAD_TEST_ROWS ? -200 : -3000,
    `${MESSAGES} messages`,
  );
  await expect.poll(() => elementsOn(page)).toBeLessThan(5000);

  await chat.send("One more");
  await expect(chat.replies.last()).toContainText("One more");
  await expect(chat.replies.last()).toBeInViewport();
  await expect.poll(() => elementsOn(page)).toBeLessThan(5000);
});
