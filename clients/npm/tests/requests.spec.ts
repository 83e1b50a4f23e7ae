import { ALICE, BOB, call, createClient, expect, refuse, test, textsOf } from "./kit.ts";

const locked = () => Promise.reject(new Error("the vault is locked"));

test("threads are labelled, found and deleted", async ({ client, thread }) => {
  expect((await client.agents()).map(({ id }) => id)).toContain("support");
  await client.threads.create({ agent_id: "notes" });
  await client.threads.update(thread, { title: "Teapot", tags: ["a&b"] });
  expect((await client.threads.list({ tag: "a&b" })).threads).toMatchObject([{ id: thread, title: "Teapot" }]);
  await client.threads.delete(thread);
  expect((await client.threads.list()).threads).toMatchObject([{ agent_id: "notes" }]);
});

test("a file comes back byte for byte, and a repeat under one key is stored once", async ({
  model,
  client,
  thread,
}) => {
  model.reply("Got it.");
  const bytes = Uint8Array.from({ length: 300_000 }, (_, index) => index % 256);
  const message = { attachments: [new File([bytes], "tea #1 ü.bin")], key: "once" };
  expect(await client.threads.send(thread, message)).toBe(await client.threads.send(thread, message));
  await client.threads.watch(thread).settled();

  const page = await client.threads.messages(thread);
  expect(textsOf(page)).toEqual([null, "Got it."]);
  const file = await client.files.read(thread, page.messages[0].attachments![0].path);
  expect(Buffer.from(await file.arrayBuffer()).equals(bytes)).toBe(true);
});

test("a reply is rated, regenerated and forked, and a message is edited and deleted", async ({
  model,
  client,
  thread,
}) => {
  const settled = (id = thread) => client.threads.watch(id).settled();
  model.reply("First.").reply("Second.").reply("Third.");
  const asked = await client.threads.send(thread, "Hello");
  const reply = (await settled()).messages[1].id;
  expect(await client.messages.rate(thread, reply, { score: -1 })).toMatchObject({ feedback: { score: -1 } });
  await client.messages.regenerate(thread, reply);
  expect(textsOf(await settled())).toEqual(["Hello", "Second."]);

  const fork = await client.threads.fork(thread);
  await client.messages.edit(thread, asked, "Goodbye");
  expect(textsOf(await settled())).toEqual(["Goodbye", "Third."]);
  await client.messages.delete(fork, asked);
  expect(textsOf(await settled(fork))).toEqual(["Second."]);
  expect(await client.threads.state(thread)).toEqual({});
  await expect(client.threads.setState(thread, { cart: [] })).rejects.toThrow("client_state");
});

test("a run is started once under its key, retried and cancelled", async ({ model, client }) => {
  model.reply(refuse("Not now")).reply(call("refund", { order_id: "A-1001", amount: 89 }));
  const start = () => client.runs.create({ route: "/support#agent", input: "Refund it" }, { key: "once" });
  const { id } = await start();
  expect((await start()).id).toBe(id);
  expect(await client.runs.wait(id)).toMatchObject({ status: "failed", error: { code: "model_error" } });
  await client.runs.retry(id);
  expect(await client.runs.wait(id)).toMatchObject({ status: "waiting", interrupts: [{ value: { kind: "tool" } }] });
  await client.runs.cancel(id);
  expect((await client.runs.get(id)).status).toBe("cancelled");
});

test("a second user can neither follow a thread, nor write to it, nor approve", async ({
  model,
  server,
  client,
  thread,
}) => {
  model.reply(call("refund", { order_id: "A-1001", amount: 89 }));
  await client.threads.send(thread, "Refund it");
  const { interrupts } = await client.threads.watch(thread).settled();

  const bob = createClient({ url: server.url, token: BOB });
  const live = bob.threads.watch(thread);
  const refused = { name: "ApiError", status: 403, isPassing: false };
  await expect(live.settled()).rejects.toMatchObject(refused);
  expect(live.snapshot()).toMatchObject({ loaded: false, messages: [], interrupts: [], refusal: refused });
  await expect(bob.threads.send(thread, "Hello")).rejects.toMatchObject(refused);
  const answers = { [interrupts[0].interruptId]: { payload: "once" } };
  await expect(bob.interrupts.answer(thread, answers)).rejects.toMatchObject(refused);
  expect(await client.interrupts.list(thread)).toEqual(interrupts);
});

test("a token function is asked anew, so a refused thread can be followed again", async ({ server, thread }) => {
  let token = "expired";
  const live = createClient({ url: server.url, token: async () => token }).threads.watch(thread);
  await expect(live.settled()).rejects.toMatchObject({ status: 401 });
  token = ALICE;
  expect(await live.settled()).toMatchObject({ loaded: true, refusal: undefined });
});

test("an error names its cause", async ({ server, client, thread }) => {
  const { url } = server;
  const failures: [() => Promise<unknown>, string, RegExp][] = [
    [() => client.threads.create({ agent_id: "suport" }), "agent_not_found", /Did you mean support/],
    [() => client.threads.send(thread, ""), "invalid_request", /needs `content` or `attachments`/],
    [() => client.files.read(thread, "/none.txt"), "file_not_found", /File not found/],
    [() => client.threads.watch("none").settled(), "thread_not_found", /not found/],
    [() => createClient({ url, token: locked }).me(), "no_token", /the vault is locked/],
    [() => createClient({ url, token: "sec\nret" }).me(), "invalid_header", /^The header `authorization` has a/],
    [() => createClient({ url: "localhost:3001" }).me(), "invalid_url", /http or https address: localhost:3001/],
    [() => createClient({ url: `${url}/console` }).me(), "unexpected_response", /console\/api\/me is not JSON/],
  ];
  for (const [attempt, code, words] of failures) {
    await expect.soft(attempt()).rejects.toMatchObject({ code, message: expect.stringMatching(words) });
  }
});

test("a server that is down is named, also by a wait that is given up", async ({ server, thread }) => {
  await server.kill();
  const client = createClient({ url: server.url, token: ALICE });
  const message = `The server at ${server.url} cannot be reached: connect ECONNREFUSED ${new URL(server.url).host}`;
  await expect(client.me()).rejects.toMatchObject({ status: 0, code: "unreachable", isPassing: true, message });

  const [live, patience] = [client.threads.watch(thread), new AbortController()];
  const unsubscribe = live.subscribe(() => patience.abort());
  await expect(live.settled({ signal: patience.signal })).rejects.toMatchObject({ message });
  unsubscribe();
});
