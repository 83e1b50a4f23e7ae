import type { Answers, Approval, ApprovalAnswer, Interrupt } from "everthread/client";
import { useState } from "react";

import { useTitles } from "../api/hooks";
import { type JsonObject, prettyJson } from "../api/json";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Badge } from "../ui/feedback";
import { useStore } from "../ui/store";
import { DenyForm, EditForm } from "./AnswerForms";
import { type Begun, begunOn, NOT_BEGUN, together } from "./answers";
import { coverageOf, ruleKeyOf } from "./words";

const CHOSEN = { once: "Approved", always: "Always allowed", deny: "Denied" };

interface Props {
  interrupt: Interrupt<Approval>;
  args: JsonObject | undefined;
  /** All of the thread's approvals that are this user's to answer, this one included. */
  approvals: Interrupt[];
  isOwn: boolean;
  onAnswer: (answers: Answers) => void;
  /** Called before the control that was used goes away. */
  onLeave: () => void;
}

/** The ways to answer a request for consent. */
export function ApprovalChoices({ interrupt, args, approvals, isOwn, onAnswer, onLeave }: Props) {
  const { interruptId, value: prompt } = interrupt;
  const store = begunOn(interrupt);
  const begun = useStore(store);
  const [takesFocus, setTakesFocus] = useState(false);
  const titleOf = useTitles();
  const change = (changed: Begun) => store.set({ ...begun, ...changed });

  function answer(given: ApprovalAnswer) {
    onLeave();
    const all = together(approvals, { [interruptId]: given });
    change({ held: all ? undefined : given });
    if (all) onAnswer(all);
  }
  function open(form: Begun) {
    setTakesFocus(true);
    change(form);
  }
  function back(to: Begun) {
    onLeave();
    store.set(to);
  }

  const { held } = begun;
  if (held) {
    const isLast = together(approvals, {}) !== undefined;
    return (
      <Choices key="held">
        <Badge tone={held.payload === "deny" ? "danger" : "success"}>
          {CHOSEN[held.payload]}
          {held.args && " with your edit"}
        </Badge>
        {isLast ? (
          <Button variant="primary" onClick={() => answer(held)}>
            Send now
          </Button>
        ) : (
          <span className="muted">Sent once this thread's other requests are answered.</span>
        )}
        <Button variant="quiet" onClick={() => back({ ...begun, held: undefined })}>
          Undo
        </Button>
      </Choices>
    );
  }
  const form = { takesFocus, onAnswer: answer, onCancel: () => back(NOT_BEGUN) };
  if (begun.form === "deny")
    return <DenyForm {...form} text={begun.reason ?? ""} onChange={(reason) => change({ reason })} />;
  if (begun.form === "edit")
    return <EditForm {...form} text={begun.args ?? ""} onChange={(text) => change({ args: text })} />;

  // The rule would be the owner's, and nobody else could list or revoke it.
  const pattern = isOwn && prompt.allowAlways !== false && !prompt.patternFallsShort && prompt.detail.suggestedPattern;
  return (
    <>
      <Choices>
        <Button variant="primary" onClick={() => answer({ payload: "once" })}>
          Approve
        </Button>
        {pattern && <Button onClick={() => answer({ payload: "always" })}>Always allow</Button>}
        <Button variant="danger" onClick={() => open({ form: "deny" })}>
          Deny
        </Button>
        {args && prompt.kind !== "memory" && (
          <Button variant="quiet" onClick={() => open({ form: "edit", args: prettyJson(args) })}>
            Edit arguments
          </Button>
        )}
      </Choices>
      {pattern && (
        <small className="muted">
          “Always” allows {coverageOf(ruleKeyOf(prompt), pattern, titleOf)}, in all of your threads. You can revoke that
          in the inbox, under Rules.
        </small>
      )}
    </>
  );
}
