import type { ApiError } from "everthread/client";
import { useEffect } from "react";
import useSWRInfinite from "swr/infinite";

import { withQuery } from "./client";
import { POLL } from "./hooks";

const PAGE = 50;
const changes = new EventTarget();

/** Has the open lists read again at once, without waiting for their next poll. */
export function refreshLists(): void {
  changes.dispatchEvent(new Event("change"));
}

/** A polled list that grows a page at a time. An item that moves between two reads can be on two pages. */
export function usePages<Page extends { hasMore: boolean }>(path: string, filter: Record<string, string>) {
  const { data, error, size, setSize, mutate } = useSWRInfinite<Page, ApiError>(
    (index) => withQuery(path, { ...filter, limit: PAGE, offset: index * PAGE }),
    { refreshInterval: POLL, revalidateAll: true, keepPreviousData: true },
  );
  useEffect(() => {
    const refresh = () => void mutate();
    changes.addEventListener("change", refresh);
    return () => changes.removeEventListener("change", refresh);
  }, [mutate]);
  return {
    pages: data,
    error,
    hasMore: data?.at(-1)?.hasMore ?? false,
    showMore: () => setSize(size + 1),
    refresh: () => mutate(),
  };
}
