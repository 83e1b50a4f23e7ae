// Turns a graph's values into tagged JSON. Plain data is itself, and anything else is `{ $: KIND, v: VIEW, ...more }`,
// where VIEW is what a client sees. decode.js is the way back.

import { types } from "node:util";

import { Mistake } from "../errors.js";

// The server reads 100 levels, of which the frame around a value takes a few.
const MAX_DEPTH = 88;

// A message's fields besides its type and content. Those of the first list are empty by default.
const MESSAGE_COLLECTIONS = [
  "tool_calls",
  "invalid_tool_calls",
  "tool_call_chunks",
  "additional_kwargs",
  "response_metadata",
];
const MESSAGE_FIELDS = ["id", "name", "role", "tool_call_id", "status", "artifact", "metadata", "usage_metadata"];

/** @type {Record<string, string>} What LangChain calls a chunk of each type on the wire. */
const CHUNK_TYPES = {
  ai: "AIMessageChunk",
  human: "HumanMessageChunk",
  system: "SystemMessageChunk",
  tool: "ToolMessageChunk",
  function: "FunctionMessageChunk",
  generic: "ChatMessageChunk",
};

/**
 * How much of a value is kept. `exact` keeps all. `defined` leaves out undefined members, as LangChain does inside a
 * message. `view` does so too, and names the type of whatever cannot be stored.
 * @typedef {"exact" | "defined" | "view"} Fidelity
 */

class Unstorable extends Error {}

/**
 * Encodes a value that is to be stored.
 * @param {unknown} value
 * @param {string} holder What an error calls the value's place.
 */
export function encode(value, holder) {
  try {
    return convert(value, [], "exact");
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    throw new Mistake(`${holder} cannot be stored: it holds ${error.message}`);
  }
}

/**
 * @param {string} channel
 * @param {unknown} value
 */
export function encodeChannel(channel, value) {
  return encode(value, `the channel \`${channel}\``);
}

/**
 * Encodes a value that is only shown. It never throws.
 * @param {unknown} value
 */
export function show(value) {
  return convert(value, [], "view");
}

/**
 * Like `show`, for the stream mode `messages`, where a chunk has a type of its own. Elsewhere a chunk is a finished
 * reply: that is what a model returns when it has streamed.
 * @param {unknown} message
 */
export function showChunk(message) {
  const shown = /** @type {any} */ (show(message));
  return shown.chunk ? { $: "message", v: { ...shown.v, type: CHUNK_TYPES[shown.v.type] } } : shown;
}

/**
 * @param {any} value
 * @param {unknown[]} parents What holds the value, with one item for each level of JSON around it.
 * @param {Fidelity} fidelity
 * @returns {unknown}
 */
function convert(value, parents, fidelity) {
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "string") return value.isWellFormed() ? value : illFormed(value);
  if (typeof value === "number") return isPlainNumber(value) ? value : number(value);
  if (typeof value === "undefined") return fidelity === "view" ? null : { $: "undefined", v: null };
  if (typeof value === "bigint") return bigint(value);
  const depth = parents.length;
  try {
    if (typeof value !== "object") throw new Unstorable(`a ${typeof value}`);
    if (parents.includes(value)) throw new Unstorable(`a value of type ${typeOf(value)} that contains itself`);
    if (depth >= MAX_DEPTH) throw new Unstorable(`a value of type ${typeOf(value)} that is nested too deeply`);
    parents.push(value);
    if (Array.isArray(value)) return Array.from(value, (item) => convert(item, parents, fidelity));
    if (isPlain(value) && typeof value.toJSON !== "function") return object(value, parents, fidelity);
    parents.push(value);
    return instance(value, parents, fidelity);
  } catch (error) {
    if (fidelity !== "view") throw error;
    return `[${typeOf(value)}]`;
  } finally {
    parents.length = depth;
  }
}

/**
 * @param {object} value
 * @param {unknown[]} parents
 * @param {Fidelity} fidelity
 */
function object(value, parents, fidelity) {
  const isEscaped = Object.hasOwn(value, "$");
  const unset = fidelity === "exact" ? Object.keys(value).filter((key) => Reflect.get(value, key) === undefined) : [];
  if (!isEscaped && unset.length === 0) return members(value, parents, fidelity);
  const v = members(value, [...parents, value], fidelity);
  return unset.length > 0 ? { $: "object", v, unset } : { $: "object", v };
}

/**
 * @param {object} value
 * @param {unknown[]} parents
 * @param {Fidelity} fidelity
 */
function members(value, parents, fidelity) {
  const defined = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(defined.map(([key, member]) => [key, convert(member, parents, fidelity)]));
}

/**
 * @param {any} value
 * @param {unknown[]} parents
 * @param {Fidelity} fidelity
 */
