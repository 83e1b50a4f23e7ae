// The plain data that the server sends. Times are microseconds since the Unix epoch.

/** A JSON object whose shape is the app's own. */
export type Data = Record<string, any>;

export type Role = "system" | "user" | "assistant" | "tool";

export interface User {
  id: string;
  /** Absent for a user who has none. */
  tenant?: string;
  roles: string[];
  admin: boolean;
  /** Only in the policy: a token's claims, or those that `authenticate` returned. */
  claims?: Data;
}

/** A message, as the Thread Client API shows it. */
export interface Message {
  id: string;
  role: Role;
  content: string | null;
  /** The tool, on a tool's result. */
  name: string | null;
  /** JSON text of an array of `{id, type, function: {name, arguments}}`. */
  tool_calls: string | null;
  tool_call_id: string | null;
  tool_status: "success" | "error" | null;
  status: "pending" | "completed" | "failed";
  attachments: Attachment[] | null;
  reasoning_content: string | null;
  reasoning_details: string | null;
  /** The inline subagent that the message belongs to. */
  prompt: string | null;
  /** Microseconds since the Unix epoch. */
  created_at: number;
  parent_id: string | null;
  /** 0 in the conversation itself, and one more inside each inline subagent. */
  depth: number;
  /** Left out of ordinary lists, though the model sees it. */
  silent: boolean;
  /** The child thread that sent the message. */
  subagent_id: string | null;
  subagent_relationship: string | null;
  subagent_name: string | null;
  subagent_title: string | null;
  subagent_description: string | null;
  subagent_status: string | null;
  subagent_thread_name: string | null;
  subagent_spawn_group_id: string | null;
  subagent_blocking: boolean | null;
  metadata: Data;
  /** The id of the user who sent it. */
  author?: string | null;
  feedback?: Feedback | null;
  /** Why a model's reply ended. */
  finish_reason?: "stop" | "length" | "content_filter" | "cancelled" | "error" | null;
  [addition: string]: unknown;
}

/** How a user rated a message. */
export interface Feedback {
  score: 1 | -1;
  comment?: string;
}

export interface MessagePage {
  messages: Message[];
  total: number;
  hasMore: boolean;
}

/** One of the thread's files. */
export interface FileInfo {
  path: string;
  name: string;
  mimeType: string;
  /** In bytes. */
  size: number;
}

export interface Attachment extends FileInfo {
  id: string;
  type: "file";
  width?: number;
  height?: number;
}

export interface Status {
  state: string;
  /** Microseconds since the Unix epoch. */
  since: number;
  reason: string | null;
}

export interface Child {
  /** The child's thread id. */
  reference: string;
  relationship: string;
  name: string;
  title: string | null;
  description: string | null;
  status: string;
  /** Microseconds since the Unix epoch. */
  createdAt: number;
}

/** A tool call that is scheduled for later. */
export interface Effect {
  id: string;
  /** The tool. */
  name: string;
  args: Data;
  /** When it is due, in microseconds since the Unix epoch. */
  scheduledAt: number;
  createdAt: number;
}

/** A thread, as a policy sees it. */
export interface Thread {
  id: string;
  /** The id of the user that it belongs to. */
  owner: string;
  user_id: string | null;
  tenant: string | null;
  route: string | null;
  agent_id: string | null;
  tags: string[];
  parent: string | null;
  /** Set while the thread is handed over. `since` is in ISO 8601. */
  handover: { roles: string[]; reason: string; since: string } | null;
  metadata: Data;
}

/** What happened in one turn of a case. A `check` gets it. */
export interface Turn {
  status: string;
  error: string | null;
  text: string;
  output: any;
  /** `ran_with` is what the tool or its mock got, if it ran. */
  calls: { name: string; args: Data; ran_with: Data | null; status: string | null; result: any }[];
  asks: string[];
  messages: { role: string; text: string }[];
}

/** What an endpoint or a policy's hook is asked. */
export interface Request<Body = any> {
  method: string;
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  query: Record<string, string>;
  /** The bracketed parts of the route: `id` for `[id]`, and `*` for `[*]`. */
  params: Record<string, string>;
  /** Parsed JSON, text, a Buffer if it is not UTF-8, or null. */
  body: Body;
  /** The caller; null in `authenticate`. */
  user: User | null;
  /** The route, in `middleware`. */
  routeId: string | null;
  route_id: string | null;
  /** What the caller wants to do, in `threadAccess`. */
  action: string | null;
  /** In `threadAccess`, if the thread exists. */
  thread: Thread | null;
  /** In `threadAccess`: whether the caller is asked about as an approver, who may need no other access. */
  approving: boolean | null;
  /** In the policy, at the tick of a schedule: its id, and the context that was stored with it. */
  schedule: { id: string; context: Data } | null;
}
