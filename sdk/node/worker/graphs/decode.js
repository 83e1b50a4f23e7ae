// Turns the tagged JSON of encode.js back into values. Only a tag makes a class, and encode.js escapes whatever looks
// like one, so data stays data.

/** @import * as lg from "@langchain/langgraph-checkpoint" */
/** @import { Packages } from "./packages.js" */

/**
 * A checkpoint as the server lists it.
 * @typedef {object} Row
 * @property {string} thread
 * @property {string} ns
 * @property {string} id
 * @property {string | null} parent
 * @property {Omit<lg.Checkpoint, "id" | "channel_values">} checkpoint
 * @property {lg.CheckpointMetadata} metadata
 * @property {Record<string, unknown>} values
 * @property {lg.CheckpointPendingWrite[]} writes
 */

const MESSAGE_CLASSES = new Map(
  Object.entries({
    ai: "AIMessage",
    human: "HumanMessage",
    system: "SystemMessage",
    tool: "ToolMessage",
    function: "FunctionMessage",
    remove: "RemoveMessage",
  }),
);

/** LangGraph knows its own class by this name, and does not export it. */
class DeltaSnapshot {
  lg_name = "DeltaSnapshot";
}

/**
 * Each is given the decoded view, and the tagged object for what else it has.
 * @type {Record<string, (view: any, tagged: any, packages: Packages) => unknown>}
 */
const KINDS = {
  undefined: () => undefined,
  string: (_, { units }) => Buffer.from(units, "base64").toString("utf16le"),
  number: (_, { text }) => Number(text),
  bigint: (view) => BigInt(view),
  object: (view, { unset = [] }) => ({
    ...view,
    ...Object.fromEntries(unset.map((/** @type {string} */ key) => [key])),
  }),
  set: (view) => new Set(view),
  map: (view) => new Map(view),
  date: (view) => new Date(view ?? Number.NaN),
  regexp: ({ source, flags }) => new RegExp(source, flags),
  error: ({ name, message }) => Object.defineProperty(new Error(message), "name", { value: name, writable: true }),
  buffer: (view) => Buffer.from(view, "base64"),
  bytes: (view) => new Uint8Array(Buffer.from(view, "base64")),
  numbers: (view, { type }) => Reflect.get(globalThis, type).from(view),
  message: messageOf,
  // Given the fields, these constructors would make classes of whatever in them looks like a `Command` or a `Send`.
  send: (view, _, { langgraph }) => Object.assign(new langgraph.Send(view.node, undefined), view),
  command: (view, _, { langgraph }) => Object.assign(new langgraph.Command({}), view),
  overwrite: (view, _, { langgraph }) => new langgraph.Overwrite(view.__overwrite__),
  snapshot: (view) => Object.assign(new DeltaSnapshot(), view),
};

/**
 * @param {Row[]} rows
 * @param {Packages} packages
 * @returns {Promise<Row[]>}
 */
export async function decodeAll(rows, packages) {
  // A channel may be named `$`, so the channels go under a tag, where keys are literal.
  return await decode(
    rows.map((row) => ({ ...row, values: { $: "object", v: row.values } })),
    packages,
  );
}

/**
 * @param {unknown} json
 * @param {Packages} packages
 * @returns {Promise<any>}
 */
export async function decode(json, packages) {
  /** @type {Map<object, unknown>} LangChain's objects by their tagged form: first serialised, then loaded. */
  const loadables = new Map();

  /**
   * @param {any} value
   * @returns {unknown}
   */
  function convert(value) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, "$")) return literal(value);
    if (value.$ === "langchain") {
      if (!loadables.has(value)) loadables.set(value, literal(value.v));
      return loadables.get(value);
    }
    const make = KINDS[value.$];
    if (!make) throw new TypeError(`a checkpoint holds a value of the kind ${value.$}, which JavaScript cannot read`);
    return make(literal(value.v), value, packages);
  }

  /** @param {unknown} value */
  function literal(value) {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(convert);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, convert(member)]));
  }

  const decoded = convert(json);
  if (loadables.size === 0) return decoded;
  // They are rare, and loading is asynchronous, so they take a second pass.
  const { load } = await packages.load();
  for (const [tagged, serialized] of loadables) loadables.set(tagged, await load(JSON.stringify(serialized)));
  return convert(json);
}

/**
 * @param {Record<string, any>} view
 * @param {{ chunk?: boolean }} tagged
 * @param {Packages} packages
 */
function messageOf({ type, ...fields }, { chunk }, { messages }) {
  const Message = Reflect.get(messages, `${MESSAGE_CLASSES.get(type) ?? "ChatMessage"}${chunk ? "Chunk" : ""}`);
  // The constructors rewrite some fields, such as the content and the tool calls, so those are set afterwards.
  const made = new Message({ content: "", id: fields.id });
  Object.assign(made.lc_kwargs, fields);
  return Object.assign(made, fields, { type });
}
