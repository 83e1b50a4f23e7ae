import { type MouseEvent, type ReactNode, useRef, useSyncExternalStore } from "react";

import { OpenMenu } from "./Page";
import { Problems } from "./Problems";
import { Sidebar } from "./Sidebar";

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
      <main id="main" tabIndex={-1}>
        <Problems />
        <OpenMenu value={() => drawer.current?.showModal()}>{children}</OpenMenu>
      </main>
    </div>
  );
}
