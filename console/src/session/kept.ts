// What a user has typed and not yet sent. It belongs to one account in one tab, and outlives a reload.

import type { Me } from "everthread/client";

import { parseJson } from "../api/json";
import { Store, useStore } from "../ui/store";

/** What is left of a `File` after a reload. */
export interface LostFile {
  name: string;
}

const stores = new Map<string, Store<unknown>>();
let account: string | undefined;

/** Ties the page to the first account that it sees. For any other it is loaded afresh, and this never resolves. */
export async function claimPage(me: Me): Promise<Me> {
  const seen = JSON.stringify([me.tenant ?? null, me.id]);
  if (seen === (account ??= seen)) return me;
  location.reload();
  return new Promise(() => {});
}

/** The one store of that name. Setting it back to the very `initial` forgets it. */
export function kept<T>(name: string, initial: T): Store<T> {
  const key = `everthread.${account}.${name}`;
  if (!stores.has(key)) {
    const saved = sessionStorage.getItem(key);
    const store = new Store<unknown>(saved ? parseJson(saved) : initial);
    store.subscribe(() => (store.get() === initial ? sessionStorage.removeItem(key) : save(key, store.get())));
    stores.set(key, store);
  }
  return stores.get(key) as Store<T>;
}

export function useKept<T>(name: string, initial: T): [T, (next: T) => void] {
  const store = kept(name, initial);
  return [useStore(store), store.set];
}

function save(key: string, value: unknown): void {
  try {
    sessionStorage.setItem(
      key,
      JSON.stringify(value, (_, part) => (part instanceof File ? ({ name: part.name } satisfies LostFile) : part)),
    );
  } catch {
    // The tab's storage is full. The page still has the value, and an older one must not come back in its place.
    sessionStorage.removeItem(key);
  }
}
