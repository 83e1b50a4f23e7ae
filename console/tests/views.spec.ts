// What must hold of every view. With `EVERTHREAD_TEST_SCREENSHOTS=DIR`, a picture of each goes there.

import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { ADMIN, ALICE, expect, hold, press, test } from "./kit/index.ts";
import { fillShop, MARKUP, SHOP } from "./kit/shop.ts";

interface View {
  path: string;
  /** Some of what it shows of the shop. */
  shows: string;
  /** The request that it depends on. */
  reads?: RegExp;
  /** What it says in an app with no data. */
  empty?: string;
  /** The buttons that lead on to a dialog. */
  opens?: string[];
  token?: string;
}

const viewsOf = (run: string): Record<string, View> => ({
  new: { path: "/", shows: "Tidies up notes", reads: /api\/agents/ },
  chat: { path: "/threads/refund", shows: "Waiting for staff", reads: /api\/threads\/refund$/, token: ALICE },
  table: { path: "/threads/orders", shows: "Parcel service" },
  failed: { path: "/threads/failed", shows: MARKUP },
  labels: { path: "/threads/facts", shows: "Title and tags", opens: ["Thread actions", "Edit title and tags"] },
  request: { path: "/threads/orders", shows: "stream_options", opens: ["Show the request"] },
  case: { path: "/threads/denied", shows: "say: Refund everything", opens: ["Thread actions", "Save as a test case"] },
  timeline: { path: "/threads/orders/timeline", shows: "Pause before retrying", reads: /_timeline/ },
  state: { path: "/threads/orders/state", shows: MARKUP, reads: /_state/ },
  inbox: { path: "/inbox", shows: MARKUP, reads: /api\/interrupts/, empty: "Nothing is waiting for you" },
  decisions: { path: "/inbox/decisions", shows: MARKUP, reads: /api\/decisions/, empty: "Nothing has been decided" },
  rules: { path: "/inbox/rules", shows: "ls reports", reads: /api\/rules/, empty: "You have allowed nothing" },
  runs: { path: "/runs", shows: MARKUP, reads: /api\/runs/, empty: "Nothing has run yet" },
  start: { path: "/runs", shows: "Input, as JSON", opens: ["Start a run"] },
  run: { path: `/runs/${run}`, shows: "archive workflow", reads: /api\/runs\//, empty: "There is no such run" },
  usage: { path: "/usage", shows: "dana of acme", reads: /api\/usage/, empty: "No model was called" },
  schedules: { path: "/schedules", shows: "Digest", reads: /api\/schedules/, empty: "Nothing is scheduled" },
  memory: { path: "/memory", shows: MARKUP, reads: /memory\/candidates/, empty: "Nothing to review" },
  records: {
    path: "/memory/records",
    shows: "has a kettle",
    reads: /\/memory\/records\?/,
    empty: "Nothing is remembered",
  },
  feedback: { path: "/feedback", shows: MARKUP, reads: /api\/feedback/, empty: "Nobody has rated" },
  jobs: { path: "/jobs", shows: "run.failed", reads: /api\/jobs/, empty: "No job has failed" },
  agents: { path: "/agents", shows: "/invoice#workflow", reads: /api\/app$/ },
  agent: { path: "/agents?route=%2Fsupport%23agent", shows: "{{ today }}", reads: /api\/app\/routes/ },
});

const SIZES = { desktop: { width: 1280, height: 860 }, phone: { width: 360, height: 740 } };

/** Holds the page as it is to axe, and to the width of the window, in both themes. */
async function examine(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await expect(page.locator(".choices[aria-disabled]")).toHaveCount(0);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    // Only colours differ between the themes.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const faults = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 150)}`));
    expect.soft(faults, `${name} in ${colorScheme}`).toEqual([]);
    const folder = process.env.EVERTHREAD_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
  }
  const sideways = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll("[data-scrolls], dialog, .page-header")]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ className }) => className),
  );
  expect.soft(sideways, `what scrolls sideways on ${name}`).toEqual([]);
  await expect.soft(page.locator('img[src="x"]')).toHaveCount(0);
}

test("in an app with no data, each view says what would show there", async ({ page, server, open }) => {
  for (const { path, empty } of Object.values(viewsOf("none")).filter((view) => view.empty)) {
    await open(path);
    await expect(page.getByRole("main").getByRole("heading", { level: 2 })).toContainText(empty!);
  }
  const { threadId } = await server.api("POST /api/threads", { body: { agent_id: "notes" } });
  for (const [tab, empty] of Object.entries({
    chat: "No messages yet",
    timeline: "Nothing to show",
    state: "has no state",
  })) {
    await open(`/threads/${threadId}/${tab}`);
    await expect(page.getByRole("main").getByRole("heading", { level: 2 })).toContainText(empty);
  }
  await examine(page, "empty");
});

