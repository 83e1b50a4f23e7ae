// A file loaded as a workflow, and what its `ctx` has beyond the others'. The server keeps the journal.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { inspect } from "node:util";

import { ContextError, WorkflowContext } from "../index.js";
import { createContext } from "./context.js";
import { lineIn, Mistake, summary } from "./errors.js";
import { importFunction } from "./exports.js";
import { givenOptions, roleList } from "./options.js";
import { readSchema } from "./schemas.js";
import { step } from "./steps.js";

/** @import { Context } from "../index.js" */
/** @import { Call } from "./call.js" */

/** @type {import("./serve.js").Loader} */
export async function loadWorkflow(file) {
  const { run } = await importFunction(file, "add `export default async (input, ctx) => ...`");
  const checksum = createHash("sha256").update(readFileSync(file)).digest("hex").slice(0, 8);
  const place = () => {
    const line = lineIn(String(new Error("place").stack), file);
    return line ? `${checksum}:${line}` : null;
  };
  return {
    invoke: ({ input, identity }, call) => run(input, extend(createContext(identity, call), call, file, place)),
  };
}

/**
 * @param {Context} ctx
 * @param {Call} call
 * @param {string} file
 * @param {() => string | null} place Gives the line of the workflow's file that is running, as `CHECKSUM:LINE`.
 * @returns {WorkflowContext}
 */
function extend(ctx, call, file, place) {
  /** @type {Omit<WorkflowContext, keyof Context>} */
  const additions = {
    tools: new Proxy(Object.create(null), {
      get(_, name) {
        // `await` and JSON look for these two on any object, and must not call a tool by that.
        if (typeof name === "symbol" || name === "then" || name === "toJSON") return undefined;
        return (args = {}) => call.ask("call_tool", { name, args });
      },
    }),
    agent: async (/** @type {string} */ id, /** @type {string} */ text, given = {}) =>
      await askWithSchema(call, file, "agent", { id, text, ...givenOptions("agent", given, ["schema", "files"]) }),
    async ask(/** @type {string} */ question, given = {}) {
      const { by, ...rest } = givenOptions("ask", given, ["schema", "by", "expires"]);
      return await askWithSchema(call, file, "ask", { question, by: roleList(by), ...rest });
    },
    start: async (route, input, given) =>
      await call.ask("start", { route, input: input ?? null, ...givenOptions("start", given, ["key", "files"]) }),
    result: (runId) => call.ask("result", { run_id: runId }),
    step: (name, work, given) => step(call, name, work, given),
    now: () => call.ask("now", {}),
    sleep: (seconds) => call.ask("sleep", { seconds, place: place() }),
    sleepUntil: async (time) => await call.ask("sleep", { until: microseconds(time), place: place() }),
    version: (name) => call.ask("version", { name }),
  };
  return Object.setPrototypeOf(Object.assign(ctx, additions), WorkflowContext.prototype);
}

/**
 * Asks for a value that fits `schema`. A library's schema is sent as JSON Schema, and then parses the answer.
 * @param {Call} call
 * @param {string} file
 * @param {string} method
 * @param {Record<string, unknown>} args
 */
async function askWithSchema(call, file, method, { schema, ...args }) {
  if (schema === undefined) return await call.ask(method, args);
  let read;
  try {
    read = readSchema(schema, "schema", file);
  } catch (error) {
    const help = error instanceof Mistake ? `; ${error.help}` : "";
    throw new ContextError(`${method}: ${summary(error)}${help}`);
  }
  const answer = await call.ask(method, { ...args, schema: read.schema });
  try {
    return read.parse ? await read.parse(answer) : answer;
  } catch (cause) {
    throw new ContextError(`${method}: \`schema\` could not parse the answer: ${summary(cause)}`, { cause });
  }
}

/** @param {unknown} time */
function microseconds(time) {
  const takes = "sleepUntil takes a Date, or microseconds since the Unix epoch";
  const value = time instanceof Date ? time.getTime() * 1000 : time;
  if (typeof value !== "number" || !(Math.abs(value) < 2 ** 63)) {
    throw new ContextError(`${takes}, not ${inspect(time)}`);
  }
  // What a time of these centuries comes to in seconds or milliseconds. In microseconds, it is early 1970.
  if (typeof time === "number" && time >= 1e9 && time < 1e13) {
    throw new ContextError(`${takes}; ${time} looks like seconds or milliseconds`);
  }
  return Math.round(value);
}
