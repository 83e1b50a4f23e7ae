// Finds the exports of a tool's file that may have been meant as settings. The server judges their spelling.

import { isRetryCount } from "./retries.js";

const SETTINGS = {
  description: "string",
  idempotent: "boolean",
  retryOnError: "count",
  label: "string",
  icon: "string",
  parameters: "schema",
};
const OF_RESULT = /output|result|response|return/i;

/**
 * Each name, with the settings that are unset and take a value like its own.
 * A `retryOnError` that is no count is listed as fitting itself: the file may use that name for something else.
 * @param {Record<string, any>} exported
 */
export function strays(exported) {
  const unset = Object.entries(SETTINGS).filter(([setting]) => exported[setting] == null);
  return Object.entries(exported).flatMap(([name, value]) => {
    if (name === "retryOnError" && isUnusableCount(value)) return [{ name, fits: [name] }];
    if (name === "default" || name === "module.exports" || Object.hasOwn(SETTINGS, name)) return [];
    const kind = kindOf(name, value);
    const fits = unset.filter(([, wanted]) => wanted === kind).map(([setting]) => setting);
    return fits.length > 0 ? [{ name, fits }] : [];
  });
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function kindOf(name, value) {
  if (isRetryCount(value)) return "count";
  return isSchema(value) && !OF_RESULT.test(name) ? "schema" : typeof value;
}

/**
 * A function of that name is not meant as a setting.
 * @param {unknown} value
 */
function isUnusableCount(value) {
  return value != null && typeof value !== "function" && !isRetryCount(value);
}

/**
 * A JSON Schema of an object, a library's schema, or a plain object of those, as MCP's SDK takes.
 * @param {any} value
 */
function isSchema(value) {
  try {
    if (value["~standard"]) return true;
    if (value.type === "object" || value.properties?.constructor === Object) return true;
    const members = value.constructor === Object ? Object.values(value) : [];
    return members.length > 0 && members.every((member) => member["~standard"]);
  } catch {
    // It is null, say, or a proxy that refuses names that it does not know.
    return false;
  }
}
