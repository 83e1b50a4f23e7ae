import { createContext } from "react";

/** What every part of a transcript needs to know of its thread. */
export const ChatContext = createContext({
  threadId: "",
  running: false,
  /** The ids of the calls that wait for an approval. */
  awaiting: new Set<string>(),
});
