import type { ApiError, InboxInterrupt } from "everthread/client";
import useSWR from "swr";

import { client, type Schemas, withQuery } from "../api/client";
import { QUICK_POLL } from "../api/hooks";
import { InterruptCard } from "../approvals/InterruptCard";
import { isOwner, useMe } from "../session/caller";
import { Conversation, Origin } from "./Context";
import { Verdict } from "./Verdict";

type Decision = Schemas["RecordedDecision"];

interface Props {
  interrupt: InboxInterrupt;
  /** All of its thread's that are in the inbox. */
  pending: InboxInterrupt[];
  isDone: boolean;
  refresh: () => Promise<unknown>;
}

/** An approval or a question in the inbox, with where it comes from, and afterwards with what became of it. */
export function PromptCard({ interrupt, pending, isDone, refresh }: Props) {
  const { threadId, agent_id, asked_at, messages, value } = interrupt;
  const me = useMe();
  const decision = useDecision(interrupt, isDone);
  // Being an approver gives no access to the thread.
  const mayRead = me.admin || isOwner(me, interrupt);
  const context = (
    <>
      <Origin
        owner={interrupt}
        agent={agent_id}
        since={asked_at ?? ""}
        roles={value.by}
        threadId={mayRead ? threadId : undefined}
      />
      {messages && <Conversation messages={messages} agent={agent_id} />}
      {!messages && !mayRead && (
        <small className="muted">The app does not share this conversation with approvers.</small>
      )}
    </>
  );
  const outcome = (
    <p className="outcome row" role="status">
      {decision ? <Verdict {...decision} /> : "No longer waiting."}
      {decision === null && " It was answered elsewhere, was withdrawn or has expired."}
    </p>
  );
  return (
    <InterruptCard
      interrupt={interrupt}
      pending={pending}
      isOwn={isOwner(me, interrupt)}
      context={context}
      outcome={isDone ? outcome : undefined}
      edited={decision?.edited_args ?? undefined}
      onAnswer={(answers) => client.interrupts.answer(threadId, answers).finally(refresh)}
    />
  );
}

/** Null if the user may not see it. It is read again until its call has a result. */
function useDecision({ threadId, interruptId }: InboxInterrupt, isMade: boolean): Decision | null | undefined {
  async function read() {
    const page = await client.request<Schemas["DecisionsPage"]>(withQuery("/api/decisions", { thread_id: threadId }));
    return page.decisions.find((decision) => decision.interruptId === interruptId) ?? null;
  }
  return useSWR<Decision | null, ApiError>(isMade ? ["decision", interruptId] : null, read, {
    refreshInterval: untilResult,
  }).data;
}

const untilResult = (decision?: Decision | null) => (decision === null || decision?.outcome ? 0 : QUICK_POLL);