function instance(value, parents, fidelity) {
  if (typeof value._getType === "function")
    return flatMessage(value, parents, fidelity === "view" ? "view" : "defined");
  /** @param {object} fields */
  const record = (fields) => members(fields, parents, fidelity);
  /** @param {Iterable<unknown>} items */
  const list = (items) => Array.from(items, (item) => convert(item, parents, fidelity));

  switch (value.lg_name) {
    case "Send":
      return { $: "send", v: record({ node: value.node, args: value.args, timeout: value.timeout }) };
    case "Command":
      return {
        $: "command",
        v: record({ graph: value.graph, update: value.update, resume: value.resume, goto: value.goto }),
      };
    case "Overwrite":
      return { $: "overwrite", v: record({ __overwrite__: value.value }) };
    case "DeltaSnapshot":
      return { $: "snapshot", v: record({ value: value.value }) };
  }
  if (value instanceof Set) return { $: "set", v: list(value) };
  if (value instanceof Map) return { $: "map", v: list(value) };
  if (value instanceof Date) return { $: "date", v: value.toJSON() };
  if (value instanceof RegExp) return { $: "regexp", v: record({ source: value.source, flags: value.flags }) };
  if (value instanceof Error) return { $: "error", v: record({ name: value.name, message: value.message }) };
  if (value instanceof Uint8Array) return { $: Buffer.isBuffer(value) ? "buffer" : "bytes", v: base64(value) };
  if (types.isTypedArray(value)) return { $: "numbers", v: list(value), type: value[Symbol.toStringTag] };
  if (isLoadable(value)) return loadable(value, parents);
  // LangChain's other classes, such as a model's, have a `toJSON` that nothing can load.
  if (hasNoData(value) || "lc_serializable" in value) throw new Unstorable(`a value of type ${typeOf(value)}`);

  // Like LangGraph's savers, this keeps the data of any other class, and not the class. A view gives up on the whole
  // of one that cannot be stored: a client or a socket has too many paths through it to walk.
  const strict = fidelity === "view" ? "defined" : fidelity;
  return typeof value.toJSON === "function" ? convert(value.toJSON(), parents, strict) : object(value, parents, strict);
}

/**
 * @param {any} value
 * @param {unknown[]} parents
 * @param {Fidelity} fidelity
 */
function flatMessage(value, parents, fidelity) {
  /** @type {Record<string, unknown>} */
  const v = { type: value._getType(), content: convert(value.content, parents, fidelity) };
  for (const field of MESSAGE_FIELDS) if (value[field] != null) v[field] = convert(value[field], parents, fidelity);
  for (const field of MESSAGE_COLLECTIONS)
    if (hasMembers(value[field])) v[field] = convert(value[field], parents, fidelity);
  return isChunk(value) ? { $: "message", v, chunk: true } : { $: "message", v };
}

/** @param {any} message */
export function isChunk(message) {
  return message.constructor.lc_name?.().endsWith("Chunk") === true;
}

/**
 * Whether LangChain's `load` knows its class, as it knows those of prompts.
 * @param {any} value
 */
function isLoadable({ lc_serializable, lc_namespace }) {
  return lc_serializable && lc_namespace?.[0] === "langchain_core" && lc_namespace[1] !== "runnables";
}

/**
 * @param {any} value
 * @param {unknown[]} parents
 */
function loadable(value, parents) {
  const serialized = JSON.parse(JSON.stringify(value));
  return { $: "langchain", v: members(serialized, parents, "defined") };
}

/** @param {object} value */
function hasNoData(value) {
  const isOpaque = [Promise, WeakMap, WeakSet, WeakRef, ArrayBuffer, DataView, Blob].some(
    (type) => value instanceof type,
  );
  return isOpaque || Symbol.asyncIterator in value || types.isGeneratorObject(value);
}

/** @param {unknown} collection */
function hasMembers(collection) {
  return Object.values(collection ?? {}).some((member) => member !== undefined);
}

/** @param {object} value */
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** @param {number} value */
function isPlainNumber(value) {
  return Math.abs(value) < 2 ** 63 && !Object.is(value, -0);
}

/** @param {number} value */
function number(value) {
  return { $: "number", v: Number.isFinite(value) ? value : null, text: value === 0 ? "-0" : String(value) };
}

/** @param {bigint} value */
function bigint(value) {
  return { $: "bigint", v: Number.isSafeInteger(Number(value)) ? Number(value) : String(value) };
}

/**
 * The server would replace half of a surrogate pair.
 * @param {string} text
 */
function illFormed(text) {
  return { $: "string", v: text.toWellFormed(), units: Buffer.from(text, "utf16le").toString("base64") };
}

/** @param {Uint8Array} bytes */
function base64(bytes) {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
}

/** @param {any} value */
function typeOf(value) {
  return typeof value === "object" ? (Object.getPrototypeOf(value)?.constructor?.name ?? "Object") : typeof value;
}
