import { ChartNoAxesGantt } from "lucide-react";
import { useEffect } from "react";

import { QUICK_POLL } from "../api/hooks";
import { refreshLists } from "../api/lists";
import { EmptyState } from "../ui/feedback";
import { Pages } from "../ui/Pages";
import { readTurns } from "./turns";
import { Waterfall } from "./Waterfall";

interface Props {
  threadId: string;
  /** Shows only this run's turns. */
  runId?: string;
  isRunning: boolean;
  /** Changes with the status. Turns at rest are read again only then. */
  changedAt: unknown;
}

/** A thread's turns, newest first, each as a waterfall. */
export function Timeline({ threadId, runId, isRunning, changedAt }: Props) {
  useEffect(() => void refreshLists(), [changedAt]);
  const source = {
    name: `timeline ${threadId} ${runId}`,
    read: (cursor: string | undefined) => readTurns(threadId, { run_id: runId, cursor }),
  };
  const empty = runId ? (
    <p className="muted">No step has been recorded.</p>
  ) : (
    <EmptyState icon={ChartNoAxesGantt} title="Nothing to show yet">
      <p>Once a model or a tool has worked on this thread, each turn shows here with its time and tokens.</p>
    </EmptyState>
  );
  return (
    <Pages source={source} empty={empty} poll={isRunning ? QUICK_POLL : 0}>
      {(turns) => (
        <div className="stack">
          {turns.map((turn) => (
            <Waterfall key={turn.id} threadId={threadId} turn={turn} untitled={runId ? "Steps" : "Run"} />
          ))}
        </div>
      )}
    </Pages>
  );
}
