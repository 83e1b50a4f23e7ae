import type { ApiError, InboxInterrupt } from "everthread/client";
import useSWR from "swr";

import { client, type Schemas, withQuery } from "../api/client";
import { QUICK_POLL } from "../api/hooks";
import { outcomeOf, verdictOf } from "../approvals/words";
import { Badge, type Tone } from "../ui/feedback";

type Decision = Schemas["RecordedDecision"];

/** What became of a prompt that has left the inbox. It is read again until its call has a result. */
export function Outcome({ threadId, interruptId }: InboxInterrupt) {
  async function read() {
    const page = await client.request<Schemas["DecisionsPage"]>(withQuery("/api/decisions", { thread_id: threadId }));
    return page.decisions.find((decision) => decision.interruptId === interruptId) ?? null;
  }
  const { data } = useSWR<Decision | null, ApiError>(["outcome", interruptId], read, { refreshInterval: untilResult });
  return (
    <p className="outcome row" role="status">
      {data ? (
        <Verdict {...data} />
      ) : (
        `No longer waiting${data === null ? ": it was answered elsewhere, withdrawn or has expired" : ""}.`
      )}
    </p>
  );
}

const untilResult = (decision?: Decision | null) => (decision === null || decision?.outcome ? 0 : QUICK_POLL);

export function Verdict(decision: Decision) {
  const went = decision.outcome === "completed" || !decision.outcome;
  const tone: Tone =
    decision.decision !== "deny"
      ? went
        ? "success"
        : "warning"
      : decision.by && !decision.withdrawn
        ? "danger"
        : "neutral";
  return (
    <>
      <Badge tone={tone}>{verdictOf(decision)}</Badge> <span>{outcomeOf(decision)}</span>
    </>
  );
}
