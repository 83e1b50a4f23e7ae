import { ArrowDown } from "lucide-react";
import { type ReactNode, type Ref, type UIEvent, useImperativeHandle, useLayoutEffect, useRef, useState } from "react";

import { IconButton } from "../ui/Button";

/** This close to the end, in pixels, counts as being there. */
const NEAR = 24;

export interface ScrollerHandle {
  follow: () => void;
}

interface Props {
  ref: Ref<ScrollerHandle>;
  /** Changes when content is added at the top. */
  firstKey: string | undefined;
  children: ReactNode;
}

/** Follows its growing content until the user scrolls up, and holds its place when older content is added. */
export function Scroller({ ref, firstKey, children }: Props) {
  const viewport = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0, height: 0 });
  const [isAway, setAway] = useState(false);

  function follow() {
    place.current.following = true;
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
  }
  useImperativeHandle(ref, () => ({ follow }));

  useLayoutEffect(() => {
    const element = viewport.current!;
    const observer = new ResizeObserver(() => {
      place.current.height = element.scrollHeight;
      if (place.current.following) element.scrollTop = element.scrollHeight;
      setAway(!isAtEnd(element));
    });
    observer.observe(element);
    observer.observe(element.firstElementChild!);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const element = viewport.current!;
    const { following, top, height } = place.current;
    if (!following && firstKey) element.scrollTop = top + element.scrollHeight - height;
  }, [firstKey]);

  function notePlace({ currentTarget: element }: UIEvent<HTMLElement>) {
    const { following, top } = place.current;
    const follows = isAtEnd(element) || (following && element.scrollTop >= top);
    place.current = { following: follows, top: element.scrollTop, height: element.scrollHeight };
    setAway(!follows);
  }

  /** Somebody who unfolds a step wants to read it, and not to have it scrolled away. */
  function holdOnUnfold({ target }: UIEvent) {
    if (target instanceof Element && target.closest('[aria-expanded="false"]')) place.current.following = false;
  }

  return (
    <div className="scroller">
      <div
        ref={viewport}
        className="page-body"
        data-scrolls
        tabIndex={0}
        onScroll={notePlace}
        onClickCapture={holdOnUnfold}
      >
        <div className="column">{children}</div>
      </div>
      {isAway && (
        <IconButton className="jump" variant="plain" icon={ArrowDown} label="Jump to the latest" onClick={follow} />
      )}
    </div>
  );
}

function isAtEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < NEAR;
}
