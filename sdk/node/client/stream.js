/** @import { Frame, QueryOf } from "./index.js" */

import { WebSocket } from "#websocket";

import { ApiError } from "./error.js";
import { threadPath } from "./http.js";

/** Milliseconds. */
const HEARTBEAT = 20_000;

/** One connection to a thread's WebSocket. Its frames wait until they are taken. It has one reader. */
export class Stream {
  #socket;
  #ending = new AbortController();
  /** @type {Frame[]} */
  #frames = [];
  #unansweredPings = 0;
  #hasNews = false;
  #wakeReader = () => {};

  /**
   * Resolves once the server has spoken, which it does first.
   * @param {import("./http.js").Http} http
   * @param {string} threadId
   * @param {QueryOf<"openStream">} query
   * @param {AbortSignal} signal Closes the connection.
   */
  static async open(http, threadId, query, signal) {
    const pathname = `${threadPath(threadId)}/stream`;
    // A WebSocket cannot send a header, so it signs in with a ticket.
    const { ticket } = await http.json("/api/auth/websocket-ticket", { method: "POST", body: { pathname }, signal });
    signal.throwIfAborted();
    const url = http.url(pathname, { ...query, ticket }).href.replace(/^http/, "ws");
    const stream = new Stream(url, http.parseJson, signal);
    await stream.#waitFor(() => stream.#hasNews);
    return stream;
  }

  /**
   * @param {string} url
   * @param {(text: string) => unknown} parseJson
   * @param {AbortSignal} signal
   */
  constructor(url, parseJson, signal) {
    const socket = (this.#socket = new WebSocket(url));
    let wasHeard = false;
    socket.addEventListener("message", ({ data }) => {
      if (data === "stream_pong") this.#unansweredPings--;
      else this.#frames.push(/** @type {Frame} */ (parseJson(String(data))));
      wasHeard = this.#hasNews = true;
      this.#wakeReader();
    });
    socket.addEventListener("error", () => this.close("failed. A proxy before the server must let WebSockets through"));
    socket.addEventListener("close", ({ code, reason }) => this.close(`was closed (${reason || code})`));
    // A connection that died while the machine slept never says so.
    const heartbeat = setInterval(() => {
      if (!wasHeard) return this.close("fell silent");
      wasHeard = false;
      this.ping();
    }, HEARTBEAT);
    const leave = () => this.close();
    signal.addEventListener("abort", leave);
    this.closed.addEventListener("abort", () => {
      signal.removeEventListener("abort", leave);
      clearInterval(heartbeat);
      socket.close();
      this.#wakeReader();
    });
  }

  /** Aborts when the connection ends, with an `ApiError` that says why. */
  get closed() {
    return this.#ending.signal;
  }

  close(how = "was closed") {
    this.#ending.abort(new ApiError(0, "stream_closed", `The thread's stream ${how}.`));
  }

  /** Has the server answer, which ends a wait in `next`. */
  ping() {
    if (this.closed.aborted) return;
    this.#unansweredPings++;
    this.#socket.send("stream_ping");
  }

  /** Takes the frames so far, as soon as the server has sent anything. There may be none. */
  async next() {
    await this.#waitFor(() => this.#hasNews);
    this.#hasNews = false;
    return this.#frames.splice(0);
  }

  /** Takes the frames of all that has happened so far: the server answers a ping only after it has sent those. */
  async flush() {
    this.ping();
    await this.#waitFor(() => this.#unansweredPings === 0);
    return this.next();
  }

  /** @param {() => boolean} condition */
  async #waitFor(condition) {
    for (;;) {
      this.closed.throwIfAborted();
      if (condition()) return;
      await new Promise((wake) => (this.#wakeReader = () => wake(undefined)));
    }
  }
}
