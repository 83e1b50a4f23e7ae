// Prompts, rules and decisions in plain words.

import type { Approval, Decision } from "everthread/client";

import type { Schemas } from "../api/client";
import { structureIn } from "../api/json";
import { WITHDRAWN } from "./answers";

/** A recorded decision has the same `kind` and `detail` as its prompt. */
export type Asked = {
  [Kind in Approval["kind"]]: Pick<Extract<Approval, { kind: Kind }>, "kind" | "detail">;
}[Approval["kind"]];

const OPERATIONS: Record<string, [question: string, rule: string] | undefined> = {
  readFile: ["Read a file", "reading every file in"],
  writeFile: ["Write a file", "writing every file in"],
  listDir: ["List a folder", "listing every folder in"],
};

const WITHOUT_ANSWER: Record<string, string | undefined> = {
  expired: "Expired",
  superseded: "Dropped for a new message",
  cancelled: "Dropped with its run",
};

const OUTCOMES: Record<string, string | undefined> = {
  completed: "It was carried out.",
  failed: "It was tried, and failed.",
  unknown: "It was interrupted, and may or may not have had its effect.",
  cancelled: "It was stopped.",
  denied: "It was not carried out.",
};

export function questionOf({ kind, detail }: Asked): string {
  if (kind === "tool") return `Run ${detail.toolName}?`;
  if (kind === "subagent") return `Hand a task to ${detail.subagentName}?`;
  if (kind === "path") return `${OPERATIONS[detail.operation]?.[0] ?? "Use a path"} outside the workspace?`;
  if (kind === "command") return "Run this command?";
  return detail.newContent ? "Replace this memory?" : "Forget this memory?";
}

/** The key of the rule that `always` would save. */
export function ruleKeyOf({ kind, detail }: Asked): string {
  return kind === "path" ? detail.operation : kind === "command" ? "bash" : kind;
}

/** What a rule allows, as the end of a sentence. `titleOf` names an agent. */
export function coverageOf(key: string, pattern: string, titleOf: (route: string) => string): string {
  if (key === "tool") return `every call of ${pattern}, whatever its arguments`;
  if (key === "bash") return `every command that starts with “${pattern}”`;
  if (key === "subagent") {
    const [parent = "", name] = (structureIn(pattern) ?? []) as string[];
    return `every task that ${titleOf(parent.slice(1))} hands to ${name}`;
  }
  if (key === "memory") {
    const route = /(?:^|\|)route=\/([^|]*)/.exec(pattern)?.[1];
    return `replacing and forgetting ${route ? `whatever ${titleOf(route)} remembers` : `the memories of ${scopeOf(pattern, titleOf)}`}`;
  }
  return `${OPERATIONS[key]?.[1] ?? key} ${pattern} and below`;
}

/** Whose memories a namespace holds. */
export function scopeOf(namespace: string, titleOf: (route: string) => string): string {
  const parts = namespace
    .split("|")
    .filter(Boolean)
    .map((part) => {
      const [, dimension, value = ""] = /^([^=]*)=(.*)$/s.exec(part) ?? [];
      if (dimension === "route") return titleOf(value.slice(1));
      return dimension === "user" || dimension === "agent"
        ? value
        : `${dimension === "in" ? "tenant" : dimension} ${value}`;
    });
  return parts.join(", ");
}

/** "Approved by sam", "Expired". */
export function verdictOf({
  decision,
  by,
  reason,
  withdrawn,
}: Pick<Decision, "reason"> & Partial<Pick<Schemas["RecordedDecision"], "decision" | "by" | "withdrawn">>): string {
  if (!by) return WITHOUT_ANSWER[reason ?? ""] ?? "Dropped";
  if (withdrawn || reason === WITHDRAWN) return `Withdrawn by ${by}`;
  const verb = { once: "Approved", always: "Always allowed", answered: "Answered" }[decision ?? ""] ?? "Denied";
  return `${verb} by ${by}`;
}

/** What came of the call. Undefined where the verdict says it all. */
export function outcomeOf({ decision, outcome, kind }: Schemas["RecordedDecision"]): string | undefined {
  if (decision === "deny" || kind === "question") return undefined;
  return outcome ? OUTCOMES[outcome] : "It has no result yet.";
}
