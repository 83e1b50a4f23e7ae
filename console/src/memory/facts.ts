// The memory routes: see docs/memory.md.

import useSWR from "swr";

import { client } from "../api/client";
import { POLL, type Read } from "../api/hooks";
import type { JsonObject } from "../api/json";

export interface Fact {
  id: string;
  namespace: string;
  content: string;
  data: JsonObject;
  confidence: number;
  tags: string[];
  updatedAt: string;
  /** On a candidate that is no fact: the id of the one that it would delete. */
  forgets?: string;
  /** On a candidate: the active fact that it would replace, repeat or delete. */
  current?: Fact;
}

/** What approving a candidate does. */
export type Effect = "activated" | "superseded" | "deduped" | "forgotten";

export function effectOf({ current, data, forgets }: Fact): Effect {
  if (forgets) return "forgotten";
  if (!current) return "activated";
  return JSON.stringify(current.data) === JSON.stringify(data) ? "deduped" : "superseded";
}

export function useCandidates(): Read<{ candidates: Fact[] }> {
  return useSWR("/memory/candidates", { refreshInterval: POLL });
}

export function approve({ id }: Fact): Promise<{ action: Effect }> {
  return client.request(`/memory/candidates/${id}/approve`, { method: "POST" });
}

export const reject = ({ id }: Fact): Promise<void> =>
  client.request(`/memory/candidates/${id}/reject`, { method: "POST" });

export const forget = ({ id }: Fact): Promise<void> => client.request(`/memory/records/${id}`, { method: "DELETE" });
