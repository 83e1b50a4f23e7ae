import type { Answers, Interrupt } from "everthread/client";

import { InterruptCard } from "./InterruptCard";

interface Props {
  interrupts: Interrupt[];
  /** The thread is the user's own. */
  isOwn: boolean;
  onAnswer: (answers: Answers) => Promise<unknown>;
}

/** One thread's pending prompts. */
export function Interrupts({ interrupts, ...rest }: Props) {
  return interrupts.map((interrupt) => (
    <InterruptCard key={interrupt.interruptId} interrupt={interrupt} pending={interrupts} {...rest} />
  ));
}
