import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";

import { ALICE, APP, call, expect, Gate, test } from "./kit.ts";

const TSC = resolve(import.meta.dirname, "../../../node_modules/typescript/bin/tsc");

test("the app passes a strict type check, declarations included", () => {
  const { status, stdout } = spawnSync(TSC, ["--project", APP], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("a Vite app chats and approves through server restarts", async ({ page, model, server, client, thread }) => {
  const vite: typeof import("vite") = await import(createRequire(join(APP, "package.json")).resolve("vite"));
  await vite.build({ root: APP, logLevel: "error" });
  const site = await vite.preview({ root: APP, preview: { host: "127.0.0.1", port: 0 } });
  const empty = await client.threads.create({ agent_id: "support" });
  const [said, reconnecting] = [page.getByRole("listitem"), page.getByRole("status")];
  const allow = page.getByRole("button", { name: "Allow refund" });
  async function restart() {
    await server.kill();
    await expect(reconnecting).toBeVisible();
    await server.start();
    await expect(reconnecting).toBeHidden();
  }
  model
    .reply("Let me see.", call("refund", { order_id: "A-1001", amount: 89 }))
    .reply("Lost words", new Gate())
    .reply("It is refunded.");

  try {
    await page.goto(
      `${site.resolvedUrls!.local[0]}?server=${server.url}&token=${ALICE}&thread=${thread}&thread=${empty}`,
    );
    await page.getByLabel("Message").fill("My teapot is broken");
    await page.keyboard.press("Enter");
    await expect(allow).toBeVisible();

    await restart();
    await allow.click();
    await expect(said).toHaveText(["My teapot is broken", "Let me see.", "Lost words"]);
    await expect(allow).toBeHidden();

    await restart();
    await expect(said).toHaveText(["My teapot is broken", "Let me see.", "It is refunded."]);
    expect(model.lastRead).toMatchObject({ role: "tool", content: "Refunded 89 for A-1001" });

    await page.getByLabel("Thread").selectOption(empty);
    await expect(page.getByRole("main")).toHaveAttribute("aria-busy", "false");
    await expect(said).toHaveCount(0);
    await client.threads.delete(empty);
    await expect(page.getByRole("alert")).toHaveText(/not found/);
  } finally {
    await site.close();
  }
});
