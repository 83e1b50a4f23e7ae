import { History } from "lucide-react";

import type { Schemas } from "../api/client";
import { byCursor } from "../api/lists";
import { argsOf, Subject } from "../approvals/Subject";
import { type Asked, questionOf } from "../approvals/words";
import { isOwner, useMe } from "../session/caller";
import { Disclosure } from "../ui/Disclosure";
import { EmptyState } from "../ui/feedback";
import { Fields } from "../ui/Fields";
import { Pages } from "../ui/Pages";
import { Origin } from "./Context";
import { Verdict } from "./Verdict";

type Decision = Schemas["RecordedDecision"];

const SOURCE = byCursor<Decision>("/api/decisions", "decisions");

export function Decisions() {
  const empty = (
    <EmptyState icon={History} title="Nothing has been decided yet">
      <p>Each approval and each answer is recorded here, with who gave it and what came of it.</p>
    </EmptyState>
  );
  return (
    <div className="rows">
      <Pages source={SOURCE} empty={empty}>
        {(decisions) => (
          <ul className="plain-list" aria-label="Decisions">
            {decisions.map((decision) => (
              <Row key={decision.interruptId} {...decision} />
            ))}
          </ul>
        )}
      </Pages>
    </div>
  );
}

function Row(decision: Decision) {
  const me = useMe();
  const { kind, detail, tool, args, edited_args, answer, reason, by, at, agent_id, thread_id } = decision;
  const asked = detail && kind !== "question" ? ({ kind, detail } as Asked) : undefined;
  const heading = asked
    ? questionOf(asked)
    : kind === "question"
      ? String(detail?.question ?? "A question")
      : `Run ${tool}?`;
  const given = Object.entries({
    answer,
    edited_to: edited_args,
    reason: by && !decision.withdrawn ? reason || null : null,
  });
  const said = given.filter(([, value]) => value !== null && value !== undefined);
  const summary = (
    <strong className="truncate" dir="auto">
      {heading}
    </strong>
  );
  return (
    <li className="decision">
      <Disclosure summary={summary}>
        {asked && <Subject asked={asked} args={argsOf(asked, args)} />}
        {kind === "question" && detail && <Fields value={detail.value ?? detail.question} />}
        {!detail && <p className="muted">What was asked went with its thread.</p>}
      </Disclosure>
      <Origin
        owner={decision}
        agent={agent_id}
        since={at}
        threadId={detail && (me.admin || isOwner(me, decision)) ? thread_id : undefined}
      />
      <p className="row">
        <Verdict {...decision} />
      </p>
      {said.length > 0 && <Fields value={Object.fromEntries(said)} />}
    </li>
  );
}
