// The `ctx` that users' code is given. Each method is one ask.

import { Context, ContextError } from "../index.js";
import { base64 } from "./bytes.js";
import { options, roleList } from "./options.js";

/** @import { Call } from "./call.js" */
/** @import { User } from "../index.js" */

/**
 * Whom a call is for, as the server sends it.
 * @typedef {object} Identity
 * @property {string} thread_id
 * @property {string} agent_id
 * @property {string | null} [call_id]
 * @property {User} user
 * @property {string | null} approved_by
 * @property {Record<string, unknown>} context
 */

/**
 * @param {Identity} identity
 * @param {Call} call
 * @param {string} [thread] Set if the context is for a relative of the call's own thread.
 * @returns {Context}
 */
export function createContext(identity, call, thread) {
  /** @param {string} method */
  const ask = (method, args = {}) => call.ask(method, args, thread);

  /** @param {Identity | null} found */
  const relative = (found) => found && createContext(found, call, found.thread_id);

  /** @type {Context} */
  const ctx = {
    threadId: identity.thread_id,
    agentId: identity.agent_id,
    callId: identity.call_id ?? null,
    user: identity.user,
    approvedBy: identity.approved_by,
    context: identity.context,
    // Node makes the signal on first use, which most calls never pay for.
    get signal() {
      return call.cancellation.signal;
    },
    env: (name) => ask("env", { name }),
    instanceEnv: (name) => ask("instance_env", { name }),

    getMessages: async (query) => await ask("get_messages", options("getMessages", query, QUERY)),
    getMessage: (id) => ask("get_message", { id }),
    injectMessage: async (message) => await ask("inject_message", options("injectMessage", message, MESSAGE)),
    queueMessage: async (message) => await ask("queue_message", options("queueMessage", message, MESSAGE)),
    updateMessage: async (id, changes) =>
      await ask("update_message", { id, ...options("updateMessage", changes, CHANGES) }),
    deleteMessage: (id) => ask("delete_message", { id }),

    emit: (event, data) => ask("emit", { event, data }),
    getValue: (key) => ask("get_value", { key }),
    setValue: (key, value) => ask("set_value", { key, value: value ?? null }),
    getState: () => ask("get_state"),
    setState: (patch) => ask("set_state", { patch }),
    async readFile(path) {
      const file = await ask("read_file", { path });
      return file && Buffer.from(file.data, "base64");
    },
    async writeFile(path, content, mimeType) {
      const data = base64(typeof content === "string" ? Buffer.from(content) : content);
      if (data === undefined) throw new ContextError("writeFile: the data must be a string or bytes");
      return await ask("write_file", { path, data, mime_type: mimeType });
    },
    listFiles: (path) => ask("list_files", { path }),
    status: () => ask("status"),
    terminate: () => ask("terminate"),
    handOver: (roles, reason) => ask("hand_over", { roles: roleList(roles), reason }),

    spawn: (subagent, message) => ask("spawn", { subagent, message }),
    children: awaitable(() => ask("children")),
    getChildThread: async (reference) => relative(await ask("get_child_thread", { reference })),
    getParentThread: async () => relative(await ask("get_parent_thread")),
    notifyParent: (text) => ask("notify_parent", { text }),

    scheduleEffect: (tool, args = {}, delayMs = 0) =>
      ask("schedule_effect", { tool, args, delay_ms: typeof delayMs === "number" ? Math.ceil(delayMs) : delayMs }),
    getScheduledEffects: () => ask("get_scheduled_effects"),
    removeScheduledEffect: (id) => ask("remove_scheduled_effect", { id }),
  };
  return Object.setPrototypeOf(ctx, Context.prototype);
}

const QUERY = ["limit", "offset", "order", "includeSilent", "maxDepth"];
const MESSAGE = ["role", "content", "silent", "metadata"];
const CHANGES = ["content", "metadata"];

/**
 * Lets `get` be awaited without being called.
 * @template T
 * @param {() => Promise<T>} get
 * @returns {(() => Promise<T>) & PromiseLike<T>}
 */
function awaitable(get) {
  /** @type {PromiseLike<T>} */
  // oxlint-disable-next-line no-thenable
  const thenable = { then: (onValue, onError) => get().then(onValue, onError) };
  return Object.assign(get, thenable);
}
