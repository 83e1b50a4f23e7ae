// Takes requests from the server, loads the files that they name and runs them.

import { resolve } from "node:path";

import { Call } from "./call.js";
import { Channel } from "./channel.js";
import { loadChecks } from "./checks.js";
import { loadEndpoint } from "./endpoint.js";
import { unloadable } from "./errors.js";
import { loadHandler } from "./handler.js";
import { loadHooks } from "./hooks.js";
import { loadPolicy } from "./policy.js";
import { loadTool } from "./tool.js";
import { loadWorkflow } from "./workflow.js";

/**
 * A file of users' code, loaded as one kind of thing.
 * @typedef {object} Entry
 * @property {unknown} [description]
 * @property {(request: Request, call: Call) => unknown} invoke
 */

/**
 * `name` is the export that is meant, in a file that may have several entries.
 * @typedef {(file: string, name?: string) => Promise<Entry>} Loader
 */

/**
 * @typedef {object} Request
 * @property {"describe" | "locate" | "probe" | "call" | "hook" | "call_hook"} op
 * @property {{ kind: keyof typeof KINDS, file: string }} entry
 * @property {string} [export] Of the graph, chain or check to describe. A graph's call has it in its input.
 * @property {unknown} input
 * @property {import("./context.js").Identity} identity Of a call.
 * @property {string} name Of a hook, a check or a policy's function.
 * @property {unknown[]} args What a hook takes before its `ctx`.
 */

/**
 * An app without graphs imports none of the code for them.
 * @param {"loadGraph" | "loadListedGraph" | "loadChain"} loader
 * @returns {Loader}
 */
const onDemand = (loader) => async (file, name) => (await import("./graphs/entries.js"))[loader](file, name);

const GRAPH_KINDS = {
  graph: onDemand("loadGraph"),
  listed_graph: onDemand("loadListedGraph"),
  chain: onDemand("loadChain"),
};
const KINDS = {
  tool: loadTool,
  handler: loadHandler,
  workflow: loadWorkflow,
  endpoint: loadEndpoint,
  policy: loadPolicy,
  hooks: loadHooks,
  check: loadChecks,
  ...GRAPH_KINDS,
};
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
      const call = new Call({
        answer(outcome, answer) {
          channel.send(outcome, id, answer);
          calls.delete(id);
        },
        ask: (n, ask) => channel.ask(id, n, ask),
        tell: (tell) => channel.tell(id, tell),
        idle: (replies) => channel.send("idle", id, replies),
        isWorkflow: body.entry.kind === "workflow",
      });
      calls.set(id, call);
      void handle(body, call);
    } else if (kind === "reply") {
      calls.get(id)?.receive(body);
    } else if (kind === "cancel") {
      calls.get(id)?.cancel();
    }
  }, onClose);
}

/**
 * @param {Request} request
 * @param {Call} call
 */
async function handle(request, call) {
  const { op } = request;
  const { kind, file } = request.entry;
  // Node does not tell where a module is waiting.
  if (op === "locate") return call.answer("result", null);

  const name = request.export ?? (kind in GRAPH_KINDS ? Object(request.input).export : undefined);
  const key = JSON.stringify([kind, file, name]);
  const loading = entries.get(key) ?? KINDS[kind](resolve(ROOT, file), name);
  entries.set(key, loading);
  /** @type {Entry} */
  let entry;
  try {
    entry = await loading;
  } catch (error) {
    entries.delete(key);
    return call.answer("unloadable", unloadable(error, resolve(ROOT, file)));
  }

  if (op === "describe") return call.answer("result", entry.description ?? null);
  if (op === "probe" || call.cancelled) return call.answer("result", null);
  return call.run(() => entry.invoke(request, call));
}
