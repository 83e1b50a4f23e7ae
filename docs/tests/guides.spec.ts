import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { expect, test as base } from "../../console/tests/kit/index.ts";
import { ROOT } from "../../console/tests/kit/paths.ts";
import { Reader } from "./reader.ts";

const DATABASE_URL = process.env.EVERTHREAD_TEST_POSTGRES;

const test = base.extend<{ reader: Reader }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
  reader: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), "everthread-guide-"));
    const reader = new Reader(folder);
    await use(reader);
    await reader.close();
    rmSync(folder, { recursive: true });
  },
});

for (const guide of readdirSync(join(ROOT, "docs/guides"))) {
  if (guide === "web-app.md" || guide === "production.md") continue;
  test(`${guide} prints what it says`, ({ reader }) => reader.follow(guide));
}

test("production.md prints what it says", async ({ reader }) => {
  test.skip(!DATABASE_URL && !process.env.CI, "PostgreSQL is not installed");
  await reader.follow("production.md", { DATABASE_URL: DATABASE_URL ?? "" });
});

test("web-app.md ends with a page that chats, survives a reload and approves", async ({ reader, page }) => {
  await reader.follow("web-app.md");
  await page.goto(reader.addressOf(5173));
  await page.getByLabel("Message").fill("What time is it?");
  await page.keyboard.press("Enter");
  await expect(page.getByText("May it use local_time?")).toBeVisible();
  await page.reload();
  await page.getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("listitem")).toHaveText(["What time is it?", /^In Lisbon it is \w+ \d\d:\d\d\.$/]);
});

test("the manual's index leads to every page", () => {
  const index = readFileSync(join(ROOT, "docs/README.md"), "utf8");
  const pages = readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).filter((path) =>
    /^(guides\/)?[a-z0-9-]+\.md$/.test(path),
  );
  expect(pages).toContain("guides/first-agent.md");
  expect(pages.filter((path) => !index.includes(`](${path})`))).toEqual([]);
});

test("every page that a comment or a message names exists", () => {
  const named = execFileSync("git", ["grep", "-Iho", "-E", String.raw`\bdocs/[a-z0-9/-]+\.md`, ":!*/tests/*"], {
    cwd: ROOT,
  });
  const paths = new Set(named.toString().trim().split("\n"));
  expect([...paths].filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
