import type { ApiError, InboxInterrupt, ListedThread } from "everthread/client";
import useSWR from "swr";

import { client, type Schemas, withQuery } from "../api/client";
import { POLL, type Read } from "../api/hooks";
import { listKey, PAGE } from "../api/lists";

/** Something that waits for the user, since the time `since`. */
export type Waiting = { key: string; since: string } & (
  | { interrupt: InboxInterrupt; thread?: undefined }
  | { thread: ListedThread; handover: Schemas["Handover"]; interrupt?: undefined }
);

export interface Inbox {
  /** Longest waiting first. */
  items: Waiting[];
  hasMore: boolean;
}

/** The prompts that the user may answer and the threads that are handed to them: up to `limit` threads of each. */
export function useWaiting(limit = PAGE): Read<Inbox> {
  // The count in the title is for a tab that is not in front. SWR would not retry there if it waited for the focus.
  const inBackground = { refreshWhenHidden: true, revalidateOnFocus: false };
  return useSWR<Inbox, ApiError>(listKey("inbox", limit), () => readInbox(limit), {
    refreshInterval: POLL,
    keepPreviousData: true,
    ...inBackground,
  });
}

/** "3" or "50+". Undefined if nothing waits. */
export function useWaitingCount(): string | undefined {
  const { items = [], hasMore } = useWaiting().data ?? {};
  return items.length > 0 ? `${items.length}${hasMore ? "+" : ""}` : undefined;
}

async function readInbox(limit: number): Promise<Inbox> {
  const [{ interrupts, hasMore }, { threads, next_cursor }] = await Promise.all([
    client.interrupts.inbox({ limit }),
    client.request<Schemas["HandoversPage"]>(withQuery("/api/handovers", { limit })),
  ]);
  const items: Waiting[] = [
    ...interrupts.map((interrupt) => ({ key: interrupt.interruptId, since: interrupt.asked_at ?? "", interrupt })),
    ...threads.flatMap(({ handover, ...thread }) =>
      handover
        ? [{ key: `${handover.since} ${thread.id}`, since: handover.since, thread: { ...thread, handover }, handover }]
        : [],
    ),
  ];
  return { items: items.toSorted((a, b) => a.since.localeCompare(b.since)), hasMore: hasMore || Boolean(next_cursor) };
}
