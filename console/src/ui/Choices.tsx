import { type MouseEvent, type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

/** For this many milliseconds after a row has appeared or moved, a press was meant for what was there before. */
const SETTLING = 500;

/**
 * A row of buttons that act on one item of a list. Lists change by themselves, so another item's buttons can come to
 * lie under the pointer. These take no click until they have stood still for a moment, and no double click's second.
 */
export function Choices({ children }: { children: ReactNode }) {
  const row = useRef<HTMLDivElement>(null);
  const place = useRef<number>(undefined);
  const [moves, setMoves] = useState(0);
  const [settledAfter, setSettledAfter] = useState<number>();
  const isSettling = settledAfter !== moves;

  const notePlace = useEffectEvent(() => {
    const top = row.current!.getBoundingClientRect().top - listOf(row.current!).getBoundingClientRect().top;
    if (Math.abs(top - (place.current ?? top)) > 1) setMoves(moves + 1);
    place.current = top;
  });
  useLayoutEffect(() => notePlace());
  useEffect(() => {
    const observer = new ResizeObserver(() => row.current && notePlace());
    observer.observe(listOf(row.current!));
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    const timer = setTimeout(setSettledAfter, SETTLING, moves);
    return () => clearTimeout(timer);
  }, [moves]);

  /** `detail` counts a pointer's clicks. It is 0 for a key, which acts on the focus wherever that has moved. */
  function guard(event: MouseEvent) {
    if (event.detail > 1 || (event.detail > 0 && isSettling)) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  return (
    <div ref={row} className="choices row" role="group" aria-disabled={isSettling || undefined} onClickCapture={guard}>
      {children}
    </div>
  );
}

const listOf = (row: HTMLElement): Element => row.closest(".column") ?? document.body;
