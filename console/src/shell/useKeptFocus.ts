import { type RefObject, useEffect } from "react";

/**
 * Catches the focus when the control that had it goes away, as most do once they are used. It goes to the element
 * marked `data-home`, or else to the nearest one around the control that can take it.
 */
export function useKeptFocus(area: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const root = area.current!;
    let path: Element[] = [];
    const note = (event: Event) => (path = event.composedPath().filter((target) => target instanceof Element));
    const observer = new MutationObserver(() => {
      if (document.activeElement !== document.body || path[0]?.isConnected !== false) return;
      const around = path.find((element) => element.isConnected && element.hasAttribute("tabindex"));
      ((root.querySelector("[data-home]") ?? around) as HTMLElement | undefined)?.focus({ preventScroll: true });
    });
    root.addEventListener("focusin", note);
    observer.observe(root, { childList: true, subtree: true });
    return () => {
      root.removeEventListener("focusin", note);
      observer.disconnect();
    };
  }, [area]);
}
