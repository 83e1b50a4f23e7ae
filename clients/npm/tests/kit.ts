// Adds the installed package to the server and the model that the console's tests use.

import { createRequire } from "node:module";
import { join } from "node:path";

import { ALICE, test as base, WITH_USERS } from "../../../console/tests/kit/index.ts";
import type * as Package from "../../../sdk/node/client/index.js";
import { Relay } from "./relay.ts";

export { ALICE, BOB, call, expect, Gate, refuse } from "../../../console/tests/kit/index.ts";

export const APP = process.env.INSTALLED_APP!;
export const { createClient, callsOf, isQueued }: typeof Package = await import(
  createRequire(join(APP, "package.json")).resolve("everthread/client")
);

const FILES = {
  "everthread.toml": `${WITH_USERS["everthread.toml"]}\n[server]\ncors_origins = ["*"]\n`,
  "agents/support/agent.md": "---\ntools: [askUser]\napprove: [refund]\n---\nYou help the customers of a tea shop.\n",
};

type Fixtures = {
  relay: Relay;
  /** Alice's, through the relay. */
  client: Package.Client;
  /** The id of an empty thread of hers. */
  thread: string;
};

export const test = base.extend<Fixtures>({
  files: FILES,

  relay: async ({ server }, use) => {
    const relay = new Relay(server.url);
    await relay.start();
    await use(relay);
    relay.stop();
  },

  client: ({ relay }, use) => use(createClient({ url: relay.url, token: ALICE })),

  thread: async ({ client }, use) => use(await client.threads.create({ agent_id: "support" })),
});

export const textsOf = ({ messages }: { messages: Package.Message[] }) => messages.map(({ content }) => content);