test.describe("in the shop", () => {
  test.use({ files: SHOP });
  test.describe.configure({ timeout: 240_000 });

  for (const [size, viewport] of Object.entries(SIZES)) {
    test(`each view is accessible and fits a ${size}, and its dialogs open by keyboard`, async ({
      page,
      model,
      server,
      open,
    }) => {
      const views = viewsOf(await fillShop(server, model));
      await page.setViewportSize(viewport);
      await page.goto(`${server.url}/console/`);
      await page.getByLabel("Token").waitFor();
      await examine(page, `${size}-sign-in`);
      for (const [name, { path, shows, opens = [], token = ADMIN }] of Object.entries(views)) {
        await open(path, token);
        for (const button of opens) await press(page, page.getByRole("button", { name: button }));
        await expect(page.getByRole("main")).toContainText(shows);
        await examine(page, `${size}-${name}`);
      }
      if (size === "phone") {
        await press(page, page.getByRole("button", { name: "Open menu" }));
        await expect(page.getByRole("dialog")).toContainText("Broken teapot");
        await examine(page, "phone-menu");
      }
    });
  }

  test("each view shows that it loads, that it has failed and that it is offline", async ({
    page,
    model,
    server,
    open,
  }) => {
    const main = page.getByRole("main");
    const json = { error: { code: "store_failed", message: "The store has failed" } };
    for (const { path, shows, reads } of Object.values(viewsOf(await fillShop(server, model)))) {
      if (!reads) continue;
      await page.route(reads, (route) => route.fulfill({ status: 500, json }));
      const gate = await hold(page, reads, "GET");
      await open(path, ADMIN);
      await expect(main.getByRole("status", { name: "Loading" }).first(), path).toBeVisible();
      gate.open();
      await expect(main.getByRole("alert").first(), path).toContainText(/The store has failed.*Try again/);

      await page.route(reads, (route) => route.abort());
      await main.getByRole("button", { name: "Try again" }).first().click();
      await expect(main, path).toContainText("This will load when the server can be reached");
      await page.unroute(reads);
      // It would try again by itself within seconds.
      await page.evaluate(() => dispatchEvent(new Event("online")));
      await expect(main, path).toContainText(path === "/threads/refund" ? "Needs approval" : shows);
    }
  });

  test("what has been loaded stays while the server is down, and says so", async ({ page, model, server, open }) => {
    await fillShop(server, model);
    await open("/runs", ADMIN);
    await expect(page.getByRole("main")).toContainText(MARKUP);
    await server.kill();
    await expect(page.getByText("The server cannot be reached")).toBeVisible();
    await expect(page.getByRole("main")).toContainText(MARKUP);
    await page.getByRole("link", { name: "Schedules" }).click();
    await expect(page.getByRole("heading", { name: "This page could not be loaded" })).toBeVisible();
    await examine(page, "offline");

    await server.start();
    await expect(page.getByText("The server cannot be reached")).toBeHidden();
    await page.getByRole("button", { name: "Reload" }).click();
    await expect(page.getByRole("main")).toContainText("Digest");
  });

  test("the day's work is done by keyboard alone", async ({ page, model, server, chat, open }) => {
    const button = (name: string) => page.getByRole("button", { name, exact: true }).first();
    const hasFocus = () => page.evaluate(() => document.activeElement !== document.body);
    await fillShop(server, model);
    await open("/", ADMIN);
    model.reply("Hello.").reply("Hello again.").reply("Refunded.");
    await chat.field.waitFor();
    await page.keyboard.type("Hi\n");
    await press(page, button("Regenerate"));
    await expect(chat.replies).toContainText(["Hello again."]);

    await press(page, page.getByRole("link", { name: "Inbox" }));
    await press(page, button("Approve"));
    await expect(page.getByText("It was carried out")).toBeVisible();
    expect(await hasFocus()).toBe(true);
    await press(page, page.getByRole("textbox", { name: "Reply" }), "O");
    await page.keyboard.type("n my way\n");
    await expect(page.getByRole("log").last()).toContainText("On my way");
    await press(page, button("Give back"));
    await expect(page.getByText("You gave it back")).toBeVisible();
    expect(await hasFocus()).toBe(true);

    await press(page, page.getByRole("spinbutton", { name: "Total" }), "7");
    await press(page, page.getByRole("combobox", { name: "Currency" }), "N");
    await press(page, button("Answer"));
    await expect(page.getByText("Answered by root")).toBeVisible();
    await page.keyboard.press("Control+K");
    await page.keyboard.type("Sunday");
    await expect(chat.threads).toHaveCount(1);
    await press(page, chat.threads);
    await expect(button("Retry")).toBeVisible();
  });
});
