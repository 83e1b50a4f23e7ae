import type { Approval, ApprovalAnswer, Interrupt } from "everthread/client";
import { ShieldQuestionMark } from "lucide-react";
import { useId, useRef, useState } from "react";

import { Button } from "../ui/Button";
import { Badge } from "../ui/feedback";
import { formatTime } from "../ui/format";
import { DenyForm, EditForm } from "./AnswerForms";
import { questionOf, Subject } from "./Subject";

const CHOSEN = { once: "Allow once", always: "Always allow", deny: "Deny" };

interface Props {
  interrupt: Interrupt<Approval>;
  mayAnswer: boolean;
  /** An answer that waits for those to the other cards. */
  held: ApprovalAnswer | undefined;
  /** Undefined takes a held answer back. */
  onAnswer: (answer: ApprovalAnswer | undefined) => void;
}

export function ApprovalCard({ interrupt, mayAnswer, held, onAnswer }: Props) {
  const { value: prompt, args } = interrupt;
  const [form, setForm] = useState<"deny" | "edit">();
  const card = useRef<HTMLElement>(null);
  const heading = useId();
  const offersAlways = prompt.allowAlways !== false && !prompt.by;

  /** The control that was used goes away, so the card takes the focus. */
  function answer(given: ApprovalAnswer | undefined) {
    card.current?.focus();
    onAnswer(given);
  }
  function closeForm() {
    card.current?.focus();
    setForm(undefined);
  }

  return (
    <section ref={card} className="approval card stack" aria-labelledby={heading} tabIndex={-1}>
      <header className="row">
        <ShieldQuestionMark />
        <h3 id={heading}>
          <span className="visually-hidden">Approval: </span>
          {questionOf(prompt)}
        </h3>
        {prompt.expiresAt && <small className="muted">Expires {formatTime(new Date(prompt.expiresAt))}</small>}
      </header>
      {prompt.message && <p>{prompt.message}</p>}
      {form !== "edit" && <Subject interrupt={interrupt} />}
      {!mayAnswer && <p className="muted">Waiting for somebody with the role {prompt.by?.join(" or ")}.</p>}
      <fieldset disabled={held !== undefined} hidden={!form || (held && form !== "edit")}>
        {form === "deny" && <DenyForm onAnswer={answer} onCancel={closeForm} />}
        {form === "edit" && args && <EditForm args={args} onAnswer={answer} onCancel={closeForm} />}
      </fieldset>
      {held && (
        <div className="row">
          <Badge tone={held.payload === "deny" ? "danger" : "success"}>{CHOSEN[held.payload]}</Badge>
          <span className="muted">Sent once the others are answered.</span>
          <Button variant="quiet" onClick={() => answer(undefined)}>
            Undo
          </Button>
        </div>
      )}
      {mayAnswer && !held && !form && (
        <>
          <div className="row">
            <Button variant="primary" onClick={() => answer({ payload: "once" })}>
              Allow once
            </Button>
            {offersAlways && <Button onClick={() => answer({ payload: "always" })}>Always allow</Button>}
            <Button variant="danger" onClick={() => setForm("deny")}>
              Deny
            </Button>
            {args && prompt.kind !== "memory" && (
              <Button variant="quiet" onClick={() => setForm("edit")}>
                Edit arguments
              </Button>
            )}
          </div>
          {offersAlways && (
            <small className="muted">
              “Always” allows <code>{prompt.detail.suggestedPattern}</code> in all of the owner's threads.
            </small>
          )}
        </>
      )}
    </section>
  );
}
