import type { Decision, Prompt } from "everthread/client";
import {
  BookOpen,
  Bot,
  Brain,
  Globe,
  Lightbulb,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestionMark,
  Pencil,
  Search,
  SquareTerminal,
  UserRound,
  Wrench,
} from "lucide-react";
import { type ReactNode, use } from "react";

import { objectIn, prettyJson } from "../api/json";
import { Disclosure } from "../ui/Disclosure";
import { Badge, Spinner, type Tone } from "../ui/feedback";
import { formatDuration, formatTime } from "../ui/format";
import { Verbatim } from "../ui/Verbatim";
import { Attachments } from "./Attachments";
import { ChatContext } from "./context";
import type { Call } from "./entries";
import { Todos } from "./Plan";

const ICONS = new Map<string, LucideIcon>(
  Object.entries({
    search: Search,
    read: BookOpen,
    write: Pencil,
    run: SquareTerminal,
    web: Globe,
    memory: Brain,
    plan: ListChecks,
    agent: Bot,
    think: Lightbulb,
    question: MessageCircleQuestionMark,
    person: UserRound,
  }),
);

/** The states that call for a word. */
const BADGES: Record<string, [Tone, string] | undefined> = {
  awaiting: ["warning", "Needs approval"],
  asking: ["warning", "Needs an answer"],
  held: ["neutral", "Waiting"],
  failed: ["danger", "Failed"],
  denied: ["danger", "Denied"],
  cancelled: ["neutral", "Stopped"],
  unknown: ["warning", "Outcome unknown"],
};

/** One call. `children` is what its subagent did, if it has one. */
export function ToolStep({ call, children }: { call: Call; children?: ReactNode }) {
  const { running, awaiting } = use(ChatContext);
  const { result } = call;
  const args = result?.decisions?.findLast((decision) => decision.args)?.args ?? objectIn(call.args);
  const subagent = call.name === "task" && typeof args?.subagent === "string" ? args.subagent : undefined;
  const state = result?.step?.status ?? stateOfOpenCall(awaiting.get(call.id), running);
  const badge = BADGES[state];
  const Icon = subagent ? Bot : (ICONS.get(result?.step?.icon ?? "") ?? Wrench);
  const gist = subagent ? gistOf([args?.input]) : (result?.step?.label ?? gistOf(Object.values(args ?? {})));
  // A subagent's last reply is the result, and is shown already.
  const showsResult = result && !result.step?.todos && !(children && state === "completed");

  const summary = (
    <>
      {state === "running" ? <Spinner /> : <Icon />}
      <span className="step-name truncate">{subagent ?? call.name}</span>
      <span className="gist truncate">{gist}</span>
      {state === "running" && <span className="aside">Running</span>}
      {badge && <Badge tone={badge[0]}>{badge[1]}</Badge>}
      {result?.started_at && <span className="aside">{formatDuration(result.created_at - result.started_at)}</span>}
    </>
  );
  return (
    <div className="step" role="group" aria-label={subagent ? `Subagent ${subagent}` : `Tool ${call.name}`}>
      <Disclosure summary={summary} suggestOpen={Boolean(children) && !result}>
        {children ??
          (result?.step?.todos ? (
            <Todos todos={result.step.todos} />
          ) : (
            <Verbatim caption="Arguments" text={call.args} />
          ))}
        {result?.decisions?.map((decision) => (
          <DecisionNote key={decision.interruptId} decision={decision} />
        ))}
        {showsResult && <Verbatim caption="Result" text={result.content ?? ""} />}
      </Disclosure>
      {result?.attachments && <Attachments attachments={result.attachments} />}
    </div>
  );
}

function stateOfOpenCall(prompt: Prompt | undefined, running: boolean) {
  if (prompt) return prompt.kind === "question" ? "asking" : "awaiting";
  return running ? "running" : "held";
}

function gistOf(values: unknown[]): string {
  return values
    .filter((value) => typeof value === "string" || typeof value === "number")
    .join(", ")
    .slice(0, 120);
}

function DecisionNote({ decision: { decision, by, at, reason, args } }: { decision: Decision }) {
  const verb = { once: "Allowed once", always: "Always allowed", deny: "Denied", answered: "Answered" }[decision];
  return (
    <>
      <p className="muted">
        {verb}
        {by && ` by ${by}`}, {formatTime(new Date(at / 1000))}
        {reason && `: ${reason}`}
      </p>
      {args && <Verbatim caption="Edited arguments" text={prettyJson(args)} />}
    </>
  );
}
