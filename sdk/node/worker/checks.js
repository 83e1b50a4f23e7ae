// A file loaded for its functions that judge a turn of a case.

import { Mistake } from "./errors.js";
import { importFile } from "./exports.js";
import { nearest } from "./spelling.js";

/** @type {import("./serve.js").Loader} */
export async function loadChecks(file, described) {
  const { exported } = await importFile(file);
  if (described !== undefined) functionOf(exported, described);
  return { invoke: ({ name, input }) => functionOf(exported, name)(input) };
}

/**
 * @param {Record<string, unknown>} exported
 * @param {string} name
 */
function functionOf(exported, name) {
  const functions = Object.keys(exported).filter((other) => typeof exported[other] === "function");
  if (functions.includes(name)) return /** @type {Function} */ (exported[name]);
  const meant = nearest(name, functions);
  throw new Mistake(
    Object.hasOwn(exported, name) ? `\`${name}\` is not a function` : `the file does not export \`${name}\``,
    meant ? `did you mean \`${meant}\`?` : `write it as \`export function ${name}(turn)\``,
  );
}
