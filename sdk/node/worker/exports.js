// Imports a file of users' code and finds what it exports, as an ES module or as CommonJS.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { pathToFileURL } from "node:url";

import { Mistake } from "./errors.js";

/**
 * @param {string} file
 * @returns {Promise<{ exported: Record<string, any>, run: Function | undefined }>} `run` is the default export.
 */
export async function importFile(file) {
  if (!existsSync(file)) throw new Mistake(`there is no file ${relative(".", file)}`, "check its name");
  const namespace = await import(pathToFileURL(file).href);
  return {
    // CommonJS has all its exports on the default one, which may be the function itself.
    exported: { ...namespace.default, ...namespace },
    run: [namespace.default, namespace.default?.default].find((value) => typeof value === "function"),
  };
}

/**
 * @param {string} file
 * @param {string} help What to do if the default export is missing.
 */
export async function importFunction(file, help) {
  const { exported, run } = await importFile(file);
  if (!run) throw new Mistake("the default export is not a function", help);
  return { exported, run };
}
