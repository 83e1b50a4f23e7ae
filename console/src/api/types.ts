// What the Thread Client API sends and takes: see docs/thread-client-api.md.

export type Seconds = number;
export type Micros = number;
export type JsonObject = Record<string, unknown>;

export interface Me {
  id: string;
  roles: string[];
  admin: boolean;
}

export interface Agent {
  id: string;
  title: string;
  description?: string | null;
  primary?: boolean;
  /** No model is connected. */
  scripted?: boolean;
}

export interface Problem {
  severity: "error" | "warning";
  file: string;
  line: number | null;
  column: number | null;
  message: string;
  help: string | null;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
}

export interface Status {
  state: "idle" | "running" | "failed";
  since: Micros;
  reason: string | null;
  error?: string;
}

export interface Thread {
  id: string;
  agent_id: string;
  user_id: string;
  title: string | null;
  tags: string[];
  parent: string | null;
  terminated: Micros | null;
  created_at: Seconds;
}

export interface ThreadDetail {
  thread: Thread;
  agent: Agent | null;
  status: Status;
  usage: Usage;
}

export interface ListedThread extends Thread {
  last_activity_at: Seconds;
  first_message_preview: string | null;
  last_message_preview: string | null;
  status: Status["state"];
  pending_interrupts: number;
  agent: Agent;
}

export interface ThreadPage {
  threads: ListedThread[];
  total: number;
  hasMore: boolean;
}

export interface Attachment {
  id: string;
  path: string;
  name: string;
  mimeType: string;
  size: number;
}

export interface Upload {
  name: string;
  mimeType: string;
  /** Base64. */
  data: string;
}

export interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface Step {
  status: "completed" | "failed" | "unknown" | "cancelled" | "denied";
  icon?: string;
  label?: string;
  todos?: Todo[];
}

export type Choice = "once" | "always" | "deny";

export interface Decision {
  interruptId: string;
  decision: Choice | "answered";
  by: string | null;
  at: Micros;
  reason?: string;
  args?: JsonObject;
}

export interface ToolCall {
  id: string;
  function: { name: string; arguments: string };
}

export interface Message {
  id: string;
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  status: "pending" | "completed" | "failed";
  created_at: Micros;
  attachments: Attachment[] | null;
  reasoning_content: string | null;
  /** JSON text, which `callsOf` reads. */
  tool_calls: string | null;
  tool_call_id: string | null;
  name: string | null;
  silent: boolean;
  depth: number;
  /** The subagent's name, below depth 0. */
  prompt: string | null;
  parent_id: string | null;
  parent_call_id?: string;
  /** The child thread that this message reports on. */
  subagent_id: string | null;
  subagent_name: string | null;
  started_at?: Micros;
  model?: string;
  usage?: Usage;
  finish_reason?: "stop" | "length" | "content_filter" | "cancelled" | "error";
  step?: Step;
  decisions?: Decision[];
}

export interface MessagePage {
  messages: Message[];
  total: number;
  hasMore: boolean;
}

type About<Kind, Detail> = { kind: Kind; detail: Detail & { suggestedPattern: string } };

interface Asked {
  toolCallId: string;
  message?: string;
  by?: string[];
  expiresAt?: string;
}

export interface Question extends Asked {
  kind: "question";
  /** Without a schema, the answer is text. `value` is what a graph has given to `interrupt`. */
  detail: { question: string; schema?: JsonObject; value?: unknown };
}

/** A call that needs consent. */
export type Approval = Asked & { allowAlways?: false } & (
    | About<"tool", { toolName: string; argsPreview: string }>
    | About<"subagent", { subagentName: string; inputPreview: string }>
    | About<"command", { command: string }>
    | About<"path", { operation: string; path: string }>
    | About<"memory", { namespace: string; oldContent: string; newContent: string }>
  );

export type Prompt = Approval | Question;

export interface Interrupt<Value extends Prompt = Prompt> {
  interruptId: string;
  value: Value;
  args?: JsonObject;
}

export interface InboxInterrupt extends Interrupt {
  threadId: string;
  agent_id: string;
  user_id: string;
}

export interface Answer {
  payload: Choice;
  reason?: string;
  args?: JsonObject;
}

export type QuestionAnswer = { payload: unknown } | { status: "cancelled" };

export type Frame =
  | { type: "thread_status"; status: Status }
  | { type: "message_data"; data: Message }
  | { type: "message_deleted"; message_id: string }
  | { type: "message_chunk" | "reasoning_chunk"; message_id: string; chunk: string }
  | { type: "event"; eventType: string; data: unknown };
