// The client and the live thread, as their users see them.

import type { ApiError } from "./index.js";
import type {
  Agent,
  Answers,
  Frame,
  InboxPage,
  Interrupt,
  LiveMessage,
  Me,
  Message,
  MessagePage,
  NewRun,
  NewThread,
  Outgoing,
  QueryOf,
  Rating,
  Run,
  RunPage,
  Status,
  Thread,
  ThreadChange,
  ThreadDetail,
  ThreadPage,
} from "./records.js";

export interface ClientOptions {
  /** The server's address, with any path prefix. In a browser it may be relative to the page. */
  url: string;
  /** The bearer token. A function is asked before each request. Without one, the session cookie is the credential. */
  token?: string | (() => string | Promise<string>);
  /** Sent with each request, for a policy to read. */
  headers?: Record<string, string>;
  /** Reads responses and frames in place of `JSON.parse`, for example to keep the digits of huge integers. */
  parseJson?: (text: string) => unknown;
}

export interface Abortable {
  signal?: AbortSignal;
}

export interface SendOptions extends Abortable {
  /** In a browser, is told how much of the body has been sent, from 0 to 1. */
  onProgress?: (share: number) => void;
}

export interface RequestOptions extends SendOptions {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Those that are undefined are left out. */
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Client {
  me(): Promise<Me>;
  /** The agents for which the caller may create a thread. */
  agents(): Promise<Agent[]>;
  threads: {
    /** Gives the new thread's id. */
    create(thread: NewThread): Promise<string>;
    list(query?: QueryOf<"listThreads">): Promise<ThreadPage>;
    get(id: string): Promise<ThreadDetail>;
    update(id: string, change: ThreadChange): Promise<Thread>;
    delete(id: string): Promise<void>;
    /** Reads a page, oldest first. `offset` counts back from the newest. */
    messages(id: string, query?: QueryOf<"listMessages">): Promise<MessagePage>;
    /** Gives the message's id, once it is on disk. */
    send(id: string, message: string | Outgoing, options?: SendOptions): Promise<string>;
    /** Gives the id of a copy, which ends with that message's turn or else has all of the history. */
    fork(id: string, messageId?: string): Promise<string>;
    state(id: string): Promise<Record<string, unknown>>;
    /** Replaces those keys of the state, of which null deletes one, and gives all of it. */
    setState(id: string, patch: Record<string, unknown>): Promise<Record<string, unknown>>;
    /** Ends a hand-over. */
    giveBack(id: string): Promise<void>;
    /** Aborts the run in flight, and resolves once it has settled. */
    stop(id: string): Promise<void>;
    /** Nothing is read until something subscribes or waits. */
    watch(id: string, options?: WatchOptions): LiveThread;
  };
  messages: {
    /** Deletes all that follows the user's message of this turn, and answers that anew. */
    regenerate(threadId: string, id: string): Promise<Run>;
    /** The same, with this text in the place of a user's message. */
    edit(threadId: string, id: string, content: string): Promise<Run>;
    rate(threadId: string, id: string, rating: Rating): Promise<Message>;
    delete(threadId: string, id: string): Promise<void>;
  };
  interrupts: {
    list(threadId: string): Promise<Interrupt[]>;
    /** Every interrupt that the caller may answer, on any thread. */
    inbox(query?: QueryOf<"listInterrupts">): Promise<InboxPage>;
    answer(threadId: string, answers: Answers): Promise<void>;
  };
  runs: {
    /** A repeat under the same `key` gives the first run. */
    create(run: NewRun, options?: { key?: string }): Promise<Run>;
    list(query?: QueryOf<"listRuns">): Promise<RunPage>;
    get(id: string): Promise<Run>;
    /** Gives the run once it is over or waits for an answer. It keeps asking through outages. */
    wait(id: string, options?: Abortable): Promise<Run>;
    cancel(id: string): Promise<Run>;
    retry(id: string): Promise<Run>;
  };
  files: {
    read(threadId: string, path: string, options?: Abortable): Promise<Blob>;
    /** The address has no credential in it, so a link to it needs the session cookie. */
    url(threadId: string, path: string): string;
  };
  /** Calls any of the server's JSON routes. The exported `operations` has the types of those beneath `/api`. */
  request<T = void>(path: string, options?: RequestOptions): Promise<T>;
}

export interface WatchOptions {
  /** How many levels of subagents' messages to include. By default none. */
  depth?: number;
  includeSilent?: boolean;
  /** Whether `reasoning_content` grows as the model reasons. Otherwise it comes with the stored reply. */
  reasoning?: boolean;
  /** Gets each frame, such as an event from `ctx.emit`. Those from an outage are lost, and a reply so far comes again. */
  onFrame?: (frame: Frame) => void;
}

/** A thread at one moment. It is never changed, and a message that stays the same keeps its identity. */
export interface Snapshot {
  /** False until the thread has first been read. */
  loaded: boolean;
  /** The newest 100 or more, oldest first, and queued ones last. */
  messages: LiveMessage[];
  hasOlder: boolean;
  status?: Status;
  /** The approvals and questions that wait for an answer. */
  interrupts: Interrupt[];
  /** Why the thread is out of reach, while the client reconnects. */
  outage?: ApiError;
  /** Why the thread cannot be followed. The client has stopped trying. */
  refusal?: ApiError;
}

/** A thread that is kept current across lost connections. It is connected while anything subscribes or waits. */
export interface LiveThread {
  snapshot(): Snapshot;
  /** Calls `listener` with each new snapshot, until the function that this returns is called. */
  subscribe(listener: (snapshot: Snapshot) => void): () => void;
  /**
   * Gives the first snapshot that passes `test`, among those that show all that happened before this call.
   * It rejects with a refusal, and waits through an outage. If `signal` aborts during one, it rejects with that outage.
   */
  until(test: (snapshot: Snapshot) => unknown, options?: Abortable): Promise<Snapshot>;
  /** Like `until`, for the moment when no run is in flight: it has ended, or is parked on interrupts. */
  settled(options?: Abortable): Promise<Snapshot>;
  /** Adds a page of earlier messages. */
  loadOlder(): Promise<void>;
}
