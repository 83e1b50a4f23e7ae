import type { InboxPage } from "everthread/client";

import { usePages } from "../api/usePages";

/** Every prompt that the user may answer, longest waiting first. */
export function useInbox() {
  const { pages, ...rest } = usePages<InboxPage>("/api/interrupts", {});
  const byId = new Map(
    pages?.flatMap((page) => page.interrupts).map((interrupt) => [interrupt.interruptId, interrupt]),
  );
  return { interrupts: pages && [...byId.values()], ...rest };
}
