// The module `everthread/react`. It is declared in react.d.ts.

/** @import { UseThread } from "./react.js" */

import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";

/** @type {typeof import("./react.js").useThread} */
export const useThread = (client, threadId, { depth, includeSilent, reasoning, onFrame } = {}) => {
  // A new `onFrame` at each render must not cost a new connection.
  const latest = useRef(onFrame);
  useEffect(() => void (latest.current = onFrame));
  const live = useMemo(
    () =>
      client.threads.watch(threadId, { depth, includeSilent, reasoning, onFrame: (frame) => latest.current?.(frame) }),
    [client, threadId, depth, includeSilent, reasoning],
  );
  /** @type {Pick<UseThread, "send" | "answer" | "stop" | "loadOlder">} */
  const actions = useMemo(
    () => ({
      send: (message) => client.threads.send(threadId, message),
      async answer(answers) {
        await client.interrupts.answer(threadId, answers);
        await live.until(() => true);
      },
      stop: () => client.threads.stop(threadId),
      loadOlder: live.loadOlder,
    }),
    [client, threadId, live],
  );
  const snapshot = useSyncExternalStore(live.subscribe, live.snapshot, live.snapshot);
  return { ...snapshot, ...actions, running: snapshot.status?.state === "running" };
};
