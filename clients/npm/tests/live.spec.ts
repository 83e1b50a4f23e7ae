import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { ALICE, APP, call, callsOf, createClient, expect, Gate, isQueued, refuse, test, textsOf } from "./kit.ts";

test("a Node script prints the reply, and ends by itself", async ({ model, server, thread }) => {
  model.reply("Hello, ", "Alice.");
  const script = `import { createClient } from "everthread/client";
    const client = createClient({ url: "${server.url}", token: "${ALICE}" });
    await client.threads.send("${thread}", "Hello");
    console.log((await client.threads.watch("${thread}").settled()).messages.at(-1).content);`;
  const options = { cwd: APP, env: {}, timeout: 30_000 };
  const printed = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script], options);
  expect(printed).toEqual({ stdout: "Hello, Alice.\n", stderr: "" });
});

test("a connection lost in mid-reply loses no text and doubles none", async ({
  model,
  server,
  relay,
  client,
  thread,
}) => {
  const [whileAway, onceBack] = [new Gate(), new Gate()];
  model.reply("One,", whileAway, " two,", onceBack, " three.");
  const live = client.threads.watch(thread);
  const replies: string[] = [];
  const unsubscribe = live.subscribe((snapshot) => replies.push(textsOf(snapshot)[1] ?? ""));
  await client.threads.send(thread, "Count");
  await live.until((snapshot) => textsOf(snapshot)[1] === "One,");

  relay.cut();
  await expect.poll(() => live.snapshot().outage?.code).toBe("unreachable");
  whileAway.open();
  const direct = createClient({ url: server.url, token: ALICE }).threads.watch(thread);
  await direct.until((snapshot) => textsOf(snapshot)[1] === "One, two,");
  relay.mend();
  expect(textsOf(await live.until(({ outage }) => !outage))).toEqual(["Count", "One, two,"]);

  onceBack.open();
  expect(textsOf(await live.settled())).toEqual(["Count", "One, two, three."]);
  unsubscribe();
  const changes = replies.filter((text, index) => text !== (replies[index - 1] ?? ""));
  expect(changes).toEqual(["One,", "One, two,", "One, two, three."]);
});

test("a wait outlasts a crash, and does not take the lost run for an end", async ({
  model,
  server,
  client,
  thread,
}) => {
  model.reply("Lost words", new Gate()).reply("Written again.");
  const live = client.threads.watch(thread);
  await client.threads.send(thread, "Hello");
  await live.until((snapshot) => textsOf(snapshot)[1] === "Lost words");
  const [run] = (await client.runs.list({ thread_id: thread })).runs;
  const ends = Promise.all([live.settled(), client.runs.wait(run.id)]);

  await server.kill();
  await server.start();
  const [snapshot, ended] = await ends;
  expect(textsOf(snapshot)).toEqual(["Hello", "Written again."]);
  expect(ended).toMatchObject({ status: "completed", output: "Written again." });
});

test("a question and an approval show with the status, and go once answered", async ({ model, client, thread }) => {
  model
    .reply(call("askUser", { question: "Which order?" }))
    .reply(call("refund", { order_id: "A-1001", amount: 89 }))
    .reply("Done.");
  const events: string[] = [];
  const live = client.threads.watch(thread, {
    onFrame: (frame) => frame.type === "event" && events.push(frame.eventType),
  });
  const unsubscribe = live.subscribe(() => {});
  await live.settled();

  await client.threads.send(thread, "Refund it");
  const [question] = (await live.settled()).interrupts;
  expect(question.value).toMatchObject({ kind: "question", detail: { question: "Which order?" } });
  await client.interrupts.answer(thread, { [question.interruptId]: { payload: "A-1001" } });

  const { status, messages, interrupts } = await live.settled();
  expect(status?.reason).toBe("awaiting_human");
  expect(callsOf(messages.at(-1)!)).toMatchObject([{ function: { name: "refund" } }]);
  expect(await client.interrupts.list(thread)).toEqual(interrupts);
  expect((await client.interrupts.inbox()).interrupts).toMatchObject([{ threadId: thread, args: { amount: 89 } }]);
  const args = { order_id: "A-1001", amount: 40 };
  await client.interrupts.answer(thread, { [interrupts[0].interruptId]: { payload: "once", args } });

  expect(await live.settled()).toMatchObject({ interrupts: [], status: { reason: "stop_on_response" } });
  expect(model.lastRead?.content).toContain("Refunded 40");
  expect(events.filter((name) => name === "interrupt_answered")).toHaveLength(2);
  unsubscribe();
});

test("a message sent during a run is queued, and a stop keeps it", async ({ model, client, thread }) => {
  model.reply("Thinking", new Gate());
  const live = client.threads.watch(thread);
  await client.threads.send(thread, "First");
  await live.until((snapshot) => textsOf(snapshot)[1] === "Thinking");
  await client.threads.send(thread, "Second");
  expect((await live.until(() => true)).messages.map(isQueued)).toEqual([false, false, true]);

  await client.threads.stop(thread);
  const { status, messages } = await live.settled();
  expect(status?.reason).toBe("aborted_by_user");
  expect(messages.at(-1)).toMatchObject({ content: "Second", status: "completed" });
});

test("a failed run settles with the model's error", async ({ model, client, thread }) => {
  model.reply(refuse("No such model"));
  await client.threads.send(thread, "Hello");
  const { status } = await client.threads.watch(thread).settled();
  expect(status).toMatchObject({ state: "failed", error: expect.stringContaining("No such model") });
});

test("older messages load on request, and stay across a reconnect", async ({ client, thread }) => {
  const notes = Array.from({ length: 105 }, (_, index) => `Note ${index}`);
  for (const content of notes) await client.threads.send(thread, { role: "assistant", content });
  const live = client.threads.watch(thread);
  const newest = await live.settled();
  expect([textsOf(newest), newest.hasOlder]).toEqual([notes.slice(5), true]);

  await live.loadOlder();
  expect(textsOf(live.snapshot())).toEqual(notes);
  const reconnected = await live.settled();
  expect([textsOf(reconnected), reconnected.hasOlder]).toEqual([notes, false]);
});
