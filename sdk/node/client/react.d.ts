import type { Answers, Client, LiveThread, Outgoing, Snapshot, WatchOptions } from "./index.js";

export interface UseThread extends Snapshot, Pick<LiveThread, "loadOlder"> {
  /** Whether a run is in flight. */
  running: boolean;
  /** Gives the message's id, once it is on disk. */
  send(message: string | Outgoing): Promise<string>;
  /** Resolves once `interrupts` shows what came of the answers. */
  answer(answers: Answers): Promise<void>;
  /** Aborts the run in flight. */
  stop(): Promise<void>;
}

/** Follows a thread while the component is mounted. `client` must be the same object from one render to the next. */
export function useThread(client: Client, threadId: string, options?: WatchOptions): UseThread;
