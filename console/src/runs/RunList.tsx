import type { Run } from "everthread/client";
import type { ReactNode } from "react";
import { Link } from "wouter";

import type { Query } from "../api/client";
import { useTitles } from "../api/hooks";
import { byCursor } from "../api/lists";
import { isOwner, nameOf, useMe } from "../session/caller";
import { runHref } from "../shell/links";
import { Badge } from "../ui/feedback";
import { formatCost, formatCount } from "../ui/format";
import { Pages } from "../ui/Pages";
import { Time } from "../ui/Time";
import { durationOf, isOver, kindOf, STATUSES } from "./runs";

export function RunList({ label, filter, empty }: { label: string; filter: Query; empty: ReactNode }) {
  return (
    <div className="rows">
      <Pages source={byCursor<Run>("/api/runs", "runs", filter)} empty={empty}>
        {(runs) => <Rows label={label} runs={runs} />}
      </Pages>
    </div>
  );
}

function Rows({ label, runs }: { label: string; runs: Run[] }) {
  const me = useMe();
  const titleOf = useTitles();
  return (
    <ul className="plain-list" aria-label={label}>
      {runs.map((run) => (
        <li key={run.id} className="linked">
          <div className="row-head">
            <Link href={runHref(run.id)} className="truncate">
              {titleOf(run.route)} <span className="muted">{kindOf(run.route)}</span>
            </Link>
            <StatusBadge run={run} />
          </div>
          <p className="facts">
            <Time at={run.created_at} />
            {!isOwner(me, run) && <span>{nameOf(me, run)}</span>}
            {isOver(run) && run.started_at && <span>{durationOf(run)}</span>}
            {run.usage.total_tokens > 0 && <span>{formatCount(run.usage.total_tokens, "token")}</span>}
            {run.cost !== null && <span>Cost {formatCost(run.cost)}</span>}
            {"schedule" in run.metadata && <span>Scheduled</span>}
          </p>
          {typeof run.output === "string" && (
            <p className="muted truncate" dir="auto">
              {run.output.slice(0, 200)}
            </p>
          )}
          {run.error && <p className="error-text truncate">{run.error.message}</p>}
        </li>
      ))}
    </ul>
  );
}

export function StatusBadge({ run }: { run: Run }) {
  const [tone, words] = STATUSES[run.status];
  return <Badge tone={tone}>{words}</Badge>;
}
