import type { Page } from "@playwright/test";

import { ADMIN, ALICE, CAROL, expect, refuse, test, WITH_USERS } from "./kit/index.ts";

const PARENT = `export default async (input, ctx) => {
  const order = await ctx.step("load the order", () => input.order);
  const children = [await ctx.start("/child#workflow", { order }), await ctx.start("/child#workflow", { ask: true })];
  return { results: await Promise.all(children.map((run) => ctx.result(run))) };
};`;
const CHILD = `export default async ({ order, ask, seconds }, ctx) =>
  seconds ? ctx.sleep(seconds) : ask ? ctx.ask("Gift wrap?", { schema: { type: "boolean" } }) : order;`;

test.use({ files: { ...WITH_USERS, "agents/parent/workflow.mjs": PARENT, "agents/child/workflow.mjs": CHILD } });

const statusOn = (page: Page) => page.getByRole("region", { name: "Summary" }).getByRole("status");

async function start(page: Page, route: string, input: string) {
  await page.getByRole("button", { name: "Start a run" }).click();
  await page.getByRole("combobox", { name: "What to run" }).selectOption(route);
  await page.getByRole("dialog").getByRole("textbox").fill(input);
  await page.getByRole("button", { name: "Start", exact: true }).click();
}

test("a workflow is started with input, and watched through its steps and children", async ({ page, open }) => {
  await open("/runs", ALICE);
  await start(page, "parent (workflow)", '{"order": ');
  await expect(page.getByRole("alert")).toContainText("The input must be JSON");
  await page.getByRole("dialog").getByRole("textbox").fill('{"order": "A-1001"}');
  await page.getByRole("button", { name: "Start", exact: true }).click();

  await expect(page.getByRole("article", { name: "Steps" })).toContainText("load the order");
  const children = page.getByRole("list", { name: "Children" }).getByRole("listitem");
  await expect(children).toContainText(["Waiting", "Completed"]);
  await children.first().getByRole("link").click();
  await page.getByRole("region", { name: "Gift wrap?" }).getByRole("button", { name: "Yes" }).click();
  await expect(statusOn(page)).toHaveText("Completed");

  await page.goBack();
  await expect(page.getByRole("figure", { name: "Output" }).getByRole("listitem")).toHaveText(["A-1001", "true"]);
  await page.getByRole("link", { name: "Open thread" }).click();
  await expect(page.getByText("This thread takes no messages")).toBeVisible();
});

test("a sleeping run is cancelled, and a failed one retried", async ({ page, model, open }) => {
  await open("/runs", ALICE);
  await start(page, "child (workflow)", '{"seconds": 86400}');
  await expect(statusOn(page)).toHaveText("Sleeping");
  await expect(page.getByRole("article", { name: "Steps" })).toContainText("Sleepwaiting");
  await page.getByRole("button", { name: "Cancel run" }).click();
  await page.getByRole("button", { name: "End it" }).click();
  await expect(statusOn(page)).toHaveText("Cancelled");
  await expect(page.getByRole("article", { name: "Steps" })).toContainText("Sleepcancelled");

  model.reply(refuse("Not now")).reply("Now.");
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await start(page, "Support", "Hello");
  await expect(page.getByRole("alert")).toContainText("Not now");
  await page.getByRole("button", { name: "Retry" }).click();
  await expect(page.getByRole("figure", { name: "Output" })).toContainText("Now.");
  await expect(page.getByRole("article", { name: "Hello" }).getByRole("listitem")).toHaveText([
    /failed/,
    /1,234 tokens/,
  ]);
});

test("the list has each user's own runs, and is filtered through its address", async ({
  page,
  model,
  server,
  open,
}) => {
  const runs = page.getByRole("list", { name: "Runs" }).getByRole("listitem");
  model.reply("Hello.");
  await server.run("a", "Hi", { token: ALICE });
  const body = { route: "/child#workflow", input: { ask: true } };
  const { id } = await server.api("POST /api/runs", { body, token: CAROL });
  await open("/runs", ALICE);
  await expect(runs).toHaveText([/^Support agentCompleted.*1,234 tokens/]);
  await open(`/runs/${id}`, ALICE);
  await expect(page.getByRole("heading", { name: "There is no such run" })).toBeVisible();

  await open("/runs", ADMIN);
  await expect(runs).toHaveText([/carol/, /alice/]);
  await page.getByRole("combobox", { name: "Filter by status" }).selectOption("Waiting");
  await page.reload();
  await expect(runs).toHaveText([/carol/]);
  await page.getByRole("textbox", { name: "Filter by user" }).pressSequentially("alice");
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.getByRole("combobox", { name: "Filter by route" }).selectOption("Support");
  await expect(runs).toHaveText([/alice/]);
  await page.getByLabel("Since").fill("2999-01-01");
  await expect(page.getByRole("heading", { name: "No run matches" })).toBeVisible();
});
