/** @import { Abortable, Frame, Snapshot, WatchOptions } from "./index.js" */

import { ApiError } from "./error.js";
import { History } from "./history.js";
import { threadPath } from "./http.js";
import { readMessages } from "./pages.js";
import { backOff, pause } from "./pause.js";
import { Stream } from "./stream.js";

/** Frames come far faster than anyone reads, so snapshots are at least this many milliseconds apart. */
const BATCH = 30;

/** The `LiveThread` of interfaces.d.ts. Its methods are bound, so that they can be handed to React. */
export class LiveThread {
  #http;
  #id;
  #options;
  #history = new History();
  /** @type {Snapshot} */
  #snapshot = { loaded: false, messages: [], hasOlder: false, interrupts: [] };
  /** @type {Set<(snapshot: Snapshot) => void>} */
  #listeners = new Set();
  /** @type {AbortController | undefined} Set while the thread is followed. */
  #following;
  /** @type {Stream | undefined} */
  #stream;
  /** How many calls of `until` there have been, and how many of them the snapshot has caught up with. */
  #asked = 0;
  #caughtUp = 0;

  /**
   * @param {import("./http.js").Http} http
   * @param {string} id
   * @param {WatchOptions} options
   */
  constructor(http, id, options) {
    this.#http = http;
    this.#id = id;
    this.#options = options;
  }

  snapshot = () => this.#snapshot;

  /** @param {(snapshot: Snapshot) => void} listener */
  subscribe = (listener) => {
    // A function of its own, so that one listener can subscribe twice.
    /** @param {Snapshot} snapshot */
    const notify = (snapshot) => listener(snapshot);
    this.#listeners.add(notify);
    if (!this.#following) void this.#stayConnected((this.#following = new AbortController()).signal);
    return () => {
      if (this.#listeners.delete(notify) && this.#listeners.size === 0) this.#stopFollowing();
    };
  };

  /**
   * @param {(snapshot: Snapshot) => unknown} test
   * @param {Abortable} [options]
   * @returns {Promise<Snapshot>}
   */
  until = (test, { signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const turn = ++this.#asked;
      /** @type {<T>(settle: (outcome: T) => void, outcome: T) => void} */
      const end = (settle, outcome) => {
        unsubscribe();
        signal?.removeEventListener("abort", giveUp);
        settle(outcome);
      };
      const giveUp = () => end(reject, this.#snapshot.outage ?? signal?.reason);
      const unsubscribe = this.subscribe((snapshot) => {
        try {
          if (snapshot.refusal) end(reject, snapshot.refusal);
          else if (this.#caughtUp >= turn && test(snapshot)) end(resolve, snapshot);
        } catch (error) {
          end(reject, error);
        }
      });
      signal?.addEventListener("abort", giveUp);
      this.#stream?.ping();
    });

  /** @param {Abortable} [options] */
  settled = (options) => this.until(({ status }) => status?.state !== "running", options);

  loadOlder = async () => {
    const history = this.#history;
    const { messages, hasOlder } = await readMessages(this.#http, this.#id, {
      ...this.#filter,
      offset: history.storedCount,
    });
    history.addPage(messages);
    if (history === this.#history) this.#publish({ messages: history.list(), hasOlder });
  };

  get #filter() {
    const { depth, includeSilent } = this.#options;
    return { depth, includeSilent };
  }

  #stopFollowing() {
    this.#following?.abort();
    this.#following = undefined;
  }

  /** @param {AbortSignal} signal */
  async #stayConnected(signal) {
    for (let failures = 0; !signal.aborted; failures++) {
      const error = await this.#follow(signal).catch((ended) => this.#explain(ended, signal));
      if (signal.aborted) return;
      if (!error.isPassing) {
        this.#stopFollowing();
        return this.#publish({ outage: undefined, refusal: error });
      }
      if (!this.#snapshot.outage) failures = 0;
      this.#publish({ outage: error, refusal: undefined });
      await backOff(failures, signal);
    }
  }

  /**
   * A socket does not tell why it was refused, so an ordinary read finds out.
   * @param {unknown} error
   * @param {AbortSignal} signal
   * @returns {Promise<ApiError>}
   */
  async #explain(error, signal) {
    if (!(error instanceof ApiError)) return new ApiError(0, "unexpected_response", `${error}`, { cause: error });
    if (error.code !== "stream_closed") return error;
    return this.#http.json(threadPath(this.#id), { signal }).then(
      () => error,
      (reason) => reason,
    );
  }

  /**
   * Follows one connection, and rejects when it ends. The stream has no history, so it is opened first, and its frames
   * wait until the messages have been read.
   * @param {AbortSignal} following
   * @returns {Promise<never>}
   */
  async #follow(following) {
    const query = { ...this.#filter, catchUp: true, reasoning: this.#options.reasoning ? "1" : undefined };
    const stream = (this.#stream = await Stream.open(this.#http, this.#id, query, following));
    try {
      const read = { ...this.#filter, count: this.#history.storedCount, signal: stream.closed };
      const { messages, hasOlder } = await readMessages(this.#http, this.#id, read);
      const history = new History();
      history.addPage(messages);
      await this.#advance(stream, history, { loaded: true, hasOlder, outage: undefined, refusal: undefined });
      for (;;) {
        await pause(BATCH, stream.closed);
        await this.#advance(stream, history);
      }
    } finally {
      stream.close();
    }
  }

  /**
   * Publishes the next batch of frames, together with the interrupts that go with it.
   * @param {Stream} stream
   * @param {History} history
   * @param {Partial<Snapshot>} [opening] Given for a connection's first batch.
   */
  async #advance(stream, history, opening) {
    const asked = this.#asked;
    const mustCatchUp = opening !== undefined || asked > this.#caughtUp;
    const frames = await (mustCatchUp ? stream.flush() : stream.next());
    if (!mustCatchUp && frames.length === 0) return;
    // An end may be followed at once by a new start, as when a run has lost its server. Then it is never shown.
    if (!mustCatchUp && frames.some(endsRun)) frames.push(...(await stream.flush()));

    let { status, interrupts } = this.#snapshot;
    if (mustCatchUp || frames.some((frame) => mayChangeInterrupts(frame, interrupts.length > 0))) {
      ({ interrupts } = await this.#http.json(`${threadPath(this.#id)}/interrupts`, { signal: stream.closed }));
    }
    stream.closed.throwIfAborted();
    for (const frame of frames) {
      history.apply(frame);
      if (frame.type === "thread_status") status = frame.status;
      queueMicrotask(() => this.#options.onFrame?.(frame));
    }
    this.#history = history;
    this.#caughtUp = asked;
    this.#publish({ ...opening, messages: history.list(), status, interrupts });
  }

  /** @param {Partial<Snapshot>} change */
  #publish(change) {
    const snapshot = (this.#snapshot = { ...this.#snapshot, ...change });
    // Each in a task of its own, so that one that throws disturbs neither the others nor the connection.
    for (const listener of this.#listeners) queueMicrotask(() => this.#listeners.has(listener) && listener(snapshot));
  }
}

/** @param {Frame} frame */
const endsRun = (frame) => frame.type === "thread_status" && frame.status.state !== "running";

/**
 * @param {Frame} frame
 * @param {boolean} hasSome Whether any are pending. They can go without an event of their own.
 */
function mayChangeInterrupts(frame, hasSome) {
  if (frame.type === "event") return frame.eventType === "interrupt" || frame.eventType === "interrupt_answered";
  if (frame.type === "thread_status") return hasSome || frame.status.reason === "awaiting_human";
  return hasSome && frame.type === "message_deleted";
}
