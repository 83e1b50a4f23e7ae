import type { Message, MessagePage, Snapshot, Todo } from "everthread/client";
import useSWR from "swr";

import { threadPath, withQuery } from "../api/client";

/** How many of the agent's own messages are searched for a plan. */
const REACH = 200;

/** The agent's own latest plan. A subagent's messages may have pushed it off the pages that are loaded. */
export function usePlan(threadId: string, { messages, hasOlder }: Snapshot): Todo[] {
  const loaded = planIn(messages);
  const path = withQuery(`${threadPath(threadId)}/messages`, { depth: 0, limit: REACH });
  const own = useSWR<MessagePage>(!loaded && hasOlder ? path : null, { revalidateOnFocus: false }).data;
  return loaded ?? planIn(own?.messages ?? []) ?? [];
}

const planIn = (messages: Message[]): Todo[] | undefined =>
  messages.findLast(({ depth, step }) => depth === 0 && step?.todos)?.step?.todos ?? undefined;
