import { request, withQuery } from "./client";
import { ROOT } from "./root";
import type { Answer, Message, MessagePage, QuestionAnswer, ToolCall, Upload } from "./types";

/** Subagents nest no deeper. */
export const MAX_DEPTH = 3;

export const threadPath = (id: string): string => `/api/threads/${encodeURIComponent(id)}`;

export function fileUrl(thread: string, path: string): string {
  return `${ROOT}${threadPath(thread)}/fs/${path.split("/").filter(Boolean).map(encodeURIComponent).join("/")}`;
}

export async function createThread(agent: string): Promise<string> {
  const created = await request<{ threadId: string }>("/api/threads", { method: "POST", body: { agent_id: agent } });
  return created.threadId;
}

export const deleteThread = (id: string): Promise<void> => request(threadPath(id), { method: "DELETE" });

export const stopThread = (id: string): Promise<void> => request(`${threadPath(id)}/stop`, { method: "POST" });

export function setTags(id: string, tags: string[]): Promise<void> {
  return request(threadPath(id), { method: "PATCH", body: { tags } });
}

/** Reads messages at every depth, oldest first. `offset` counts back from the newest. */
export function readMessages(id: string, limit: number, offset = 0): Promise<MessagePage> {
  return request(withQuery(`${threadPath(id)}/messages`, { limit, offset, depth: MAX_DEPTH, includeSilent: true }));
}

export interface Outgoing {
  /** Sending again under the same key stores nothing twice. */
  key: string;
  content: string;
  attachments: Upload[];
}

export function sendMessage(id: string, { key, content, attachments }: Outgoing): Promise<void> {
  const body = { role: "user", content: content || null, attachments };
  return request(`${threadPath(id)}/messages`, { method: "POST", body, headers: { "Idempotency-Key": key } });
}

/** `answers` is by interrupt id, and has one question, or all of the thread's approvals that the caller may give. */
export function answerPrompts(id: string, answers: [string, Answer | QuestionAnswer][]): Promise<void> {
  const resume = answers.map(([interruptId, answer]) => ({ interruptId, status: "resolved", ...answer }));
  return request(`${threadPath(id)}/interrupts`, { method: "POST", body: { resume } });
}

export const callsOf = (message: Message): ToolCall[] => JSON.parse(message.tool_calls ?? "[]");
