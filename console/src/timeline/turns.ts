// Works out from a thread's messages where the time of each turn went.

import { callsOf, type Message, type Prompt, type ToolCall } from "everthread/client";

import type { Micros } from "../ui/format";

export interface Interval {
  start: Micros;
  end: Micros;
}

export interface Span extends Interval {
  id: string;
  kind: "model" | "tool" | "subagent" | "approval";
  name: string;
  depth: number;
  /** Absent when it simply finished. */
  outcome?: "running" | "waiting" | "failed" | "unknown" | "cancelled" | "denied";
  /** The model's reply, or the call's result. */
  message?: Message;
  call?: ToolCall;
}

export interface Turn extends Interval {
  /** The message that opened it. */
  opener: Message;
  /** Each followed by those that it holds. Never empty. */
  spans: Span[];
}

/** How the thread stands, which decides what a call without a result is doing. */
export interface Present {
  now: Micros;
  running: boolean;
  /** The pending prompts, by the id of their call. */
  asking: Map<string, Prompt>;
}

/** A turn runs from one user message to the next. `messages` are oldest first, and of every depth. */
export function turnsOf(messages: Message[], present: Present): Turn[] {
  const results = new Map(messages.map((message) => [message.tool_call_id, message]));
  const lanes = Map.groupBy(messages, (message) => message.parent_call_id);
  const held = (call: ToolCall) => lanes.get(call.id) ?? [];

  function spansOf(message: Message): Span[] {
    if (message.role !== "assistant") return [];
    const calls = callsOf(message).flatMap((call) => [
      ...callSpans(message, call, results.get(call.id), held(call)[0], present),
      ...held(call).flatMap(spansOf),
    ]);
    return [...modelSpan(message), ...calls];
  }

  const groups: { opener: Message; spans: Span[] }[] = [];
  for (const message of lanes.get(undefined) ?? []) {
    if (message.role === "user" && message.status !== "pending") groups.push({ opener: message, spans: [] });
    else if (groups.length === 0) groups.push({ opener: message, spans: spansOf(message) });
    else groups.at(-1)?.spans.push(...spansOf(message));
  }
  const latest = groups.at(-1);
  latest?.spans.push(...replyInFlight(latest.opener, latest.spans, present));
  return groups
    .filter(({ spans }) => spans.length > 0)
    .map(({ opener, spans }) => ({
      opener,
      spans,
      start: Math.min(opener.created_at, ...spans.map((span) => span.start)),
      end: Math.max(...spans.map((span) => span.end)),
    }));
}

/** Nothing for a message that no model wrote. */
function modelSpan(message: Message): Span[] {
  const { id, depth, model, status, started_at: start, created_at: end } = message;
  if (!model || !start) return [];
  const outcome = status === "failed" ? "failed" : undefined;
  return [{ id, kind: "model", name: model, depth, start, end, message, outcome }];
}

/** A reply is stored only once it is whole, so the one being written is inferred. */
function replyInFlight(opener: Message, spans: Span[], { now, running }: Present): Span[] {
  if (!running || spans.some((span) => span.outcome === "running")) return [];
  const start = Math.max(opener.created_at, ...spans.map((span) => span.end));
  return [{ id: "next", kind: "model", name: "Reply", depth: 0, start, end: Math.max(start, now), outcome: "running" }];
}

/** The wait for a person, if there was one, and then the call. `delegated` is the first message of its subagent. */
function callSpans(
  caller: Message,
  call: ToolCall,
  result: Message | undefined,
  delegated: Message | undefined,
  { now, running, asking }: Present,
): Span[] {
  const { depth, created_at: made } = caller;
  const end = result?.created_at ?? Math.max(made, now);
  const isQuestion = asking.get(call.id)?.kind === "question" || result?.step?.icon === "question";
  const name = isQuestion ? "Question" : `Approval of ${call.function.name}`;
  const approval = { id: `${call.id} approval`, kind: "approval", name, depth, call } as const;
  if (!result && asking.has(call.id)) return [{ ...approval, start: made, end, outcome: "waiting" }];

  const status = result?.step?.status ?? "completed";
  const decided = result?.decisions?.at(-1)?.at;
  if (decided && status === "denied") return [{ ...approval, start: made, end, outcome: "denied", message: result }];

  const work: Span = {
    id: call.id,
    kind: delegated ? "subagent" : "tool",
    name: delegated?.prompt ?? call.function.name,
    depth,
    start: result ? (result.started_at ?? end) : made,
    end,
    outcome: result ? (status === "completed" ? undefined : status) : running ? "running" : "waiting",
    message: result,
    call,
  };
  return decided ? [{ ...approval, start: made, end: decided, message: result }, work] : [work];
}
