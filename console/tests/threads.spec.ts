import type { Page } from "@playwright/test";

import { call, expect, test } from "./kit/index.ts";

const listOn = (page: Page) => page.getByRole("navigation", { name: "Threads" }).getByRole("link");

test.beforeEach(async ({ model, server }) => {
  model
    .reply("Tidied.")
    .reply("Shipped.")
    .reply(call("refund", { order_id: "A-1001", amount: 89 }));
  await server.run("notes", "Shopping list", { agent: "notes" });
  await server.run("teapot", "Where is my teapot?");
  await server.run("refund", "I want my money back");
});

test("threads are searched, and filtered by agent and status", async ({ page, open }) => {
  await open();
  await expect(listOn(page)).toHaveCount(3);
  await page.getByRole("searchbox", { name: "Search threads" }).fill("my teapot");
  await expect(listOn(page)).toHaveText([/my teapot/]);

  await page.getByRole("button", { name: "Filters", exact: true }).click();
  await page.getByRole("combobox", { name: "Filter by agent" }).selectOption("Notes");
  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(listOn(page)).toHaveCount(3);
  await page.getByRole("combobox", { name: "Filter by status" }).selectOption("Needs an answer");
  await expect(listOn(page)).toHaveText([/money back/]);
});

test("a thread is tagged, found by its tag and deleted", async ({ page, server, open }) => {
  await open("/threads/teapot");
  await page.getByRole("button", { name: "Edit tags" }).click();
  await page.getByRole("dialog").getByRole("textbox").fill("urgent");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByRole("button", { name: "Filter by tag urgent" }).click();
  await expect(listOn(page)).toHaveText([/my teapot/]);

  await page.getByRole("button", { name: "Delete thread" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(listOn(page)).toHaveCount(2);
  expect((await page.request.get(`${server.url}/api/threads/teapot`)).status()).toBe(404);
});

test("a new title and a deleted message show in the open thread", async ({ page, server, chat, open }) => {
  const thread = `${server.url}/api/threads/teapot`;
  const asOwner = { headers: { authorization: `Bearer ${server.localToken}` }, failOnStatusCode: true };
  await open("/threads/teapot");
  await expect(chat.replies).toContainText(["Shipped."]);

  await page.request.patch(thread, { ...asOwner, data: { title: "Lost parcel" } });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Lost parcel");
  await expect(listOn(page).filter({ hasText: "Lost parcel" })).toBeVisible();

  const { messages } = await (await page.request.get(`${thread}/messages`, asOwner)).json();
  await page.request.delete(`${thread}/messages/${messages.at(-1).id}`, asOwner);
  await expect(chat.log.getByRole("article")).toHaveText(["Where is my teapot?"]);
});

test.describe("with a background subagent", () => {
  const clerk = "---\ndescription: Checks the stock.\nbackground: true\nmodel: scripted/echo\n---\nCount.";
  test.use({ files: { "agents/support/subagents/clerk/agent.md": clerk } });

  test("its thread is listed under the parent", async ({ page, model, chat, open }) => {
    model
      .reply(call("task", { subagent: "clerk", input: "Count the cups" }))
      .reply("I have asked.")
      .reply("Done.");
    await open("/threads/teapot");
    await chat.send("Any cups?");
    await expect(chat.log.getByRole("article", { name: "Report of clerk" })).toBeVisible();

    const parent = page.getByRole("listitem").filter({ hasText: "Where is my teapot?" });
    await parent.getByRole("link", { name: "Count the cups" }).click();
    await expect(chat.log.getByRole("article", { name: "User message" })).toHaveText("Count the cups");
  });
});

test("at phone width the list is in a menu, and no view scrolls sideways", async ({ page, chat, open }) => {
  const overflowing = () =>
    page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll("main *")]
        .filter((element) => element.getBoundingClientRect().right > innerWidth)
        .map((element) => element.className),
    );
  await page.setViewportSize({ width: 360, height: 720 });
  await open();
  await page.getByRole("button", { name: "Open menu" }).click();
  await listOn(page).filter({ hasText: "money back" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(chat.log.getByRole("button", { name: "Allow once" })).toBeInViewport();
  expect(await overflowing()).toEqual([]);

  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(page.getByText("Approval of refund")).toBeVisible();
  expect(await overflowing()).toEqual([]);
});
