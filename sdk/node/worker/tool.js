// A file loaded as a tool: its function, what it tells the model, and how arguments reach it.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { pathToFileURL } from "node:url";

import { Mistake } from "./errors.js";
import { readParameters } from "./parameters.js";

/**
 * @param {string} file
 * @returns {Promise<import("./serve.js").Entry>}
 */
export async function loadTool(file) {
  if (!existsSync(file)) throw new Mistake(`there is no file ${relative(".", file)}`, "check its name");
  const namespace = await import(pathToFileURL(file).href);
  // CommonJS has all its exports on the default one, which may be the function itself.
  const exported = { ...namespace.default, ...namespace };
  const run = [namespace.default, namespace.default?.default].find((value) => typeof value === "function");
  if (!run) {
    throw new Mistake(
      "the default export is not a function",
      "add `export default async (args, ctx) => ...`; if this file is a helper, start its name with an underscore",
    );
  }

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
      label: setting("label", "string"),
      icon: setting("icon", "string"),
    },
    invoke: parse ? async (args, ctx) => run(await parse(args), ctx) : run,
  };
}
