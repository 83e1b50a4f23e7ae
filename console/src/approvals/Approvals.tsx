import { useState } from "react";

import { useMe } from "../api/hooks";
import { answerPrompts } from "../api/threads";
import type { Answer, Interrupt, Me } from "../api/types";
import { refreshLists } from "../api/usePages";
import { ErrorNotice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { ApprovalCard } from "./ApprovalCard";

interface Props {
  threadId: string;
  interrupts: Interrupt[];
  /** Reads the prompts again. The cards stay disabled until it has. */
  onAnswered: () => Promise<unknown>;
}

/** One thread's prompts. The server takes a person's answers all together, so they are held until the last. */
export function Approvals({ threadId, interrupts, onAnswered }: Props) {
  const me = useMe().data;
  const [held, setHeld] = useState<Record<string, Answer | undefined>>({});
  const mine = interrupts.filter((interrupt) => me && mayAnswer(me, interrupt));
  const send = useAction(async (answers: [string, Answer][]) => {
    await answerPrompts(threadId, answers);
    refreshLists();
    await onAnswered();
  });

  function answer(id: string, given: Answer | undefined) {
    const all = { ...held, [id]: given };
    const answers = mine.flatMap(({ interruptId }): [string, Answer][] =>
      all[interruptId] ? [[interruptId, all[interruptId]]] : [],
    );
    if (answers.length === mine.length) void send.run(answers);
    else setHeld(all);
  }

  return (
    <fieldset className="approvals stack" role="presentation" disabled={send.busy}>
      {interrupts.map((interrupt) => (
        <ApprovalCard
          key={interrupt.interruptId}
          interrupt={interrupt}
          mayAnswer={mine.includes(interrupt)}
          held={held[interrupt.interruptId]}
          onAnswer={(given) => answer(interrupt.interruptId, given)}
        />
      ))}
      <ErrorNotice error={send.error} />
    </fieldset>
  );
}

function mayAnswer(me: Me, { value: { by } }: Interrupt): boolean {
  return !by || me.admin || by.some((role) => me.roles.includes(role));
}
