// Gives each test a server and a model, and fails it on anything that a page must never do.

import { test as base, expect, type Locator, type Page } from "@playwright/test";

import { Chat } from "./chat.ts";
import { Gate, Model } from "./model.ts";
import { Server } from "./server.ts";

export { call, finishWith, Gate, overloaded, refuse, think } from "./model.ts";
export { ADMIN, ALICE, BOB, CAROL, signIn, USERS, WITH_USERS, withSettings } from "./users.ts";
export { expect };

type Fixtures = {
  /** By path, in place of those in `tests/app`. */
  files: Record<string, string>;
  model: Model;
  server: Server;
  chat: Chat;
  /** Signs in, and shows a path beneath `/console`. */
  open: (path?: string, token?: string) => Promise<void>;
};

export const test = base.extend<Fixtures>({
  files: [{}, { option: true }],

  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's dependencies from this pattern.
  model: async ({}, use) => {
    const model = new Model();
    await model.start();
    await use(model);
    model.stop();
    expect(model.unexpected, "requests that the model did not expect").toEqual([]);
  },

  server: async ({ model, files }, use, info) => {
    const server = new Server(model.url, files);
    try {
      await server.start();
      await use(server);
    } finally {
      await server.remove();
    }
    if (info.status !== info.expectedStatus) await info.attach("server log", { body: server.log });
  },

  page: async ({ page }, use) => {
    const faults = await watchForFaults(page);
    await use(page);
    expect(faults, "page errors and breaches of the content security policy").toEqual([]);
  },

  chat: ({ page }, use) => use(new Chat(page)),

  open: async ({ page, server }, use) => {
    await use(async (path = "/", token = server.localToken) => {
      await page.request.post(`${server.url}/api/session`, {
        headers: { authorization: `Bearer ${token}` },
        failOnStatusCode: true,
      });
      await page.goto(`${server.url}/console${path}`);
    });
  },
});

/** Keeps the page's requests to these addresses from the server, until the gate is opened. */
export async function hold(page: Page, url: string | RegExp, method = "POST") {
  const gate = new Gate();
  await page.route(url, async (route) => {
    if (route.request().method() === method) await gate.opened;
    await route.fallback();
  });
  return gate;
}

/** Presses Tab until `target` has the focus, and then `key`. */
export async function press(page: Page, target: Locator, key = "Enter") {
  await target.waitFor();
  for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
    expect(tabs, `presses of Tab that have not reached ${target}`).toBeLessThan(100);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press(key);
}

async function watchForFaults(page: Page) {
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  await page.addInitScript(() =>
    addEventListener("securitypolicyviolation", ({ violatedDirective, blockedURI }) =>
      reportError(new Error(`${violatedDirective} blocked ${blockedURI}`)),
    ),
  );
  return faults;
}
