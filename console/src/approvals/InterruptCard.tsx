import type { Answers, Interrupt, Question } from "everthread/client";
import { MessageCircleQuestionMark, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";

import type { JsonObject } from "../api/json";
import { refreshLists } from "../api/lists";
import { useMe } from "../session/caller";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { ErrorNotice } from "../ui/feedback";
import { Fields } from "../ui/Fields";
import { formatRoles } from "../ui/format";
import { QueueCard } from "../ui/QueueCard";
import { Time } from "../ui/Time";
import { useAction } from "../ui/useAction";
import { begunOn, isApproval, mayAnswer, NOT_BEGUN, WITHDRAWN } from "./answers";
import { ApprovalChoices } from "./ApprovalChoices";
import { enteredFor, NOTHING_ENTERED, QuestionChoices } from "./QuestionChoices";
import { reviewOf } from "./review";
import { argsOf, Arguments, Subject } from "./Subject";
import { questionOf } from "./words";

interface Props {
  interrupt: Interrupt;
  /** All that are pending on its thread. */
  pending: Interrupt[];
  /** The thread is the user's own. */
  isOwn: boolean;
  /** Sends the answers, and resolves once `pending` shows that. */
  onAnswer: (answers: Answers) => Promise<unknown>;
  /** Who is asking, and what led to it. */
  context?: ReactNode;
  /** Given once it no longer waits. It takes the place of the buttons. */
  outcome?: ReactNode;
  /** The arguments that were approved in the place of the call's own. */
  edited?: JsonObject;
}

/** A request for consent, or a question. */
export function InterruptCard({ interrupt, pending, isOwn, onAnswer, context, outcome, edited }: Props) {
  const { interruptId, value: prompt } = interrupt;
  const me = useMe();
  const card = useRef<HTMLElement>(null);
  const heading = useId();
  const takeFocus = () => card.current?.focus({ preventScroll: true });
  const send = useAction(async (read: () => Answers) => {
    const answers = read();
    takeFocus();
    await onAnswer(answers);
    for (const answered of pending.filter((it) => it.interruptId in answers)) {
      begunOn(answered).set(NOT_BEGUN);
      enteredFor(answered.interruptId).set(NOTHING_ENTERED);
    }
    void refreshLists();
  });
  const isQuestion = prompt.kind === "question";
  const args = isQuestion ? undefined : argsOf(prompt, interrupt.args);
  const withdrawal = isQuestion
    ? ({ status: "cancelled" } as const)
    : ({ payload: "deny", reason: WITHDRAWN } as const);

  const choices = !mayAnswer(me, prompt) ? (
    <Choices>
      <p className="muted">Waiting for {formatRoles(prompt.by ?? [])}.</p>
      {isOwn && <Button onClick={() => send.run(() => ({ [interruptId]: withdrawal }))}>Withdraw</Button>}
    </Choices>
  ) : isApproval(interrupt) ? (
    <ApprovalChoices
      interrupt={interrupt}
      args={args}
      approvals={pending.filter((other) => isApproval(other) && mayAnswer(me, other.value))}
      isOwn={isOwn}
      onAnswer={(answers) => send.run(() => answers)}
      onLeave={takeFocus}
    />
  ) : (
    isQuestion && <QuestionChoices question={prompt} onAnswer={(read) => send.run(() => ({ [interruptId]: read() }))} />
  );

  return (
    <QueueCard ref={card} isDone={Boolean(outcome)} aria-labelledby={heading}>
      <header className="row">
        {isQuestion ? <MessageCircleQuestionMark /> : <ShieldQuestionMark />}
        <h2 id={heading} dir="auto">
          {isQuestion ? headingOf(prompt) : questionOf(prompt)}
        </h2>
        {prompt.expiresAt && !outcome && (
          <small className="muted">
            Expires <Time at={prompt.expiresAt} />
          </small>
        )}
      </header>
      {context}
      {prompt.message && (
        <p className="as-typed" dir="auto">
          {prompt.message}
        </p>
      )}
      {isQuestion ? (
        <QuestionData {...prompt.detail} />
      ) : edited ? (
        <Arguments args={edited} />
      ) : (
        <Subject asked={prompt} args={args} />
      )}
      {outcome ?? (
        <fieldset className="stack" role="presentation" disabled={send.busy}>
          {choices}
        </fieldset>
      )}
      <ErrorNotice error={send.error} />
    </QueueCard>
  );
}

const hasData = (value: unknown): boolean => value !== undefined && typeof value !== "string";

/** A graph's data is the question's text too, unless the server has words for it. */
function headingOf({ detail: { question, value } }: Question): string {
  return (
    reviewOf(value)?.heading ?? (hasData(value) && /^[[{]/.test(question) ? "The graph needs an answer" : question)
  );
}

function QuestionData({ value }: Question["detail"]) {
  return (
    hasData(value) && (
      <div className="arguments">
        <Fields value={value} />
      </div>
    )
  );
}
