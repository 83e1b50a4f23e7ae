// A file loaded as a tool: its function, what it tells the model, and how arguments reach it.

import { createContext } from "./context.js";
import { Mistake } from "./errors.js";
import { importFunction } from "./exports.js";
import { readParameters } from "./parameters.js";
import { ToolResult } from "./results.js";
import { isRetryCount } from "./retries.js";
import { strays } from "./strays.js";

const HELP =
  "add `export default async (args, ctx) => ...`; if this file is a helper, start its name with an underscore";

/** @type {import("./serve.js").Loader} */
export async function loadTool(file) {
  const { exported, run } = await importFunction(file, HELP);

  /**
   * @param {string} name
   * @param {"string" | "boolean"} type
   */
  function setting(name, type) {
    const value = exported[name] ?? undefined;
    if (value === undefined || typeof value === type) return value;
    throw new Mistake(`\`${name}\` is of type ${typeof value}`, `set \`${name}\` to a ${type}`);
  }

  const { schema, parse } = readParameters(exported.parameters, file);
  return {
    description: {
      description: setting("description", "string") ?? "",
      parameters: schema,
      idempotent: setting("idempotent", "boolean") ?? false,
      retry_on_error: isRetryCount(exported.retryOnError) ? exported.retryOnError : 0,
      label: setting("label", "string"),
      icon: setting("icon", "string"),
      checks_arguments: Boolean(parse),
      strays: strays(exported),
    },
    async invoke({ input, identity }, call) {
      return new ToolResult(await run(parse ? await parse(input) : input, createContext(identity, call)));
    },
  };
}
