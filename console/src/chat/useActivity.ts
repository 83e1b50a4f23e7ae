// What a run is doing that its messages do not show.

import type { Frame, Status } from "everthread/client";
import { useState } from "react";
import useSWR from "swr";

import { POLL } from "../api/hooks";
import { readTurns, type Turn } from "../timeline/turns";

export interface Retry {
  reason: string;
  /** When the next attempt is due, in milliseconds on this page's clock. */
  at: number;
}

interface Activity {
  /** The ids of calls that have started. One that has not may be about to ask for approval. */
  started: Set<string>;
  /** Set from a model call's failure until the next attempt is over. */
  retry?: Retry;
  /** Why a handler has failed, by the id of its message. The run may have gone on to the next. */
  failures: Map<string, string>;
  /** Takes each frame of the thread's stream. */
  hear: (frame: Frame) => void;
}

/** The stream tells of a change at once, and the timeline of all that a page has missed. */
export function useActivity(threadId: string, { state, since }: Status): Activity {
  const [heard, setHeard] = useState<string[]>([]);
  const [failures, setFailures] = useState(new Map<string, string>());
  const { data: turn, mutate } = useSWR(
    state === "running" ? ["activity", threadId, since] : null,
    async () => (await readTurns(threadId, { limit: 1 })).items[0],
    { refreshInterval: POLL },
  );

  function hear(frame: Frame) {
    if (frame.type !== "event") return;
    if (frame.eventType === "handler_error") {
      const { message_id, error } = frame.data as { message_id: string; error: string };
      setFailures((known) => new Map(known).set(message_id, error));
    }
    if (frame.eventType === "model_retry") void mutate();
    if (frame.eventType === "tool_call_started") setHeard((ids) => [...ids, (frame.data as { id: string }).id]);
  }

  const running = turn?.bars.flatMap(({ status, tool_call_id: id }) => (status === "running" && id ? [id] : [])) ?? [];
  return { started: new Set([...heard, ...running]), retry: turn && retryIn(turn), failures, hear };
}

function retryIn({ bars, skew }: Turn): Retry | undefined {
  const [failed, next] = bars.filter(({ kind }) => kind === "model").slice(-2);
  if (!failed?.error || next?.status !== "running" || next.depth !== failed.depth) return undefined;
  return { reason: failed.error, at: (next.started_at - skew) / 1000 };
}
