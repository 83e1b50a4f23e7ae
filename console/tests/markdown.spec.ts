// The fixtures fail these tests if the page so much as tries a script or a fetch that its policy forbids, or if a
// request for an image reaches the model's server.

import { call, expect, test } from "./kit/index.ts";

const hostile = (remote: string) => `
<script>reportError(new Error("a script ran"))</script>

<img src="${remote}/raw.png" onerror="reportError(new Error('a handler ran'))"> <iframe src="${remote}/frame"></iframe>

[plain](javascript:reportError(1)) [mixed]( JaVaScRiPt:reportError(1)) [escaped](java&#115;cript:reportError(1))
[data](data:text/html,hello) [own](/api/me) <javascript:reportError(1)>

![tracker](${remote}/pixel.png?secret=1) [manual](${remote}/manual)
`;

test("a model's HTML, script links and images do nothing", async ({ model, server, chat, open }) => {
  model.reply(hostile(model.url));
  await server.run("t", "Hello");
  await open("/threads/t");

  await expect(chat.replies).toContainText(["<script>reportError"]);
  await expect(chat.replies).toContainText(["plain mixed escaped"]);
  await expect(chat.log.locator("script, img, iframe")).toHaveCount(0);
  const links = await chat.log
    .locator("a")
    .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href, rel }) => [href, rel]));
  expect(links).toEqual([
    [`${model.url}/pixel.png?secret=1`, "noopener noreferrer"],
    [`${model.url}/manual`, "noopener noreferrer"],
  ]);
});

test("the same text is harmless in the other views", async ({ page, model, server, chat, open }) => {
  const text = hostile(model.url);
  const embedded = page.getByRole("main").locator("script, img, iframe, a[href*='script:' i]");
  model.reply(
    call("remember", { content: text, data: { subject: text } }),
    call("refund", { order_id: text, amount: 1 }),
  );
  await server.run("t", text);

  await open("/threads/t");
  await expect(chat.log.getByRole("article", { name: "User message" })).toHaveText(text);
  await expect(chat.log.getByRole("region", { name: "Run refund?" })).toContainText("<script>");
  await expect(embedded).toHaveCount(0);

  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(page.getByRole("heading", { level: 2 })).toContainText("<script>");
  await expect(embedded).toHaveCount(0);

  await page.getByRole("link", { name: "Memory" }).click();
  await expect(page.getByRole("region").filter({ hasText: "New fact" })).toContainText("<script>");
  await expect(embedded).toHaveCount(0);
});

test("tildes, right-to-left text and a wide table on a phone read as written", async ({
  page,
  model,
  server,
  chat,
  open,
}) => {
  const table = `| ${"A column heading |".repeat(6)}\n|${"---|".repeat(6)}\n| ${"three plain words |".repeat(6)}`;
  model.reply(`From ~5 to ~10 days, in ~/a~b, ~~not this~~\n\nשלום, עולם!\n\n- واحد\n- اثنان\n\n${table}`);
  await server.run("t", "مرحبا!");
  await page.setViewportSize({ width: 360, height: 720 });
  await open("/threads/t");

  await expect(chat.replies).toContainText(["From ~5 to ~10 days, in ~/a~b, not this"]);
  await expect(chat.log.locator("del")).toHaveText(["not this"]);
  await expect(chat.log.getByText("From ~5")).toHaveCSS("direction", "ltr");
  for (const text of ["مرحبا!", "שלום", "واحد"]) await expect(chat.log.getByText(text)).toHaveCSS("direction", "rtl");
  const lines = await chat.log
    .getByRole("cell")
    .first()
    .evaluate((cell) => {
      const range = new Range();
      range.selectNodeContents(cell);
      return range.getClientRects().length;
    });
  expect(lines).toBe(1);
  await chat.log.getByRole("cell").last().scrollIntoViewIfNeeded();
  await expect(chat.log.getByRole("cell").last()).toBeInViewport();
  await expect(chat.log.getByText("مرحبا!")).toBeInViewport({ ratio: 1 });
});
