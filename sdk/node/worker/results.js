// Turns what users' code returns into plain JSON data, or says where that cannot be done.

import { Mistake } from "./errors.js";

// The server's limit.
const MAX_DEPTH = 100;

/**
 * `JSON.stringify` alone would turn NaN into null, and a Map or a forgotten promise into `{}`, without a word.
 * @param {unknown} root
 * @param {string} name
 * @returns {unknown}
 */
export function plain(root, name = "result") {
  /** @type {(string | number)[]} */
  const path = [];
  const parents = new Set();

  /** @param {string} problem */
  function refusal(problem) {
    const steps = path.slice(0, 8).map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
    return new Mistake(`not JSON: ${name}${steps.join("")} ${problem}`);
  }

  /**
   * @param {any} given
   * @returns {unknown}
   */
  function convert(given) {
    if (ArrayBuffer.isView(given) || given instanceof ArrayBuffer || given instanceof Promise) {
      throw refusal(`is of type ${given.constructor.name}`);
    }
    const value = typeof given?.toJSON === "function" ? given.toJSON() : given;
    switch (typeof value) {
      case "number":
        if (Number.isFinite(value)) return value;
        throw refusal(Number.isNaN(value) ? "is NaN" : "is infinite");
      case "bigint":
        return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
      case "function":
      case "symbol":
        throw refusal(`is of type ${typeof value}`);
      case "object":
        return value && container(value);
      default:
        return value;
    }
  }

  /** @param {any} value */
  function container(value) {
    if (value instanceof Error) return String(value);
    if (parents.has(value)) throw refusal("contains itself");
    if (parents.size === MAX_DEPTH) throw refusal(`is nested more than ${MAX_DEPTH} levels deep`);
    if (Symbol.asyncIterator in value) throw refusal("is a stream");
    parents.add(value);
    const converted =
      Array.isArray(value) || value instanceof Set
        ? Array.from(value, (item, index) => member(index, item))
        : Object.fromEntries(pairs(value).map(([key, item]) => [key, member(String(key), item)]));
    parents.delete(value);
    return converted;
  }

  /**
   * @param {any} value
   * @returns {[unknown, unknown][]}
   */
  function pairs(value) {
    if (value instanceof Map) {
      if ([...value.keys()].some((key) => key === Object(key))) throw refusal("has a key of type object");
      return [...value];
    }
    if (typeof value.next === "function") throw refusal("is an iterator");
    return Object.entries(value);
  }

  /**
   * @param {string | number} step
   * @param {unknown} value
   */
  function member(step, value) {
    path.push(step);
    const converted = convert(value);
    path.pop();
    return converted;
  }

  return convert(root) ?? null;
}
