// An app in the middle of its day, with something for every view to show.

import { call, type Model, overloaded, refuse, think } from "./model.ts";
import type { Server } from "./server.ts";
import { ADMIN, ALICE, CAROL, signIn, USERS, withSettings } from "./users.ts";

/** It stands in every field that a user, a model or an app fills, and must show as it is. */
export const MARKUP = '<img src=x onerror="reportError(1)">';

const ACME = "a-customer-of-acme-ltd";
const SUPPORT = `---
title: Support
description: Answers questions about orders, and refunds them.
tools: [writeTodos, askUser, runBash]
approve: { refund: { by: [staff], share: true, expires: 24h } }
handover: [staff]
client_state: [cart]
memory: true
---
You help the customers of a tea shop with their orders. Today is {{ today }}.`;

const INVOICE = `const schema = {
  type: "object",
  required: ["total", "currency"],
  properties: {
    total: { type: "number", description: "With tax" },
    currency: { enum: ["EUR", "NOK"] },
    due: { type: "string", format: "date" },
    checked: { type: "array", items: { enum: ["Address", "Amount"] } },
  },
};
export default async (input, ctx) => {
  await ctx.step("fetch the invoice", () => new Promise((resolve) => setTimeout(resolve, 100)));
  await ctx.result(await ctx.start("/archive#workflow", input));
  return ctx.ask("What does the invoice say?", { schema });
};`;

const TABLE = `Here are your orders:

| Order | Item | Ordered | Shipped | Carrier | Total |
|---|---|---|---|---|---|
| A-1001 | Cast-iron teapot, black | 3 March | 4 March | Parcel service | 89.00 |
| A-1002 | Sencha, 250 g | 9 March | not yet | | 14.50 |

Track one with:

\`\`\`sh
curl "https://shop.example/track?order=A-1001"
\`\`\``;

const fact = (content: string, value: string) =>
  call("remember", { content, data: { subject: value, predicate: "tea", value } });
export const SHOP = {
  ...withSettings(`price = { input = 2.5, output = 15 }
${USERS}${signIn("dana", ACME, 'tenant = "acme"')}
[[budgets]]
per = "user"
period = "month"
tokens = 20_000`),
  "agents/support/agent.md": SUPPORT,
  "agents/invoice/workflow.mjs": INVOICE,
  "agents/archive/workflow.mjs": "export default (input) => input;",
  "agents/digest/agent.md": '---\ntitle: Digest\nprimary: false\nschedule: { cron: "0 7 29 2 *" }\n---\nSum up.',
};

/** Gives the id of a workflow's run that waits. */
export async function fillShop(server: Server, model: Model): Promise<string> {
  // It leads back to the server, which refuses it, so that a job fails.
  const hook = `\n[[webhooks]]\nurl = "${server.url}/none"\nsecret = "whsec_${"A".repeat(32)}"\nevents = ["run.failed"]`;
  await server.kill();
  server.write("everthread.toml", server.read("everthread.toml") + hook);
  await server.start();
  const [asAlice, asCarol, asAdmin] = [{ token: ALICE }, { token: CAROL }, { token: ADMIN }];
  async function answer(thread: string, payload: string) {
    const [{ interruptId }] = (await server.api(`GET /api/threads/${thread}/interrupts`, asAdmin)).interrupts;
    const body = { resume: [{ interruptId, status: "resolved", payload, reason: MARKUP }] };
    await server.api(`POST /api/threads/${thread}/interrupts`, { body, ...asAdmin });
    const [{ id }] = (await server.api(`GET /api/runs?thread_id=${thread}`, asAdmin)).runs;
    await server.api(`GET /api/runs/${id}?wait=30`, asAdmin);
  }

  model
    .reply(fact("Carol likes smoked tea.", "lapsang"), fact(MARKUP, MARKUP), fact("Carol has a kettle.", "kettle"))
    .reply("Noted.");
  await server.run("facts", MARKUP, asCarol);
  await server.api("PATCH /api/threads/facts", { body: { title: MARKUP, tags: [MARKUP] }, ...asCarol });
  const [{ id: kept }] = (await server.api("GET /memory/candidates", asAdmin)).candidates;
  await server.api(`POST /memory/candidates/${kept}/approve`, asAdmin);

  model.reply(call("runBash", { command: "ls reports" })).reply("There are none.");
  await server.run("shell", "Which reports are there?", asAdmin);
  await answer("shell", "always");
  model.reply(call("refund", { order_id: MARKUP, amount: 900 })).reply("That was refused.");
  await server.run("denied", "Refund everything", asCarol);
  await answer("denied", "deny");
  model.reply(refuse(MARKUP));
  const failing = { route: "/support#agent", thread_id: "failed", input: "Are you open on Sunday?" };
  const failed = await server.api("POST /api/runs", { body: failing, token: ACME });
  await server.api(`GET /api/runs/${failed.id}?wait=30`, asAdmin);
  model.reply("We open at nine.");
  await server.run("acme", "When do you open?", { token: ACME });

  model.reply(overloaded(1)).reply(think("I should list them."), TABLE);
  await server.run("orders", "Which orders have I placed?", asAlice);
  const { messages } = await server.api("GET /api/threads/orders/messages", asAlice);
  await server.api(`PUT /api/threads/orders/messages/${messages[1].id}/feedback`, {
    body: { score: -1, comment: MARKUP },
    ...asAlice,
  });
  await server.api("PATCH /api/threads/orders/_state", {
    body: { cart: [{ item: "Sencha", grams: 250 }, MARKUP] },
    ...asAlice,
  });

  model.reply(call("lookup_order", { order_id: "A-1001" }));
  model.reply(
    "I am sorry about that. A refund needs a colleague's approval.",
    call("refund", { order_id: "A-1001", amount: 89 }),
  );
  await server.run("refund", "My teapot arrived broken. It is order A-1001.", asAlice);
  await server.api("PATCH /api/threads/refund", {
    body: { title: "Broken teapot", tags: ["refund", "urgent"] },
    ...asAlice,
  });
  model.reply(call("handOver", { reason: "The customer asks for a person" })).reply("A colleague will answer.");
  await server.run("person", "Can I talk to a person?", asCarol);
  model.reply(call("runBash", { command: `git log --grep='${MARKUP}'` }));
  await server.run("command", "What has changed?", asAdmin);

  const { id } = await server.api("POST /api/runs", {
    body: { route: "/invoice#workflow", input: { file: MARKUP } },
    ...asAlice,
  });
  await server.api(`GET /api/runs/${id}?wait=30`, asAdmin);
  return id;
}
