import type { ApiError, Message, ThreadDetail } from "everthread/client";
import { ChartNoAxesGantt } from "lucide-react";
import useSWR from "swr";

import { client, EVERY_MESSAGE, threadPath } from "../api/client";
import { POLL } from "../api/hooks";
import { PageBody } from "../shell/Page";
import { EmptyState, ErrorNotice, Loading, Notice } from "../ui/feedback";
import { formatCount, formatDuration, formatTime } from "../ui/format";
import { SpanRow } from "./SpanRow";
import { scaleOf, timeIn } from "./time";
import { type Turn, turnsOf } from "./turns";

/** The largest page that the server gives. */
const MESSAGES = 1000;
/** Milliseconds between reads while a run is going. */
const WHILE_RUNNING = 1000;

interface History {
  turns: Turn[];
  truncated: boolean;
}

async function readHistory(id: string, running: boolean): Promise<History> {
  const [{ messages, hasMore }, interrupts] = await Promise.all([
    client.threads.messages(id, { ...EVERY_MESSAGE, limit: MESSAGES }),
    client.interrupts.list(id),
  ]);
  const asking = new Map(interrupts.map(({ value }) => [value.toolCallId, value]));
  return { turns: turnsOf(messages, { now: Date.now() * 1000, running, asking }), truncated: hasMore };
}

/** A thread's turns, newest first, each as a waterfall. */
export function Timeline({ threadId }: { threadId: string }) {
  const status = useSWR<ThreadDetail>(threadPath(threadId), { refreshInterval: POLL }).data?.status;
  const running = status?.state === "running";
  // The messages of a thread at rest are read again only when its status changes.
  const { data, error } = useSWR<History, ApiError>(
    status && ["timeline", threadId, status.since],
    () => readHistory(threadId, running),
    { keepPreviousData: true, refreshInterval: running ? WHILE_RUNNING : 0 },
  );
  return (
    <PageBody>
      <ErrorNotice error={error} />
      {!data && !error && <Loading />}
      {data?.turns.length === 0 && (
        <EmptyState icon={ChartNoAxesGantt} title="Nothing to show yet">
          <p>Once a model or a tool has worked on this thread, each turn shows here with its time and tokens.</p>
        </EmptyState>
      )}
      {data?.turns.toReversed().map((turn) => (
        <Waterfall key={turn.opener.id} turn={turn} />
      ))}
      {data?.truncated && <Notice>The timeline covers the latest {formatCount(MESSAGES, "message")}.</Notice>}
    </PageBody>
  );
}

function titleOf({ role, subagent_id, subagent_name, content, attachments }: Message): string {
  if (role !== "user") return "Continued from earlier";
  if (subagent_id) return `Report from ${subagent_name ?? "a subagent"}`;
  return content?.slice(0, 200) || attachments?.map(({ name }) => name).join(", ") || "Empty message";
}

function Waterfall({ turn }: { turn: Turn }) {
  const title = titleOf(turn.opener);
  const scale = scaleOf(turn);
  const tokens = turn.spans.reduce((sum, { message }) => sum + (message?.usage?.total_tokens ?? 0), 0);
  const kinds = (
    [
      ["model", "Model"],
      ["tool", "Tools"],
      ["approval", "Approval"],
    ] as const
  ).filter(([kind]) => turn.spans.some((span) => span.kind === kind));
  return (
    <article className="card waterfall" aria-label={title}>
      <header>
        <h2 className="truncate">{title}</h2>
        <span className="muted wide-only">{formatTime(new Date(turn.start / 1000))}</span>
      </header>
      <dl className="waterfall-totals">
        <div>
          <dt>Total</dt>
          <dd>{formatDuration(turn.end - turn.start)}</dd>
        </div>
        {kinds.map(([kind, label]) => (
          <div key={kind} data-kind={kind}>
            <dt>{label}</dt>
            <dd>{formatDuration(timeIn(turn, kind))}</dd>
          </div>
        ))}
        {tokens > 0 && (
          <div>
            <dt>Tokens</dt>
            <dd>{tokens.toLocaleString("en")}</dd>
          </div>
        )}
      </dl>
      <ol className="plain-list">
        {turn.spans.map((span) => (
          <li key={span.id}>
            <SpanRow span={span} turnStart={turn.start} scale={scale} />
          </li>
        ))}
      </ol>
    </article>
  );
}
