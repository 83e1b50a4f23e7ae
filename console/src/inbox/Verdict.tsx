import type { Schemas } from "../api/client";
import { outcomeOf, verdictOf } from "../approvals/words";
import { Badge, type Tone } from "../ui/feedback";

type Decision = Schemas["RecordedDecision"];

/** Who decided what, and what came of it. */
export function Verdict(decision: Decision) {
  return (
    <>
      <Badge tone={toneOf(decision)}>
        {verdictOf(decision)}
        {decision.edited_args && ", as edited"}
      </Badge>{" "}
      <span>{outcomeOf(decision)}</span>
    </>
  );
}

function toneOf({ decision, outcome, by, withdrawn }: Decision): Tone {
  if (decision === "deny") return by && !withdrawn ? "danger" : "neutral";
  return !outcome || outcome === "completed" ? "success" : "warning";
}
