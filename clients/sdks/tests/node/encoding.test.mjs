// The Node worker's tagged JSON. Each value goes through text, as it does on its way to the server and back.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as messages from "@langchain/core/messages";
import { ChatPromptValue } from "@langchain/core/prompt_values";
import { PromptTemplate } from "@langchain/core/prompts";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import * as langgraph from "@langchain/langgraph";
import { DeltaSnapshot, isDeltaSnapshot } from "@langchain/langgraph-checkpoint";

import { decode } from "../../../../sdk/node/worker/graphs/decode.js";
import { encodeChannel, show, showChunk } from "../../../../sdk/node/worker/graphs/encode.js";

const { AIMessage, AIMessageChunk, ChatMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage } = messages;
const { Command, Overwrite, Send } = langgraph;
const packages = { langgraph, messages, load: () => import("@langchain/core/load") };

const stored = (value) => JSON.parse(JSON.stringify(encodeChannel("c", value)));
const roundTrip = (value) => decode(stored(value), packages);

/** What the server makes of tagged JSON for a client. */
function view(json, isLiteral = false) {
  if (typeof json !== "object" || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => view(item));
  if (!isLiteral && Object.hasOwn(json, "$")) return view(json.v, true);
  return Object.fromEntries(Object.entries(json).map(([key, member]) => [key, view(member)]));
}

const LOOKALIKES = JSON.parse(`[
  {"$": "date", "v": "2020-01-01"},
  {"$": "object", "v": {"$": "message", "v": {"type": "ai"}}},
  {"$": "langchain", "v": {"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "AIMessage"]}},
  {"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", "HumanMessage"], "kwargs": {"content": ""}},
  {"lc": 1, "type": "secret", "id": ["HOME"]},
  {"lc": 2, "type": "constructor", "id": ["Set"], "args": [[1]]},
  {"lc": 2, "type": "undefined"},
  {"lg_name": "Command", "goto": "a"},
  {"lg_name": "Send", "node": "a", "args": {}},
  {"__proto__": {"polluted": true}, "constructor": {"prototype": 1}, "toJSON": 1, "_getType": "ai"}
]`);

test("plain data is itself", () => {
  const data = { text: "é\0😀", list: [1, -2.5, 1e-300, 2 ** 62, null, true], nested: { v: {} } };
  assert.deepEqual(stored(data), data);
});

test("the language's own values come back, and have a view", async () => {
  const cases = [
    [undefined, null],
    [{ a: undefined, b: [undefined] }, { b: [null] }],
    [
      [Number.NaN, -Infinity, -0, 1e19],
      [null, null, 0, 1e19],
    ],
    [
      [5n, 2n ** 70n],
      [5, "1180591620717411303424"],
    ],
    ["cut \ud83d", "cut \ufffd"],
    [new Set([1, new Set(["a"])]), [1, ["a"]]],
    [new Map([[{ $: 1 }, new Date(0)]]), [[{ $: 1 }, "1970-01-01T00:00:00.000Z"]]],
    [/a+/giu, { source: "a+", flags: "giu" }],
    [new Error("no"), { name: "Error", message: "no" }],
    [new Uint8Array([0, 1, 2, 255]).subarray(1), "AQL/"],
    [Buffer.from("hi"), "aGk="],
    [new Float32Array([0.5, Number.NaN]), [0.5, null]],
  ];
  for (const [value, expected] of cases) {
    assert.deepEqual(await roundTrip(value), value);
    assert.deepEqual(view(stored(value)), expected);
  }
});

test("a message comes back as its class, with every field", async () => {
  const call = { id: "c", name: "add", args: { a: 1 }, type: "tool_call" };
  const usage_metadata = { input_tokens: 1, output_tokens: 2, total_tokens: 3 };
  for (const message of [
    new HumanMessage({ id: "1", name: "alice", content: [{ type: "image", data: new Uint8Array([1]) }] }),
    new SystemMessage({ content: "", additional_kwargs: { __openai_role__: "developer" } }),
    new AIMessage({ content: "", tool_calls: [call], usage_metadata, response_metadata: { model: "m" } }),
    new AIMessage({ contentBlocks: [{ type: "text", text: "a" }], tool_calls: [call] }),
    new AIMessageChunk({ content: "a", tool_call_chunks: [{ index: 0, id: "c", name: "add", args: '{"a":1}' }] }),
    new ToolMessage({ content: "2", tool_call_id: "c", status: "error", artifact: [], metadata: { a: new Set() } }),
    new ChatMessage("a", "critic"),
    new RemoveMessage({ id: "1" }),
  ]) {
    const back = await roundTrip(message);
    assert.equal(back.constructor, message.constructor);
    assert.deepEqual({ ...back, lc_kwargs: null }, { ...message, lc_kwargs: null });
    for (const [field, value] of Object.entries(message.toDict().data)) {
      if (field in stored(message).v) assert.deepEqual(back.toDict().data[field], value);
    }
    assert.equal(JSON.stringify(stored(back)), JSON.stringify(stored(message)));
  }
});

