import type { Client, ClientOptions } from "./interfaces.js";
import type { LiveMessage, Message, ToolCall, Upload } from "./records.js";

export type * from "./interfaces.js";
export type { components, operations, paths } from "./openapi.js";
export type * from "./records.js";

export function createClient(options: ClientOptions): Client;

/** A refusal in the server's words, or a failure to get its answer. */
export class ApiError extends Error {
  constructor(status: number, code: string, message: string, options?: { cause?: unknown });
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;
  /** The server's code, or one of the client's own, such as `unreachable`. */
  readonly code: string;
  /** Whether asking again might give another answer. */
  readonly isPassing: boolean;
}

/** The tool calls that a message makes. */
export function callsOf(message: Message): ToolCall[];

/** Whether a message was sent during a run, and has not yet joined the history. */
export function isQueued(message: LiveMessage): boolean;

/** Reads a file as an attachment. */
export function readUpload(file: File): Promise<Upload>;
