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
  await page.getByRole("combobox", { name: "Filter by status" }).selectOption("Waiting");
  await expect(listOn(page)).toHaveText([/money back/]);
});

test("a word from the middle of a thread finds it, with a snippet, and so does half of its first", async ({
  page,
  model,
  server,
  open,
}) => {
  model.reply(`${"Let me see. ".repeat(40)}Try the <b>oolong</b>. ${"That is all. ".repeat(40)}`).reply("Goodbye.");
  await server.run("teapot", "What shall I brew?");
  await server.run("teapot", "Thanks");
  await open();
  await page.getByRole("searchbox", { name: "Search threads" }).fill("Oolong");
  await expect(listOn(page)).toHaveText([/^Where is my teapot\?.*Try the <b>oolong<\/b>/]);
  await page.getByRole("searchbox", { name: "Search threads" }).fill("Shoppi");
  await expect(listOn(page)).toHaveText([/^Shopping list/]);
});

test("a thread is named and tagged, found by its tag and deleted", async ({ page, server, chat, open }) => {
  await open("/threads/teapot");
  await chat.choose("Edit title and tags");
  await page.getByRole("textbox", { name: "Title" }).fill("About my teapot");
  await page.getByRole("textbox", { name: "Tags" }).fill("urgent");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("About my teapot");
  await expect(page.getByRole("list", { name: "Tags" })).toHaveText("urgent");
  await page.getByRole("button", { name: "Filter by tag urgent" }).click();
  await expect(listOn(page)).toHaveText([/my teapot/]);

  await chat.choose("Delete thread");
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

test("a thread opens whatever its id holds", async ({ page, model, server, chat, open }) => {
  await open();
  for (const id of ["ann%40x.com", "a b/c?d#é", "100%"]) {
    model.reply(`In ${id}`);
    await server.run(encodeURIComponent(id), `About ${id}`);
    await page.reload();
    await listOn(page).filter({ hasText: id }).click();
    await expect(chat.replies).toContainText([`In ${id}`]);
    await expect(listOn(page).filter({ hasText: id })).toHaveAttribute("aria-current", "page");
  }
});
