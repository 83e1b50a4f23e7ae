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
 * @property {boolean} [rehearses] The run is a case's, and the server decides what its models and tools do.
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

// `thread_ts` is an old name for `checkpoint_id`.
const RESERVED = /^(__|checkpoint_|langgraph_|thread_ts$)/;

/**
 * @param {Task} task
 * @param {Call} call
 * @returns {Config}
 */
export function configOf({ config, context }, call) {
  const { configurable, tags, metadata, recursion_limit: recursionLimit } = config;
  const { signal } = call.cancellation;
  const user = configurable.langgraph_auth_user;
  // LangGraph's server adds these too. Older graphs read their context from `configurable`.
  const added = {
    ...Object.fromEntries(Object.entries(context ?? {}).filter(([key]) => !RESERVED.test(key))),
    ...configurable,
    ...given({ langgraph_auth_permissions: user?.permissions }),
  };
  return given({ configurable: added, tags, metadata, recursionLimit, context, signal });
}

/**
 * The run's context. Without one, it is what `configurable` has of the keys that the graph's schema names.
 * @param {any} graph
 * @param {Task} task
 */
export function contextOf({ builder }, { context, config }) {
  const shape = builder?._configRuntimeSchema?.shape;
  if (context || !shape) return context;
  return Object.fromEntries(Object.entries(config.configurable).filter(([key]) => Object.hasOwn(shape, key)));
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
