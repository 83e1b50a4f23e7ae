import type { Answers, Approval, ApprovalAnswer, Interrupt, Me, Question } from "everthread/client";
import { useState } from "react";

import { useMe } from "../api/hooks";
import { refreshLists } from "../api/usePages";
import { ErrorNotice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { ApprovalCard } from "./ApprovalCard";
import { QuestionCard } from "./QuestionCard";

interface Props {
  interrupts: Interrupt[];
  /** Sends the answers, and reads the prompts again. The cards stay disabled until it has. */
  onAnswer: (answers: Answers) => Promise<unknown>;
}

/**
 * One thread's prompts. A question is answered by itself. The server takes a person's approvals all together, so they
 * are held until the last.
 */
export function Approvals({ interrupts, onAnswer }: Props) {
  const me = useMe().data;
  const [held, setHeld] = useState<Record<string, ApprovalAnswer | undefined>>({});
  const isMine = (interrupt: Interrupt) => me !== undefined && mayAnswer(me, interrupt);
  const approvals = interrupts.filter(isApproval);
  const mine = approvals.filter(isMine);
  const send = useAction(post);

  async function post(answers: Answers) {
    await onAnswer(answers);
    refreshLists();
  }

  function answer(id: string, given: ApprovalAnswer | undefined) {
    const all = { ...held, [id]: given };
    const answers = mine.flatMap(({ interruptId }): [string, ApprovalAnswer][] =>
      all[interruptId] ? [[interruptId, all[interruptId]]] : [],
    );
    if (answers.length === mine.length) void send.run(Object.fromEntries(answers));
    else setHeld(all);
  }

  return (
    <fieldset className="approvals stack" role="presentation" disabled={send.busy}>
      {interrupts.filter(isQuestion).map((interrupt) => (
        <QuestionCard
          key={interrupt.interruptId}
          question={interrupt.value}
          mayAnswer={isMine(interrupt)}
          onAnswer={(given) => post({ [interrupt.interruptId]: given })}
        />
      ))}
      {approvals.map((interrupt) => (
        <ApprovalCard
          key={interrupt.interruptId}
          interrupt={interrupt}
          mayAnswer={isMine(interrupt)}
          held={held[interrupt.interruptId]}
          onAnswer={(given) => answer(interrupt.interruptId, given)}
        />
      ))}
      <ErrorNotice error={send.error} />
    </fieldset>
  );
}

const isQuestion = (interrupt: Interrupt): interrupt is Interrupt<Question> => interrupt.value.kind === "question";
const isApproval = (interrupt: Interrupt): interrupt is Interrupt<Approval> => !isQuestion(interrupt);

function mayAnswer(me: Me, { value: { by } }: Interrupt): boolean {
  return !by || me.admin || by.some((role) => me.roles.includes(role));
}
