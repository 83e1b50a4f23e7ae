import type { Prompt } from "everthread/client";
import { createContext } from "react";

/** What every part of a transcript needs to know of its thread. */
export const ChatContext = createContext({
  threadId: "",
  running: false,
  /** The pending prompts, by the id of their call. */
  awaiting: new Map<string, Prompt>(),
});
