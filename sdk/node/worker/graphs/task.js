// What the server asks of a graph or a chain, and the config that LangChain gets for it.

/** @import { Call } from "../call.js" */

/** @typedef {{ node: string, input?: unknown }} WireSend */
/** @typedef {{ resume?: unknown, update?: any, goto?: string | WireSend | (string | WireSend)[] }} WireCommand */

/**
 * A call's input. Besides `action` and `config`, it has only the fields of its action.
 * @typedef {object} Task
 * @property {"run" | "state" | "history" | "update" | "draw" | "schemas" | "subgraphs"} action
 * @property {{ configurable: Record<string, any>, tags?: string[], metadata?: {}, recursion_limit?: number }} config
 * @property {unknown} [input]
 * @property {WireCommand | null} [command]
 * @property {Record<string, unknown> | null} [context]
 * @property {"*" | string[] | null} [interrupt_before]
 * @property {"*" | string[] | null} [interrupt_after]
 * @property {string[]} [modes]
 * @property {boolean} [subgraphs]
 * @property {boolean} [recovers] The run goes on after a crash, and may not pass a static interrupt.
 * @property {boolean} [asks_for_models]
 * @property {number} [limit]
 * @property {string | null} [before]
 * @property {Record<string, unknown> | null} [metadata]
 * @property {unknown} [values]
 * @property {string | null} [as_node]
 * @property {boolean | number} [xray]
 * @property {string | null} [namespace]
 * @property {boolean} [recurse]
 */

/** @typedef {import("@langchain/core/runnables").RunnableConfig} Config */

/**
 * @param {Task} task
 * @param {Call} call
 * @returns {Config}
 */
export function configOf({ config, context }, call) {
  const { configurable, tags, metadata, recursion_limit: recursionLimit } = config;
  const { signal } = call.cancellation;
  return given({ configurable: { ...configurable }, tags, metadata, recursionLimit, context, signal });
}

/**
 * The config for the root graph's latest checkpoint.
 * @param {Config} config
 * @returns {Config}
 */
export function latestOf({ configurable }) {
  return { configurable: { thread_id: configurable?.thread_id } };
}

/**
 * Leaves out what is null or undefined. Even an undefined `recursionLimit` would replace the graph's own.
 * @template {object} T
 * @param {T} options
 * @returns {{ [K in keyof T]?: NonNullable<T[K]> }}
 */
export function given(options) {
  return /** @type {any} */ (Object.fromEntries(Object.entries(options).filter(([, value]) => value != null)));
}
