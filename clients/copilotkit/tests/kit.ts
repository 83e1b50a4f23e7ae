// Puts CopilotKit's runtime and page in front of the server and the model that the console's tests use.

import { spawn } from "node:child_process";
import { join } from "node:path";

import { test as base, expect } from "../../../console/tests/kit/index.ts";

export { ALICE, BOB, call, expect, Gate, WITH_USERS } from "../../../console/tests/kit/index.ts";

const AGENT = `---
tools: [askUser]
approve: [refund]
client_tools: true
client_state: [currency]
---
You help the customers of a tea shop. Give prices in {{ state.currency or "EUR" }}.
`;

const BOOK_DELIVERY = `export const description = "Book the delivery.";
export const parameters = { type: "object", properties: { day: { type: "string" } }, required: ["day"] };

export default async ({ day }, ctx) => {
  await ctx.setState({ delivery: day });
  return "Booked";
};`;

type Fixtures = {
  /** The address of the runtime and its page. */
  runtime: string;
  shop: {
    send: (text: string) => Promise<void>;
    /** Waits until the chat shows these messages and no others, and no run is going. */
    shows: (...messages: string[]) => Promise<void>;
  };
};

export const test = base.extend<Fixtures>({
  files: { "agents/support/agent.md": AGENT, "agents/support/tools/book_delivery.mjs": BOOK_DELIVERY },

  runtime: async ({ server }, use, info) => {
    // A process of its own, because CopilotKit too takes keys and addresses from the environment.
    const env = { COPILOTKIT_TELEMETRY_DISABLED: "true", DO_NOT_TRACK: "1" };
    const child = spawn(process.execPath, [join(import.meta.dirname, "../src/runtime.js"), server.url], { env });
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    try {
      const url = await new Promise<string>((ready, failed) => {
        child.stdout.on("data", (text) => {
          const address = /Listening on (\S+)\n/.exec((log += text))?.[1];
          if (address) ready(address);
        });
        child.on("error", failed).on("close", () => failed(new Error(`The runtime did not start:\n${log}`)));
      });
      await use(url);
    } finally {
      child.kill("SIGKILL");
    }
    if (info.status !== info.expectedStatus) await info.attach("runtime log", { body: log });
  },

  shop: async ({ page, runtime }, use) => {
    const faults: string[] = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => new URL(request.url()).origin !== runtime && faults.push(request.url()));
    await page.goto(`${runtime}/?thread=tea`);

    const chat = page.getByTestId("copilot-chat");
    await use({
      send: async (text) => {
        await page.getByTestId("copilot-chat-textarea").fill(text);
        await page.getByTestId("copilot-send-button").click();
      },
      shows: async (...messages) => {
        const shown = page.getByTestId(/^copilot-(user|assistant)-message$/).filter({ hasText: /\S/ });
        await expect(shown).toHaveText(messages);
        await expect(chat).toHaveAttribute("data-copilot-running", "false");
      },
    });
    expect(faults, "errors that the page logged, and its requests to other hosts").toEqual([]);
  },
});
