// The module `everthread`. The worker's `ctx` is checked against these declarations.

import type { Child, Data, Effect, FileInfo, Message, MessagePage, Role, Status, User } from "./records.js";

export type * from "./records.js";

/** A Buffer. Without `@types/node`, an editor knows it as a Uint8Array. */
export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer B } } ? B : Uint8Array;

export interface NewMessage {
  role: Exclude<Role, "tool">;
  content: string;
  /** Leaves it out of ordinary lists. The model still sees it. */
  silent?: boolean;
  metadata?: Data;
}

export interface MessageQuery {
  limit?: number;
  offset?: number;
  /** Oldest first by default. */
  order?: "asc" | "desc";
  includeSilent?: boolean;
  /** How far to go into inline subagents; 0 is the conversation itself. */
  maxDepth?: number;
}

/**
 * A call's view of its thread: the last argument of a tool, handler, endpoint or hook.
 * A method that fails rejects with a {@link ContextError}.
 */
export abstract class Context {
  readonly threadId: string;
  readonly agentId: string;
  /** The tool call, if this is one. Stays the same when an idempotent call runs again. */
  readonly callId: string | null;
  /** The thread's owner. */
  readonly user: User;
  /** Who approved this call, if it needed approval. */
  readonly approvedBy: string | null;
  /** The run's context, from the middleware and from AG-UI. */
  readonly context: Data;
  /** Aborts when the call is cancelled. Pass it on to `fetch`, timers and child processes. */
  readonly signal: AbortSignal;

  /** Reads an environment value. An unknown name is an error. */
  env(name: string): Promise<string>;
  /** Reads the app's own environment value, which a thread cannot replace. An unknown name is an error. */
  instanceEnv(name: string): Promise<string>;

  /** Reads a page of the history. */
  getMessages(query?: MessageQuery): Promise<MessagePage>;
  /** Reads one message, or null if there is none with this id. */
  getMessage(id: string): Promise<Message | null>;
  /** Adds a message to the history at once. This is how a handler replies. */
  injectMessage(message: NewMessage): Promise<Message>;
  /** Sends a message as a client would, for the other side to answer. Resolves to its id. */
  queueMessage(message: NewMessage): Promise<string>;
  /** Changes a message's content or metadata. */
  updateMessage(id: string, changes: { content?: string; metadata?: Data }): Promise<Message>;
  /** Deletes a message, and tells whether it existed. */
  deleteMessage(id: string): Promise<boolean>;

  /** Sends an event to the clients that are watching the thread now. */
  emit(event: string, data?: unknown): Promise<void>;
  /** Reads one of the thread's stored values, or null. */
  getValue<T = any>(key: string): Promise<T | null>;
  /** Stores JSON with the thread. Null deletes the key. */
  setValue(key: string, value: unknown): Promise<void>;
  /** Reads the thread's state, which its prompt and its clients see too. */
  getState<T = Data>(): Promise<T>;
  /** Replaces top-level keys of the state. Null deletes a key, and undefined leaves it as it is. */
  setState(patch: Data): Promise<void>;
  /** Reads one of the thread's files, or null if there is none. */
  readFile(path: string): Promise<Bytes | null>;
  /** Writes one of the thread's files. Text is stored as UTF-8. */
  writeFile(path: string, data: string | ArrayBufferView | ArrayBuffer, mimeType?: string): Promise<FileInfo>;
  /** Lists the thread's files, or those under `path`. */
  listFiles(path?: string): Promise<FileInfo[]>;
  /** Tells what the thread is doing. */
  status(): Promise<Status>;
  /** Ends the thread for good. It stays readable, and refuses new work. */
  terminate(): Promise<void>;
  /** Hands the conversation to people who have one of `roles`, until they give it back. */
  handOver(roles: string | string[], reason: string): Promise<void>;

  /** Starts a subagent in a child thread, and resolves to that thread's id. */
  spawn(subagent: string, message: string): Promise<string>;
  /** Lists the child threads, as `await ctx.children()` or `await ctx.children`. */
  readonly children: (() => Promise<Child[]>) & PromiseLike<Child[]>;
  /** A context for a child thread, or null if this thread has no such child. */
  getChildThread(reference: string): Promise<Context | null>;
  /** A context for the parent thread, or null if there is none. */
  getParentThread(): Promise<Context | null>;
  /** Queues a silent message to the parent thread. */
  notifyParent(text: string): Promise<void>;

  /** Has one of the agent's tools called later, even after a restart. Resolves to the effect's id. */
  scheduleEffect(tool: string, args?: Data, delayMs?: number): Promise<string>;
  /** Lists the effects that are still to come. */
  getScheduledEffects(): Promise<Effect[]>;
  /** Removes an effect, and tells whether it was still to come. */
  removeScheduledEffect(id: string): Promise<boolean>;
}

/** The agent's tools by name. Each resolves to the tool's value; a failure or denial rejects. */
export type Tools = Record<string, (args?: Data) => Promise<any>>;

/** A JSON Schema, or a zod schema. */
export type Schema = object;

