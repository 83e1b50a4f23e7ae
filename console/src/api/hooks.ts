// Reads that several views share. `useSWR(path)` fetches any other route: `App` sets the fetcher.

import type { Agent, ApiError, Run, ThreadDetail } from "everthread/client";
import useSWR, { type SWRResponse } from "swr";

import { client, type Schemas, threadPath } from "./client";

export type Read<T> = SWRResponse<T, ApiError>;

/** How often what has no stream is read again, in milliseconds. Hidden tabs poll only the inbox. */
export const POLL = 3000;
/** The same, for the progress of a run. */
export const QUICK_POLL = 1000;

export const useAgents = (): Read<{ agents: Agent[] }> => useSWR("/api/agents", { refreshInterval: POLL });

export const useApp = (): Read<Schemas["App"]> => useSWR("/api/app");

export const useThreadDetail = (id: string): Read<ThreadDetail> => useSWR(threadPath(id), { refreshInterval: POLL });

/** A thread's latest run. It is read again whenever the thread's status changes. */
export function useLatestRun({ thread, status }: ThreadDetail): Run | undefined {
  const read = () => client.runs.list({ thread_id: thread.id, limit: 1 });
  return useSWR(["latest run", thread.id, status.since], read, { keepPreviousData: true }).data?.runs[0];
}

/** Gives the title for an agent's id or a route's key. A subagent goes by its folder's name. */
export function useTitles(): (name: string | null | undefined) => string {
  const routes = useApp().data?.routes ?? [];
  return (name) =>
    routes.find(({ route, id }) => route === name || id === name)?.title ??
    name?.replace(/^.*\/subagents\/|^\/|#\w+$/g, "") ??
    "An agent";
}
