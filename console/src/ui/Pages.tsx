import type { ApiError } from "everthread/client";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import useSWR from "swr";

import { POLL } from "../api/hooks";
import { listKey, type Page, type Source } from "../api/lists";
import { Loaded } from "./Loaded";
import { useNear } from "./useNear";

interface Props<T> {
  source: Source<T>;
  /** Shown if the list has no items. */
  empty: ReactNode;
  /** Milliseconds between reads of a page that is in view, or 0 for none. */
  poll?: number;
  children: (items: T[]) => ReactNode;
}

/** A list of any length, which grows as it is scrolled. Only the pages near the view are rendered and read again. */
export function Pages<T>(props: Props<T>) {
  return <Chain key={props.source.name} {...props} />;
}

function Chain<T>(props: Props<T>) {
  const [cursors, setCursors] = useState<(string | undefined)[]>([undefined]);
  const follow = (index: number, next: string | undefined) =>
    setCursors((known) => (next === undefined ? known.slice(0, index + 1) : known.toSpliced(index + 1, 1, next)));
  return cursors.map((cursor, index) => (
    <Link key={index} {...props} cursor={cursor} onNext={(next) => follow(index, next)} />
  ));
}

interface LinkProps<T> extends Props<T> {
  cursor: string | undefined;
  onNext: (cursor: string | undefined) => void;
}

function Link<T>({ source, empty, poll = POLL, children, cursor, onNext }: LinkProps<T>) {
  const { ref, isNear, height } = useNear(cursor === undefined);
  const read = useSWR<Page<T>, ApiError>(isNear ? listKey(source.name, cursor) : null, () => source.read(cursor), {
    refreshInterval: poll,
    keepPreviousData: true,
  });
  const { next } = read.data ?? {};
  const report = useEffectEvent(onNext);
  useEffect(() => report(next), [next]);

  const show = ({ items }: Page<T>) => (items.length > 0 ? children(items) : !cursor && !next && empty);
  return (
    <div ref={ref} className="page-of-list" style={isNear ? undefined : { height }}>
      {isNear && <Loaded read={read}>{show}</Loaded>}
    </div>
  );
}
