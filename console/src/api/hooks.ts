// Reads that several views share. `useSWR(path)` fetches any other route: `App` sets the fetcher.

import useSWR, { type SWRResponse } from "swr";

import type { ApiError } from "./client";
import { threadPath } from "./threads";
import type { Agent, Me, ThreadDetail } from "./types";

export type Read<T> = SWRResponse<T, ApiError>;

/** How often lists that have no stream are read again, in milliseconds. Hidden tabs do not poll. */
export const POLL = 3000;

export const useMe = (): Read<Me> => useSWR("/api/me");

export const useAgents = (): Read<{ agents: Agent[] }> => useSWR("/api/agents", { refreshInterval: POLL });

export const useThread = (id: string): Read<ThreadDetail> => useSWR(threadPath(id));
