import type { Prompt } from "everthread/client";
import { createContext } from "react";

/** What every part of a transcript needs to know of its thread. */
export const ChatContext = createContext({
  threadId: "",
  /** The id of its owner. */
  owner: "",
  running: false,
  /** The pending prompts, by the id of their call. */
  awaiting: new Map<string, Prompt>(),
  /** The ids of calls that are known to have started. */
  started: new Set<string>(),
  /** Why a handler has failed on a message while this page was open, by that message's id. */
  failures: new Map<string, string>(),
  /** Whether the user may rate replies, which staff in a hand-over may not. */
  mayRate: false,
  /** Whether a turn can be edited, regenerated or forked just now. */
  mayRedo: false,
  /** When the latest turn began. To redo one before it deletes those that follow. */
  latestTurnAt: 0,
});
