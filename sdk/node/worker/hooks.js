// A file loaded for its hooks, of which it may have none.

import { createContext } from "./context.js";
import { Mistake } from "./errors.js";
import { importFile } from "./exports.js";

/** Each hook's name on the wire, and its usual name in JavaScript. It may be exported by either. */
const HOOKS = {
  before_model: "beforeModel",
  before_tool: "beforeTool",
  after_tool: "afterTool",
  on_event: "onEvent",
};

/** @type {import("./serve.js").Loader} */
export async function loadHooks(file) {
  const { exported } = await importFile(file);
  /** @type {Map<string, Function>} */
  const hooks = new Map();
  for (const [name, usual] of Object.entries(HOOKS)) {
    const hook = exported[usual] ?? exported[name];
    if (hook === undefined || hook === null) continue;
    if (typeof hook !== "function") throw new Mistake(`\`${usual}\` is not a function`, "export a function");
    if ((exported[name] ?? hook) !== hook) throw new Mistake(`both \`${usual}\` and \`${name}\` exist`, "keep one");
    hooks.set(name, hook);
  }

  return {
    description: [...hooks.keys()],
    async invoke({ name, args, identity }, call) {
      const hook = hooks.get(name);
      if (!hook) throw new Mistake(`this file has no \`${name}\``);
      const returned = await hook(...args, createContext(identity, call));
      // What `onEvent` returns is ignored, and so need not be JSON.
      return name === "on_event" ? null : checked(returned);
    },
  };
}

/**
 * Keeps a `Response` or `{ deny: undefined }` from becoming `{}`, which refuses nothing. The server refuses what they
 * become here, and says what it expected.
 * @param {unknown} returned
 */
function checked(returned) {
  if (typeof returned !== "object" || returned === null || returned instanceof Map) return returned;
  const fields = Object.entries(returned);
  const isBare = [Object.prototype, null].includes(Object.getPrototypeOf(returned));
  if (fields.length === 0 && !isBare) return false;
  return Array.isArray(returned) ? returned : Object.fromEntries(fields.map(([key, value]) => [key, value ?? null]));
}
