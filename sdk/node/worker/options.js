// Reads the optional arguments of `ctx` methods.

import { ContextError } from "../index.js";

/**
 * Gives options their names on the wire. A misspelt one is an error, as a keyword argument is in Python.
 * @param {string} method
 * @param {unknown} given
 * @param {string[]} known
 * @returns {Record<string, any>}
 */
export function options(method, given, known) {
  const takes = `${method} takes { ${known.join(", ")} }`;
  if (typeof (given ?? {}) !== "object") throw new ContextError(`${takes}, not a ${typeof given}`);
  const entries = Object.entries(given ?? {}).map(([name, value]) => {
    if (!known.includes(name)) throw new ContextError(`${takes}, and no \`${name}\``);
    return [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value];
  });
  return Object.fromEntries(entries);
}

/**
 * As {@link options}, but null counts as not given, so that it changes nothing in a workflow's journal.
 * @type {typeof options}
 */
export function givenOptions(method, given, known) {
  return Object.fromEntries(Object.entries(options(method, given, known)).filter(([, value]) => value != null));
}

/** @param {unknown} roles One role, or a list of them. */
export function roleList(roles) {
  return typeof roles === "string" ? [roles] : roles;
}
