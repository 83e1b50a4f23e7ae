// The server's lists, each as a source of pages.

import { mutate } from "swr";

import { client, type Query, withQuery } from "./client";

export const PAGE = 50;

export interface Page<T> {
  items: T[];
  /** The cursor of the next page, if there is one. */
  next?: string;
}

export interface Source<T> {
  /** Tells one list from all others. */
  name: string;
  read: (cursor: string | undefined) => Promise<Page<T>>;
}

/** For a route that gives `next_cursor`, and has its items in `field`. */
export function byCursor<T>(path: string, field: string, filter: Query = {}): Source<T> {
  async function read(cursor: string | undefined) {
    const page = await client.request<Record<string, T[]> & { next_cursor?: string | null }>(
      withQuery(path, { ...filter, limit: PAGE, cursor }),
    );
    return { items: page[field] ?? [], next: page.next_cursor ?? undefined };
  }
  return { name: withQuery(path, filter), read };
}

/** For a route that takes `offset`. An item that moves between two reads can be on two pages until the next. */
export function byOffset<T>(path: string, field: string, filter: Query = {}): Source<T> {
  async function read(cursor: string | undefined) {
    const offset = Number(cursor ?? 0);
    const page = await client.request<Record<string, T[]> & { hasMore: boolean }>(
      withQuery(path, { ...filter, limit: PAGE, offset }),
    );
    return { items: page[field] ?? [], next: page.hasMore ? String(offset + PAGE) : undefined };
  }
  return { name: withQuery(path, filter), read };
}

/** The key under which SWR keeps a part of a list. */
export const listKey = (...parts: unknown[]): unknown[] => ["list", ...parts];

/** Has the lists in view read again at once, without waiting for their next poll. */
export const refreshLists = (): Promise<unknown> => mutate((key) => Array.isArray(key) && key[0] === "list");
