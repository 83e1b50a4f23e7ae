// One request, from its arrival to its one answer.

import { Activity } from "./activity.js";
import { Asks } from "./asks.js";
import { thrown } from "./errors.js";
import { plain, ToolResult } from "./results.js";
import { running } from "./running.js";

export class Call {
  cancellation = new AbortController();
  cancelled = false;
  /** @type {Activity | undefined} Only a workflow has one. */
  activity;
  #answered = false;
  #asks;
  #send;
  #tell;
  #isWorkflow;

  /**
   * @param {object} options
   * @param {(kind: string, body: unknown) => void} options.answer
   * @param {(n: number, ask: unknown) => void} options.ask
   * @param {(tell: unknown) => void} options.tell
   * @param {(replies: number) => void} options.idle
   * @param {boolean} options.isWorkflow A workflow parks by being cancelled, which its code must not see.
   */
  constructor({ answer, ask, tell, idle, isWorkflow }) {
    this.#send = answer;
    this.#asks = new Asks(ask);
    this.#tell = tell;
    this.#isWorkflow = isWorkflow;
    if (isWorkflow) this.activity = new Activity(idle);
  }

  /** The call that started the timer or callback that is running now. */
  static current() {
    return running.getStore()?.call;
  }

  /**
   * @param {string} method
   * @param {object} args
   * @param {string} [thread]
   */
  ask(method, args, thread) {
    this.activity?.watch();
    const store = running.getStore();
    return this.#asks.ask({ method, args, thread, scope: store?.call === this ? store.scope : undefined });
  }

  /**
   * Like `ask`, without the copy that checks the arguments.
   * @param {string} method
   * @param {object} args Plain JSON data.
   */
  askPlain(method, args) {
    return this.#asks.ask({ method, args }, true);
  }

  /**
   * Reports something to the server, which does not reply.
   * @param {string} method
   * @param {object} args Plain JSON data.
   */
  tell(method, args) {
    if (!this.#answered) this.#tell({ method, args });
  }

  /** @param {Parameters<Asks["receive"]>[0]} reply */
  receive(reply) {
    const { activity } = this;
    if (!activity) return this.#asks.receive(reply);
    // A replay's replies come in a burst. With a turn for each, a race goes to the first and not to the call that
    // takes the fewest `await`s to hand its value on.
    setImmediate(() => {
      activity.noteReply();
      this.#asks.receive(reply);
    });
  }

  /**
   * Runs a workflow's step, whose asks carry `scope`.
   * @param {string} scope
   * @param {() => unknown} work
   */
  within(scope, work) {
    // Awaited inside, because `ctx.children` asks only then.
    return running.run({ call: this, scope }, async () => await work());
  }

  cancel() {
    this.cancelled = true;
    if (this.#isWorkflow) this.#asks.freeze(() => this.answer("result", null));
    else this.#asks.cancel();
    this.cancellation.abort();
  }

  /**
   * Answers with whatever `work` returns or throws.
   * @param {() => unknown} work
   */
  async run(work) {
    this.activity?.watch();
    try {
      const value = await running.run({ call: this }, work);
      const [kind, result] = value instanceof ToolResult ? await value.frame() : ["result", plain(value)];
      await this.#finishAsks();
      this.answer(kind, result);
    } catch (error) {
      await this.#finishAsks();
      this.answer("threw", thrown(error, this.#isWorkflow));
    }
  }

  /**
   * Fails the call for a throw in one of its callbacks, after which its promise may never settle.
   * @param {unknown} error
   * @returns {boolean} Whether the call was still running.
   */
  crash(error) {
    if (this.#answered) return false;
    this.answer("threw", thrown(error, this.#isWorkflow));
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

  async #finishAsks() {
    const finished = this.#asks.finish();
    // What a workflow leaves behind, such as the sleep that lost a race, is never answered.
    if (!this.#isWorkflow) await finished;
  }
}
