// Who may answer a prompt, and the answers that are begun and not yet sent.

import type { Answers, Approval, ApprovalAnswer, Interrupt, Me, Prompt } from "everthread/client";

import { hasRole } from "../session/caller";
import { kept } from "../session/kept";
import type { Store } from "../ui/store";

/** The reason with which an owner takes a request back. The model reads it. */
export const WITHDRAWN = "The user has withdrawn this request";

/** All that a user has done on an approval's card. It stays when they leave the card. */
export interface Begun {
  form?: "deny" | "edit";
  reason?: string;
  /** The edited arguments, as typed. */
  args?: string;
  /** An answer that waits for those to the thread's other approvals. */
  held?: ApprovalAnswer;
}

export const NOT_BEGUN: Begun = {};

export const begunOn = ({ interruptId }: Interrupt): Store<Begun> => kept(`approval.${interruptId}`, NOT_BEGUN);

export const isApproval = (interrupt: Interrupt): interrupt is Interrupt<Approval> =>
  interrupt.value.kind !== "question";

export const mayAnswer = (me: Me, { by }: Prompt): boolean => !by || hasRole(me, by);

/** The server takes a person's approvals on a thread all together. Undefined while any of them has no answer. */
export function together(approvals: Interrupt[], last: Answers): Answers | undefined {
  const answers = approvals.map((it) => [it.interruptId, last[it.interruptId] ?? begunOn(it).get().held] as const);
  return answers.every(([, answer]) => answer) ? (Object.fromEntries(answers) as Answers) : undefined;
}