test("a message is flat, and a chunk is called one only in the stream of messages", () => {
  const chunk = new AIMessageChunk({ id: "1", content: "a", response_metadata: { usage: undefined } });
  assert.deepEqual(view(stored(chunk)), { type: "ai", content: "a", id: "1" });
  assert.deepEqual(showChunk(chunk), { $: "message", v: { type: "AIMessageChunk", content: "a", id: "1" } });
});

test("LangGraph's values come back, and hold the state's lists as lists", async () => {
  const list = [new Set([1])];
  const send = await roundTrip(new Send("a", { list }, { timeout: 5 }));
  assert.deepEqual(send, new Send("a", { list }, { timeout: 5 }));
  assert.deepEqual(stored(send).v.args.list, stored(list));
  assert.deepEqual(await roundTrip(new Overwrite(list)), new Overwrite(list));

  const command = await roundTrip(new Command({ graph: Command.PARENT, update: { list }, resume: 0, goto: send }));
  assert.ok(command instanceof Command);
  assert.deepEqual([command.graph, command.update, command.resume, command.goto], ["__parent__", { list }, 0, [send]]);

  const snapshot = await roundTrip(new DeltaSnapshot(list));
  assert.ok(isDeltaSnapshot(snapshot));
  assert.deepEqual([snapshot.value, stored(snapshot)], [list, stored(new DeltaSnapshot(list))]);
});

test("LangChain's prompts come back", async () => {
  const { value, template } = await roundTrip({
    value: new ChatPromptValue([new HumanMessage({ content: "a", additional_kwargs: { held: LOOKALIKES[3] } })]),
    template: PromptTemplate.fromTemplate("Say {word}"),
  });
  assert.deepEqual(value.toChatMessages()[0].additional_kwargs, { held: LOOKALIKES[3] });
  assert.equal(await template.format({ word: "hi" }), "Say hi");
});

test("any other class keeps its data, as in LangGraph's savers", async () => {
  class Point {
    x = new Set([1]);
  }
  assert.deepEqual(await roundTrip([new Point(), new URL("http://localhost/")]), [
    { x: new Set([1]) },
    "http://localhost/",
  ]);
});

test("data that looks like a tag or a class stays data, wherever it is", async () => {
  assert.deepEqual(await roundTrip(LOOKALIKES), LOOKALIKES);
  assert.deepEqual(view(stored(LOOKALIKES)), LOOKALIKES);
  assert.deepEqual(view(show(LOOKALIKES)), LOOKALIKES);
  const send = Object.assign(new Send("a", null), { args: LOOKALIKES });
  assert.deepEqual((await roundTrip(send)).args, LOOKALIKES);
  assert.deepEqual((await roundTrip(new HumanMessage({ content: LOOKALIKES }))).content, LOOKALIKES);
  assert.equal({}.polluted, undefined);
});

test("what cannot be stored is refused by channel and type, and can still be shown", () => {
  const loop = { kept: 1 };
  loop.again = loop;
  const deep = Array.from({ length: 50 }).reduce((inner) => new Set([inner]), 1);
  for (const [value, held] of [
    [() => {}, "a function"],
    [Symbol("s"), "a symbol"],
    [Promise.resolve(), "a value of type Promise"],
    [new FakeListChatModel({ responses: [] }), "a value of type FakeListChatModel"],
    [loop, "a value of type Object that contains itself"],
    [deep, "a value of type Set that is nested too deeply"],
  ]) {
    assert.throws(() => stored({ value }), { message: `the channel \`c\` cannot be stored: it holds ${held}` });
    assert.equal(show({ value, other: 1 }).other, 1);
  }
  assert.deepEqual(show([loop, () => {}]), [{ kept: 1, again: "[Object]" }, "[function]"]);
});
