// Names for what the server sends and takes. The shapes come from its OpenAPI document.

import type { components, operations } from "./openapi.js";

type Schemas = components["schemas"];

/** The query parameters of an operation. */
export type QueryOf<Id extends keyof operations> = NonNullable<operations[Id]["parameters"]["query"]>;

export type Me = Schemas["Me"];
export type Agent = Schemas["AgentListEntry"];
export type Usage = Schemas["Usage"];

export type NewThread = Schemas["CreateThread"];
export type ThreadChange = Schemas["UpdateThread"];
export type Thread = Schemas["ThreadFacts"];
export type ThreadDetail = Schemas["ThreadRead"];
export type ListedThread = Schemas["ThreadListEntry"];
export type ThreadPage = Schemas["ThreadList"];
export type Status = Schemas["ThreadStatus"];
export type Frame = Schemas["Frame"];

export type Message = Schemas["Message"];
export type MessagePage = Schemas["MessagesPage"];
export type Attachment = Schemas["AttachmentRef"];
export type Upload = Schemas["Attachment"];
export type Todo = Schemas["Todo"];
export type Rating = Schemas["Rating"];

export interface LiveMessage extends Message {
  /** The model is still writing it, so the server has not stored it. */
  writing?: boolean;
}

/** An item of a message's `tool_calls`, which is JSON text. */
export interface ToolCall {
  id: string;
  function: { name: string; arguments: string };
}

export interface Outgoing {
  content?: string;
  attachments?: (File | Upload)[];
  /** By default `user`, which starts a run. */
  role?: Schemas["SendMessage"]["role"];
  /** Sending again under the same key stores nothing twice. */
  key?: string;
}

export type NewRun = Schemas["NewRun"];
export type Run = Schemas["Run"];
export type RunPage = Schemas["RunsPage"];

/** What a person is asked. Its `kind` decides the shape of its `detail`. */
export type Prompt = Schemas["Interrupt"];
export type Question = Extract<Prompt, { kind: "question" }>;
/** A call that needs consent. */
export type Approval = Exclude<Prompt, Question>;
/** A prompt that waits for its answer. */
export type Interrupt<Value extends Prompt = Prompt> = Omit<Schemas["ListedInterrupt"], "value"> & { value: Value };
export type InboxInterrupt = Interrupt & { threadId: string; agent_id: string; user_id: string };
export type InboxPage = { interrupts: InboxInterrupt[]; hasMore: boolean };
export type Decision = Schemas["Decision"];

export type Choice = Exclude<Decision["decision"], "answered">;
export type ApprovalAnswer = { payload: Choice } & Pick<Schemas["AnswerShape"], "reason" | "args">;
export type QuestionAnswer = { payload: unknown } | { status: "cancelled" };
/** By interrupt id: questions, or all of a thread's approvals that are the caller's to give, or both. */
export type Answers = Record<string, ApprovalAnswer | QuestionAnswer>;
