import { ApiError, request } from "../api/client";
import { followThread } from "../api/stream";
import { readMessages, threadPath } from "../api/threads";
import type { Frame, Message, Status } from "../api/types";
import { noticeSignOut } from "../session/session";
import { type HeldMessage, History } from "./history";

const PAGE = 100;
const LARGEST_PAGE = 1000;
/** Frames come far faster than anyone reads, so they are shown in batches. All in milliseconds. */
const BATCH = 30;
const FIRST_RETRY = 250;
const SLOWEST_RETRY = 3000;

const REVISING_EVENTS = new Set(["interrupt", "interrupt_answered", "title_changed"]);

export interface Snapshot {
  loaded: boolean;
  messages: HeldMessage[];
  status?: Status;
  /** Goes up when the thread's title or prompts may have changed, which they can do while its status stays. */
  revision: number;
  hasOlder: boolean;
  reconnecting: boolean;
  /** Why the thread cannot be followed any more. */
  refusal?: ApiError;
}

/** A thread's messages and status, kept current across lost connections. A store for `useSyncExternalStore`. */
export class LiveThread {
  readonly #id: string;
  #history = new History();
  #shown: Snapshot = { loaded: false, messages: [], revision: 0, hasOlder: false, reconnecting: false };
  #next = this.#shown;
  #notify = () => {};
  #isDue = false;

  constructor(id: string) {
    this.#id = id;
  }

  snapshot = (): Snapshot => this.#shown;

  subscribe = (notify: () => void): (() => void) => {
    const subscription = new AbortController();
    this.#notify = notify;
    void this.#stayConnected(subscription.signal);
    return () => subscription.abort();
  };

  loadOlder = async (): Promise<void> => {
    const history = this.#history;
    const { messages, hasMore } = await this.#read(PAGE, history.storedCount);
    history.addPage(messages);
    if (history === this.#history) this.#publish({ hasOlder: hasMore });
  };

  async #stayConnected(signal: AbortSignal): Promise<void> {
    let pause = FIRST_RETRY;
    while (!signal.aborted) {
      try {
        await this.#connect(signal, () => (pause = FIRST_RETRY));
        // A browser does not tell why a socket was refused, so an ordinary read finds out.
        if (!signal.aborted) await request(threadPath(this.#id));
      } catch (error) {
        noticeSignOut(error);
        if (error instanceof ApiError && !error.isPassing) return this.#publish({ refusal: error });
      }
      if (signal.aborted) return;
      this.#publish({ reconnecting: true });
      await new Promise((resume) => setTimeout(resume, pause));
      pause = Math.min(pause * 2, SLOWEST_RETRY);
    }
  }

  /** The stream has no history. So it is opened first, and its frames wait until the messages have been read. */
  async #connect(subscription: AbortSignal, onCurrent: () => void): Promise<void> {
    const connection = new AbortController();
    const signal = AbortSignal.any([subscription, connection.signal]);
    let waiting: Frame[] | undefined = [];

    const catchUp = async () => {
      const { messages, hasMore } = await this.#read(Math.max(PAGE, this.#history.storedCount), 0);
      if (signal.aborted) return;
      this.#history = new History();
      this.#history.addPage(messages);
      this.#publish({ loaded: true, hasOlder: hasMore, reconnecting: false });
      waiting?.forEach((frame) => this.#apply(frame));
      waiting = undefined;
      onCurrent();
    };
    await followThread(this.#id, signal, {
      onOpen: () => catchUp().catch(() => connection.abort()),
      onFrame: (frame) => (waiting ? waiting.push(frame) : this.#apply(frame)),
    });
    connection.abort();
  }

  /** Reads at least `count` messages, and on until one can be shown: results and subagents hang from their call. */
  async #read(count: number, offset: number): Promise<{ messages: Message[]; hasMore: boolean }> {
    let messages: Message[] = [];
    for (;;) {
      const limit = Math.min(Math.max(count - messages.length, PAGE), LARGEST_PAGE);
      const page = await readMessages(this.#id, limit, offset + messages.length);
      messages = [...page.messages, ...messages];
      const isEnough = messages.length >= count && messages.some(({ depth, role }) => depth === 0 && role !== "tool");
      if (isEnough || !page.hasMore) return { messages, hasMore: page.hasMore };
    }
  }

  #apply(frame: Frame): void {
    this.#history.apply(frame);
    const revises =
      frame.type === "message_deleted" || (frame.type === "event" && REVISING_EVENTS.has(frame.eventType));
    const revision = this.#next.revision + Number(revises);
    this.#publish(frame.type === "thread_status" ? { status: frame.status } : { revision });
  }

  #publish(change: Partial<Snapshot>): void {
    this.#next = { ...this.#next, ...change };
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      this.#shown = { ...this.#next, messages: this.#history.list() };
      this.#notify();
    }, BATCH);
  }
}