/** What a zod schema's `parse` returns. A JSON Schema says nothing to the compiler. */
export type Parsed<S> = S extends { "~standard": { types?: { output: infer Output } | undefined } }
  ? Output
  : S extends { _output: infer Output }
    ? Output
    : any;

export interface AgentOptions {
  /** Paths of the thread's files, to attach to the task. */
  files?: string[];
}

export interface AskOptions {
  /** The roles that may answer. Without any, the thread's owner does. */
  by?: string | string[];
  /** In seconds. */
  expires?: number;
}

export interface StartOptions {
  /** A key that this thread has used before starts nothing, and gives the earlier run's id. */
  key?: string;
  /** Paths of the thread's files, to copy to the child thread and attach to an agent's message. */
  files?: string[];
}

export interface StepOptions {
  /** How many more times to try after a throw, with a growing pause before each. From 0 to 100. */
  retries?: number;
}

/**
 * A workflow's second argument. After a park, sleep or crash the workflow runs again from the top, and each call of a
 * method that has finished gives its recorded result.
 */
export abstract class WorkflowContext<T = Tools> extends Context {
  /** `await ctx.tools.refund({ id })`. Parks the workflow if the tool needs approval. */
  readonly tools: T;
  /** Gives an agent a task, and resolves to its answer, which fits `schema`. */
  agent<S extends Schema>(id: string, text: string, options: AgentOptions & { schema: S }): Promise<Parsed<S>>;
  /** Gives an agent a task, and resolves to its final text. */
  agent(id: string, text: string, options?: AgentOptions): Promise<string>;
  /** Parks until a person gives an answer that fits `schema`. Rejects if the question is cancelled or expires. */
  ask<S extends Schema>(question: string, options: AskOptions & { schema: S }): Promise<Parsed<S>>;
  /** Parks until a person answers with text. Rejects if the question is cancelled or expires. */
  ask(question: string, options?: AskOptions): Promise<string>;
  /** Starts a run of `route`, such as `/extract#workflow`, in a child thread, and resolves to the run's id. */
  start(route: string, input: unknown, options?: StartOptions): Promise<string>;
  /** Waits for a run that `start` began, and resolves to its output. Rejects if it did not complete. */
  result<Output = any>(runId: string): Promise<Output>;
  /** Runs `work` at least once, and records what it returns (as JSON) or throws for replays. */
  step<Value>(name: string, work: () => Value, options?: StepOptions): Promise<Awaited<Value>>;
  /** The time in microseconds since the Unix epoch. A replay gets the recorded one. */
  now(): Promise<number>;
  /** Waits without holding a worker, for days if need be. */
  sleep(seconds: number): Promise<void>;
  /** As `sleep`, until a Date, or a time in microseconds since the Unix epoch. */
  sleepUntil(time: Date | number): Promise<void>;
  /** True, except in a run that had gone past this place before the call was added to the code. */
  version(name: string): Promise<boolean>;
}

/** The text of one message that a model is about to be sent. */
export interface ModelMessage {
  role: Role;
  content: string;
}

export interface ModelRequest {
  system: string;
  messages: ModelMessage[];
  purpose: "reply" | "summary" | "title";
}

export interface ToolCall {
  id: string;
  name: string;
  args: Data;
  /** Set in `afterTool` if the tool failed. The result is then the text of its error. */
  failed?: true;
}

/** An event that comes again has the same `id`. */
export interface Event {
  id: string;
  /** Such as `run.completed`, `interrupt.raised`, `handover.requested` or `feedback.given`. */
  type: string;
  timestamp: string;
  data: Data;
}

/** What a hook returns, at once or later. Nothing changes nothing. */
type Verdict<T> = T | null | void | Promise<T | null | void>;

/** `messages` are as many as it was given, with the same roles. `reply` answers without the model. */
export type BeforeModel = (
  request: ModelRequest,
  ctx: Context,
) => Verdict<{ system?: string; messages?: ModelMessage[] } | { reply: string }>;

/** `ask` raises an interrupt that no allow rule answers, for the roles in `by` or else the thread's owner. */
export type BeforeTool = (
  call: ToolCall,
  ctx: Context,
) => Verdict<{ args: Data } | { deny: string } | { ask: string; by?: string | string[]; args?: Data }>;

/** The `result` that it returns is what is stored and shown. */
export type AfterTool = (call: ToolCall, result: any, ctx: Context) => Verdict<{ result: unknown }>;

/** Called at least once for each event, and again after a throw. */
export type OnEvent = (event: Event, ctx: Context) => unknown;

/** A `ctx` method failed. The message says why. */
export class ContextError extends Error {}

/** An object, or pairs such as a `Headers`. An array as a value repeats the header. */
export type ResponseHeaders = Record<string, string | number | string[]> | Iterable<readonly [string, string]>;

/** An endpoint's answer, where a 200 with JSON will not do. */
export class Response {
  /**
   * @param body A string is sent as text, bytes as they are, null as no body, and anything else as JSON.
   * @param status 200 by default.
   */
  constructor(body?: unknown, status?: number, headers?: ResponseHeaders | null);
  body: unknown;
  status: number;
  headers: ResponseHeaders;
}
