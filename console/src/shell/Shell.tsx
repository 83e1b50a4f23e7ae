import { type MouseEvent, type ReactNode, useEffect, useRef, useSyncExternalStore } from "react";
import { useLocation } from "wouter";

import { isOffline } from "../api/connection";
import { Notice } from "../ui/feedback";
import { useStore } from "../ui/store";
import { OpenMenu } from "./Page";
import { Problems } from "./Problems";
import { Sidebar } from "./Sidebar";
import { useKeptFocus } from "./useKeptFocus";

/** The same width as in the style sheets. */
const narrow = matchMedia("(max-width: 760px)");

function onResize(notify: () => void) {
  narrow.addEventListener("change", notify);
  return () => narrow.removeEventListener("change", notify);
}

export function Shell({ children }: { children: ReactNode }) {
  const isNarrow = useSyncExternalStore(onResize, () => narrow.matches);
  const drawer = useRef<HTMLDialogElement>(null);
  const close = () => drawer.current?.close();
  const main = useRef<HTMLElement>(null);
  const [location] = useLocation();
  useKeptFocus(main);

  // The list of threads has no end, so Tab would never lead from the sidebar to a page that was just opened.
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [location]);

  function closeOnLinkOrBackdrop({ target }: MouseEvent) {
    if (target === drawer.current || (target instanceof Element && target.closest("a"))) close();
  }

  const sidebar = (
    <aside className="sidebar">
      <Sidebar onClose={close} />
    </aside>
  );
  return (
    <div className="shell">
      <a className="button skip-link" href="#main">
        Skip to content
      </a>
      {isNarrow ? (
        <dialog ref={drawer} className="drawer" aria-label="Menu" onClick={closeOnLinkOrBackdrop}>
          {sidebar}
        </dialog>
      ) : (
        sidebar
      )}
      <main ref={main} id="main" tabIndex={-1}>
        {useStore(isOffline) && (
          <div className="banner">
            <Notice tone="warning">
              The server cannot be reached, so what you see may be out of date. Reconnecting…
            </Notice>
          </div>
        )}
        <Problems />
        <OpenMenu value={() => drawer.current?.showModal()}>{children}</OpenMenu>
      </main>
    </div>
  );
}
