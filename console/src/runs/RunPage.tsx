import type { Answers, ApiError, Run, ThreadDetail } from "everthread/client";
import { SearchX } from "lucide-react";
import { useState } from "react";
import useSWR from "swr";
import { Link } from "wouter";

import { client, threadPath, withQuery } from "../api/client";
import { POLL, QUICK_POLL, type Read, useTitles } from "../api/hooks";
import { Interrupts } from "../approvals/Interrupts";
import { isOwner, nameOf, useMe } from "../session/caller";
import { threadHref } from "../shell/links";
import { Page } from "../shell/Page";
import { Timeline } from "../timeline/Timeline";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Dialog } from "../ui/Dialog";
import { EmptyState, ErrorNotice, Notice } from "../ui/feedback";
import { Structured } from "../ui/Fields";
import { formatCost, formatNumber, formatTime } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { useAction } from "../ui/useAction";
import { useNow } from "../ui/useNow";
import { RunList, StatusBadge } from "./RunList";
import { durationOf, isOver, kindOf } from "./runs";

const pace = (run?: Run) => (run && isOver(run) ? POLL : QUICK_POLL);

export function RunPage({ id }: { id: string }) {
  const read = useSWR<Run, ApiError>(`/api/runs/${encodeURIComponent(id)}`, { refreshInterval: pace });
  const titleOf = useTitles();
  const { data: run, error } = read;
  return (
    <Page title={run ? `${titleOf(run.route)} ${kindOf(run.route)}` : "Run"}>
      {error?.status === 404 ? (
        <EmptyState icon={SearchX} title="There is no such run">
          <p>Its thread may have been deleted.</p>
          <Link href="/runs">See all runs</Link>
        </EmptyState>
      ) : (
        <Loaded read={read}>{(found) => <Details run={found} read={read} />}</Loaded>
      )}
    </Page>
  );
}

function Details({ run, read }: { run: Run; read: Read<Run> }) {
  const { id, thread_id, status, attempt, interrupts, output, error, metadata, created_at, ended_at } = run;
  const me = useMe();
  const answer = (answers: Answers) => client.interrupts.answer(thread_id, answers).finally(() => read.mutate());
  return (
    <>
      <Summary run={run} onChange={(changed) => read.mutate(changed)} />
      {error && (
        <Notice tone="danger">
          <strong>The run failed.</strong>
          <p className="as-typed">{error.message}</p>
        </Notice>
      )}
      <Interrupts interrupts={interrupts} isOwn={isOwner(me, run)} onAnswer={answer} />
      {output !== null && <Structured caption="Output" value={output} />}
      {Object.keys(metadata).length > 0 && <Structured caption="Metadata" value={metadata} />}
      <Timeline threadId={thread_id} runId={id} isRunning={!isOver(run)} changedAt={`${status} ${attempt}`} />
      <section className="children stack" aria-label="Child runs">
        <h2>Child runs</h2>
        <RunList
          label="Children"
          filter={{ parent: thread_id, since: created_at, until: ended_at ? justAfter(ended_at) : undefined }}
          empty={null}
        />
      </section>
    </>
  );
}

/** The server's times are cut to milliseconds. */
const justAfter = (time: string): string => new Date(Date.parse(time) + 1).toISOString();

function Summary({ run, onChange }: { run: Run; onChange: (run: Run) => Promise<unknown> }) {
  const { id, thread_id, status, attempt, usage, cost, created_at } = run;
  const me = useMe();
  const parent = useSWR<ThreadDetail>(threadPath(thread_id)).data?.thread.parent;
  const [isCancelling, setCancelling] = useState(false);
  const retry = useAction(() => client.runs.retry(id).then(onChange));
  useNow(isOver(run) ? undefined : 1000);
  const facts = {
    Created: formatTime(new Date(created_at)),
    [isOver(run) ? "Took" : "So far"]: durationOf(run),
    For: nameOf(me, run),
    Attempt: attempt > 1 && attempt,
    Tokens: usage.total_tokens > 0 && formatNumber(usage.total_tokens),
    Cost: cost !== null && formatCost(cost),
  };
  return (
    <section className="card stack" aria-label="Summary">
      <div className="row-head">
        <p className="row" role="status">
          <StatusBadge run={run} />
        </p>
        <Choices key={String(isOver(run))}>
          <Link href={threadHref(thread_id)}>Open thread</Link>
          {parent && <Link href={withQuery("/runs", { thread_id: parent })}>Parent's runs</Link>}
          {status === "failed" && (
            <Button busy={retry.busy} onClick={() => retry.run()}>
              Retry
            </Button>
          )}
          {!isOver(run) && (
            <Button variant="danger" onClick={() => setCancelling(true)}>
              Cancel run
            </Button>
          )}
        </Choices>
      </div>
      <dl className="totals">
        {Object.entries(facts).map(
          ([term, fact]) =>
            fact && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{fact}</dd>
              </div>
            ),
        )}
      </dl>
      <ErrorNotice error={retry.error} />
      {isCancelling && (
        <Dialog
          title="End this run?"
          confirm="End it"
          danger
          onConfirm={() => client.runs.cancel(id).then(onChange)}
          onClose={() => setCancelling(false)}
        >
          <p className="muted">The runs that it has started end too. What its tools have done is not undone.</p>
        </Dialog>
      )}
    </section>
  );
}
