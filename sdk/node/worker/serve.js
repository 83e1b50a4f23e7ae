// Takes requests from the server, loads the files that they name and runs them.

import { resolve } from "node:path";

import { Context } from "../index.js";
import { Call } from "./call.js";
import { Channel } from "./channel.js";
import { unloadable } from "./errors.js";
import { loadTool } from "./tool.js";

/**
 * A file of users' code, loaded as one kind of thing.
 * @typedef {object} Entry
 * @property {unknown} description
 * @property {(input: any, ctx: Context) => unknown} invoke
 */

/**
 * @typedef {object} Request
 * @property {"describe" | "locate" | "call"} op
 * @property {{ kind: keyof typeof KINDS, file: string }} entry
 * @property {unknown} input
 * @property {import("../index.js").Identity} identity
 */

const KINDS = { tool: loadTool };
const ROOT = process.cwd();

/** @type {Map<string, Promise<Entry>>} */
const entries = new Map();

/** @param {() => void} onClose */
export function serve(onClose) {
  const channel = new Channel();
  /** @type {Map<number, Call>} */
  const calls = new Map();
  channel.send("ready", 0, null);
  channel.listen((kind, id, body) => {
    if (kind === "request") {
      const call = new Call((outcome, answer) => {
        channel.send(outcome, id, answer);
        calls.delete(id);
      });
      calls.set(id, call);
      void handle(body, call);
    } else if (kind === "cancel") {
      calls.get(id)?.cancel();
    }
  }, onClose);
}

/**
 * @param {Request} request
 * @param {Call} call
 */
async function handle({ op, entry: { kind, file }, input, identity }, call) {
  // Node does not tell where a module is waiting.
  if (op === "locate") return call.answer("result", null);

  const key = `${kind} ${file}`;
  const loading = entries.get(key) ?? KINDS[kind](resolve(ROOT, file));
  entries.set(key, loading);
  /** @type {Entry} */
  let entry;
  try {
    entry = await loading;
  } catch (error) {
    entries.delete(key);
    return call.answer("unloadable", unloadable(error, resolve(ROOT, file)));
  }

  if (op === "describe") return call.answer("result", entry.description);
  if (call.cancelled) return call.answer("result", null);
  return call.run(() => entry.invoke(input, new Context(identity, call.cancellation)));
}
