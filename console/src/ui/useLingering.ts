import { useState } from "react";

export interface Lingering<T> {
  key: string;
  item: T;
  /** It has left the list. */
  isGone: boolean;
}

/**
 * A queue that holds still while somebody works through it: an item keeps its place once it has left, and a new one
 * joins at the end. The function clears away those that have left.
 */
export function useLingering<T>(items: T[], keyOf: (item: T) => string): [Lingering<T>[], () => void] {
  const present = new Map(items.map((item) => [keyOf(item), item]));
  const [seen, setSeen] = useState(present);
  const all = new Map([...seen, ...present]);
  if ([...present].some(([key, item]) => seen.get(key) !== item)) setSeen(all);
  return [[...all].map(([key, item]) => ({ key, item, isGone: !present.has(key) })), () => setSeen(present)];
}
