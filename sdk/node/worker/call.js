// One request, from its arrival to its one answer.

import { AsyncLocalStorage } from "node:async_hooks";

import { thrown } from "./errors.js";
import { plain } from "./results.js";

/** @type {AsyncLocalStorage<Call>} */
const running = new AsyncLocalStorage();

export class Call {
  cancellation = new AbortController();
  cancelled = false;
  #answered = false;
  #send;

  /** @param {(kind: string, body: unknown) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /** The call that started the timer or callback that is running now. */
  static current() {
    return running.getStore();
  }

  cancel() {
    this.cancelled = true;
    this.cancellation.abort();
  }

  /**
   * Answers with whatever `work` returns or throws.
   * @param {() => unknown} work
   */
  async run(work) {
    try {
      this.answer("result", plain(await running.run(this, work)));
    } catch (error) {
      this.answer("threw", thrown(error));
    }
  }

  /**
   * Fails the call for a throw in one of its callbacks, after which its promise may never settle.
   * @param {unknown} error
   * @returns {boolean} Whether the call was still running.
   */
  crash(error) {
    if (this.#answered) return false;
    this.answer("threw", thrown(error));
    this.cancel();
    return true;
  }

  /**
   * @param {string} kind
   * @param {unknown} body
   */
  answer(kind, body) {
    if (this.#answered) return;
    this.#send(kind, body);
    this.#answered = true;
  }
}
