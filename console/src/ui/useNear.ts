import { type RefObject, useEffect, useRef, useState } from "react";

/** How far beyond its scrolling ancestor's edges an element still counts as near. */
const MARGIN = "150%";

interface Nearness {
  ref: RefObject<HTMLDivElement | null>;
  isNear: boolean;
  /** In pixels, when it was last near. A placeholder of this height moves nothing. */
  height: number | undefined;
}

/** Says whether an element is in view, or nearly, or holds the focus. Long lists render only those parts. */
export function useNear(startsNear: boolean): Nearness {
  const ref = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<Omit<Nearness, "ref">>({ isNear: startsNear, height: undefined });
  useEffect(() => {
    const element = ref.current!;
    const observer = new IntersectionObserver(
      (changes) => {
        const { isIntersecting, boundingClientRect } = changes.at(-1)!;
        const isNear = isIntersecting || element.contains(document.activeElement);
        // What is hidden, as in a closed drawer, has no height to go by.
        setState(({ height }) => ({ isNear, height: boundingClientRect.height || height }));
      },
      { root: element.closest("[data-scrolls]"), rootMargin: `${MARGIN} 0px` },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...state };
}
