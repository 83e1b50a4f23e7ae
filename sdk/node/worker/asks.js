// What one call asks of the server, and the replies that it waits for.

import { setImmediate as nextTurn } from "node:timers/promises";

import { ContextError } from "../index.js";
import { summary } from "./errors.js";
import { plain } from "./results.js";

/** @typedef {{ method: string, args: object, thread?: string, scope?: string }} Ask */
/** @typedef {{ value?: any, error?: string }} Reply */

export class Asks {
  // The number 0 marks a tell.
  #count = 1;
  /** @type {Map<number, (reply: Reply) => void>} */
  #waiting = new Map();
  /** @type {((method: string) => Promise<Reply>) | undefined} Replies in the server's place, once it no longer does. */
  #standIn;
  /** @type {(() => void) | undefined} */
  #onIdle;
  #send;

  /** @param {(n: number, ask: Ask) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /**
   * Sends at once, so that asks leave in order whether or not they are awaited.
   * @param {Ask} ask
   * @param {boolean} isPlain Whether its arguments are known to be plain JSON data.
   * @returns {Promise<any>}
   */
  async ask(ask, isPlain = false) {
    const { value, error } = await (this.#standIn?.(ask.method) ?? this.#post(ask, isPlain));
    // Made here, after the wait, the error has the awaiting code in its stack.
    if (error !== undefined) throw new ContextError(error);
    return value ?? null;
  }

  /** @param {Reply & { n: number }} reply */
  receive(reply) {
    this.#waiting.get(reply.n)?.(reply);
    this.#waiting.delete(reply.n);
    if (this.#waiting.size === 0) this.#onIdle?.();
  }

  /** Refuses new asks and waits for the others, so that the failure of one that nobody awaits reaches the log. */
  async finish() {
    this.#standIn ??= refusal("the call has ended");
    if (this.#waiting.size > 0) await new Promise((resolve) => (this.#onIdle = () => resolve(undefined)));
  }

  /** Fails every ask, waiting or to come. */
  cancel() {
    const error = "the call was cancelled";
    this.#standIn = refusal(error);
    for (const n of this.#waiting.keys()) this.receive({ n, error });
  }

  /**
   * Leaves every ask unsettled, waiting or to come: the only way to stop code that no `catch` can see.
   * @param {() => void} onStopped Called when the code has come to such an ask.
   */
  freeze(onStopped) {
    this.#standIn = () => new Promise(() => onStopped());
    if (this.#waiting.size > 0) onStopped();
    this.#waiting.clear();
  }

  /**
   * @param {Ask} ask
   * @param {boolean} isPlain
   * @returns {Reply | Promise<Reply>}
   */
  #post(ask, isPlain) {
    const n = this.#count++;
    try {
      this.#send(n, isPlain ? ask : { ...ask, args: Object(plain(ask.args, "args")) });
    } catch (error) {
      return { error: `${ask.method}: ${summary(error)}` };
    }
    return new Promise((resolve) => this.#waiting.set(n, resolve));
  }
}

/**
 * Refuses on the next turn of the event loop, which a loop that retries for ever would otherwise starve.
 * @param {string} reason
 */
function refusal(reason) {
  return (/** @type {string} */ method) => nextTurn({ error: `${method}: ${reason}` });
}
