// The memory routes: see docs/memory.md.

import type { ApiError } from "everthread/client";
import useSWR from "swr";
import useSWRInfinite, { type SWRInfiniteResponse } from "swr/infinite";

import { client, withQuery } from "../api/client";
import { POLL, type Read } from "../api/hooks";
import type { JsonObject } from "../api/json";

const PAGE = 50;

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

interface FactPage {
  records: Fact[];
  hasMore: boolean;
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

export function useRecords(q: string): SWRInfiniteResponse<FactPage, ApiError> {
  const path = (page: number) => withQuery("/memory/records", { q, limit: PAGE, offset: page * PAGE });
  return useSWRInfinite(path, { keepPreviousData: true, revalidateAll: true, dedupingInterval: 0 });
}

export function approve({ id }: Fact): Promise<{ action: Effect }> {
  return client.request(`/memory/candidates/${id}/approve`, { method: "POST" });
}

export const reject = ({ id }: Fact): Promise<void> =>
  client.request(`/memory/candidates/${id}/reject`, { method: "POST" });

export const forget = ({ id }: Fact): Promise<void> => client.request(`/memory/records/${id}`, { method: "DELETE" });
