// The types that Everthread hands to your code. A worker provides this module, so it needs no install.

/**
 * The thread's owner.
 * @typedef {object} User
 * @property {string} id
 * @property {string[]} roles
 * @property {boolean} admin
 */

/**
 * Whom a call is for, as the server sends it.
 * @typedef {object} Identity
 * @property {string} thread_id
 * @property {string} agent_id
 * @property {string} call_id
 * @property {User} user
 * @property {string | null} approved_by
 * @property {Record<string, unknown>} context
 */

/** What a call knows about its thread: a tool's second argument. */
export class Context {
  /** @type {{ readonly signal: AbortSignal }} */
  #cancellation;

  /**
   * @param {Identity} identity
   * @param {{ readonly signal: AbortSignal }} cancellation
   */
  constructor(identity, cancellation) {
    this.threadId = identity.thread_id;
    this.agentId = identity.agent_id;
    /** Stays the same when an idempotent call runs again. */
    this.callId = identity.call_id;
    this.user = identity.user;
    /** Who approved this call, if it needed approval. */
    this.approvedBy = identity.approved_by;
    this.context = identity.context;
    this.#cancellation = cancellation;
  }

  /** Aborts when the call is cancelled. Pass it on to `fetch`, timers and child processes. */
  get signal() {
    return this.#cancellation.signal;
  }
}
