import type { Decision } from "everthread/client";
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
import type { ReactNode } from "react";
import { Link } from "wouter";

import { objectIn, prettyJson } from "../api/json";
import { verdictOf } from "../approvals/words";
import { threadHref } from "../shell/links";
import { Disclosure } from "../ui/Disclosure";
import { Badge, Spinner } from "../ui/feedback";
import { formatDuration, formatTime } from "../ui/format";
import { Verbatim } from "../ui/Verbatim";
import { Attachments } from "./Attachments";
import type { Call } from "./entries";
import { Todos } from "./Plan";
import { useCallState } from "./useCallState";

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

/** What a workflow's `ctx.ask` calls. */
const ASK = "ctx:ask";

/** One call. `children` is what its subagent did, if it has one. */
export function ToolStep({ call, children }: { call: Call; children?: ReactNode }) {
  const { result } = call;
  const state = useCallState(call);
  const args = result?.decisions?.findLast((decision) => decision.args)?.args ?? objectIn(call.args);
  const subagent = call.name === "task" && typeof args?.subagent === "string" ? args.subagent : undefined;
  const child = result?.subagent_id;
  const Icon = subagent ? Bot : (ICONS.get(result?.step?.icon ?? "") ?? Wrench);
  const gist = subagent ? gistOf([args?.input]) : (result?.step?.label ?? gistOf(Object.values(args ?? {})));
  // A subagent's last reply is the result, and is shown already. A background one's result is only its thread's id.
  const showsResult = result && !result.step?.todos && !child && !(children && result.step?.status === "completed");
  const took = !child && result?.started_at && formatDuration(result.created_at - result.started_at);

  const summary = (
    <>
      {state === "running" ? <Spinner /> : <Icon />}
      <span className="step-name truncate">{subagent ?? (call.name === ASK ? "Question" : call.name)}</span>
      <span className="gist truncate">{gist}</span>
      {state === "running" ? (
        <span className="aside">Running</span>
      ) : (
        state && <Badge tone={state[0]}>{state[1]}</Badge>
      )}
      {took && <span className="aside">{took}</span>}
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
        {child && <Link href={threadHref(child)}>Open its thread</Link>}
      </Disclosure>
      {result?.attachments && <Attachments attachments={result.attachments} />}
    </div>
  );
}

function gistOf(values: unknown[]): string {
  return values
    .filter((value) => typeof value === "string" || typeof value === "number")
    .join(", ")
    .slice(0, 120);
}

function DecisionNote({ decision }: { decision: Decision }) {
  const { by, at, reason, args } = decision;
  return (
    <>
      <p className="muted">
        {verdictOf(decision)}, {formatTime(new Date(at / 1000))}
        {by && reason && `: ${reason}`}
      </p>
      {args && <Verbatim caption="Edited arguments" text={prettyJson(args)} />}
    </>
  );
}
