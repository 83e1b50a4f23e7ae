import type { Usage } from "everthread/client";
import {
  Bot,
  Code,
  Hand,
  type LucideIcon,
  MessageCircleQuestionMark,
  Moon,
  Network,
  RefreshCw,
  ScrollText,
  Sparkles,
  Wrench,
} from "lucide-react";
import { useState } from "react";

import { RequestButton } from "../agents/RequestButton";
import { verdictOf } from "../approvals/words";
import { Badge, type Tone } from "../ui/feedback";
import { formatCount, formatDuration, formatNumber, formatTime, type Micros } from "../ui/format";
import { type Placed, type Scale, WAITS } from "./time";
import type { Bar } from "./turns";

const KINDS: Record<Bar["kind"], [LucideIcon, (name: string | null) => string]> = {
  model: [Sparkles, (name) => name ?? "Model"],
  retry: [RefreshCw, () => "Pause before retrying"],
  summary: [ScrollText, () => "Summary of earlier turns"],
  tool: [Wrench, (name) => name ?? "Tool"],
  subagent: [Bot, (name) => name ?? "Subagent"],
  approval: [Hand, (name) => (name ? `Approval of ${name}` : "Approval")],
  question: [MessageCircleQuestionMark, () => "Question"],
  step: [Code, (name) => name ?? "The app's code"],
  sleep: [Moon, () => "Sleep"],
  children: [Network, () => "Child runs"],
};

const TONES: Record<Bar["status"], Tone | undefined> = {
  completed: undefined,
  running: "accent",
  waiting: "warning",
  failed: "danger",
  unknown: "danger",
  cancelled: "neutral",
  denied: "danger",
};

interface Props {
  threadId: string;
  bar: Placed;
  turnStart: Micros;
  scale: Scale;
}

/** One bar of the waterfall, which opens to show what went in and came out. */
export function BarRow({ threadId, bar, turnStart, scale }: Props) {
  const { kind, name, depth, status, start, end, usage, message_id } = bar;
  const [isOpen, setOpen] = useState(false);
  const [Icon, label] = KINDS[kind];
  const tone = TONES[status];
  return (
    <details
      className="bar"
      data-kind={kind}
      data-depth={depth}
      data-status={status}
      data-waits={WAITS.includes(kind) || undefined}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <span className="bar-name">
          <Icon />
          <span className="truncate">{label(name)}</span>
          {tone && <Badge tone={tone}>{status}</Badge>}
        </span>
        <svg className="bar-track" aria-hidden>
          <line x1={`${scale.at(start) * 100}%`} x2={`${scale.at(end) * 100}%`} y1="50%" y2="50%" />
        </svg>
        <span className="bar-figure">{usage && formatCount(usage.total_tokens, "token")}</span>
        <span className="bar-figure">{formatDuration(end - start)}</span>
      </summary>
      {isOpen && (
        <div className="bar-details">
          <dl>
            {particulars(bar, turnStart).map(
              ([term, text]) =>
                text && (
                  <div key={term}>
                    <dt>{term}</dt>
                    <dd dir="auto">{text}</dd>
                  </div>
                ),
            )}
          </dl>
          {kind === "model" && message_id && <RequestButton threadId={threadId} messageId={message_id} />}
        </div>
      )}
    </details>
  );
}

function particulars(bar: Placed, turnStart: Micros): [term: string, text: string | null | undefined][] {
  const { kind, start, until, input, output, error, decision, usage } = bar;
  return [
    ["Started", `${formatDuration(start - turnStart)} into the turn`],
    ["Due", kind === "sleep" && until ? formatTime(new Date(until / 1000)) : undefined],
    ["Tokens", usage && breakdown(usage)],
    [kind === "question" ? "Question" : "Arguments", input],
    [kind === "model" ? "Reply" : "Result", output],
    ["Error", error],
    ["Decision", decision && verdictOf(decision)],
    ["Edited to", decision?.args && JSON.stringify(decision.args)],
    ["Answer", decision?.answer === undefined ? undefined : JSON.stringify(decision.answer)],
    ["Reason", decision?.by && decision.reason],
  ];
}

function breakdown({ input_tokens, cache_read_tokens, output_tokens, reasoning_tokens }: Usage): string {
  const cached = cache_read_tokens ? ` (${formatNumber(cache_read_tokens)} cached)` : "";
  const reasoning = reasoning_tokens ? ` (${formatNumber(reasoning_tokens)} reasoning)` : "";
  return `${formatNumber(input_tokens)} in${cached}, ${formatNumber(output_tokens)} out${reasoning}`;
}
