// Reads that several views share. `useSWR(path)` fetches any other route: `App` sets the fetcher.

import type { Agent, ApiError, Me, ThreadDetail } from "everthread/client";
import useSWR, { type SWRResponse } from "swr";

import { threadPath } from "./client";

export type Read<T> = SWRResponse<T, ApiError>;

/** How often lists that have no stream are read again, in milliseconds. Hidden tabs do not poll. */
export const POLL = 3000;

export const useMe = (): Read<Me> => useSWR("/api/me");

export const useAgents = (): Read<{ agents: Agent[] }> => useSWR("/api/agents", { refreshInterval: POLL });

export const useThreadDetail = (id: string): Read<ThreadDetail> => useSWR(threadPath(id));
