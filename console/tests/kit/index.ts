// Gives each test a server and a model, and fails it on anything that a page must never do.

import { test as base, expect, type Page } from "@playwright/test";

import { Chat } from "./chat.ts";
import { Model } from "./model.ts";
import { Server } from "./server.ts";

export { call, Gate, refuse, think } from "./model.ts";
export { ALICE, BOB, WITH_USERS } from "./users.ts";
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
