import type { Usage } from "everthread/client";
import { Bot, Hand, type LucideIcon, Sparkles, Wrench } from "lucide-react";

import { Badge, type Tone } from "../ui/feedback";
import { formatCount, formatDuration, type Micros } from "../ui/format";
import type { Span } from "./turns";

const ICONS: Record<Span["kind"], LucideIcon> = { model: Sparkles, tool: Wrench, subagent: Bot, approval: Hand };

const TONES: Record<NonNullable<Span["outcome"]>, Tone> = {
  running: "accent",
  waiting: "warning",
  failed: "danger",
  unknown: "danger",
  cancelled: "neutral",
  denied: "danger",
};

interface Props {
  span: Span;
  turnStart: Micros;
  scale: (moment: Micros) => number;
}

/** One bar of the waterfall, which opens to show what went in and came out. */
export function SpanRow({ span, turnStart, scale }: Props) {
  const { kind, name, depth, outcome, start, end, message } = span;
  const Icon = ICONS[kind];
  return (
    <details className="span" data-kind={kind} data-depth={depth}>
      <summary>
        <span className="span-name">
          <Icon />
          <span className="truncate">{name}</span>
          {outcome && <Badge tone={TONES[outcome]}>{outcome}</Badge>}
        </span>
        <svg className="span-track" aria-hidden>
          <line x1={`${scale(start) * 100}%`} x2={`${scale(end) * 100}%`} y1="50%" y2="50%" />
        </svg>
        <span className="span-figure">{message?.usage && formatCount(message.usage.total_tokens, "token")}</span>
        <span className="span-figure">{formatDuration(end - start)}</span>
      </summary>
      <dl>
        {[["Started", `${formatDuration(start - turnStart)} into the turn`], ...particulars(span)].map(
          ([term, text]) =>
            text && (
              <div key={term}>
                <dt>{term}</dt>
                <dd>{text}</dd>
              </div>
            ),
        )}
      </dl>
    </details>
  );
}

function particulars({ kind, message, call }: Span): [term: string, text: string | null | undefined][] {
  const decision = message?.decisions?.at(-1);
  if (kind === "model")
    return [
      ["Tokens", message?.usage && breakdown(message.usage)],
      ["Reply", message?.content],
    ];
  if (kind === "approval") {
    const answer = decision && `${decision.decision}, by ${decision.by ?? "default"}`;
    return [
      ["Arguments", call?.function.arguments],
      ["Answer", answer],
      ["Reason", decision?.reason],
    ];
  }
  const args = decision?.args ? JSON.stringify(decision.args) : call?.function.arguments;
  return [
    ["Arguments", args],
    ["Result", message?.content],
  ];
}

const part = (count: number, what: string): string => `${count.toLocaleString("en")} ${what}`;

function breakdown({ input_tokens, cache_read_tokens, output_tokens, reasoning_tokens }: Usage): string {
  const cached = cache_read_tokens ? ` (${part(cache_read_tokens, "cached")})` : "";
  const reasoning = reasoning_tokens ? ` (${part(reasoning_tokens, "reasoning")})` : "";
  return `${part(input_tokens, "in")}${cached}, ${part(output_tokens, "out")}${reasoning}`;
}
