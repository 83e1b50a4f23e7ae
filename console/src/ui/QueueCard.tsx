import { type ComponentProps, type RefObject, useLayoutEffect, useRef } from "react";

interface Props extends ComponentProps<"section"> {
  ref: RefObject<HTMLElement | null>;
  isDone: boolean;
}

/** A card that asks for a decision. It does not shrink once that is made, so the cards below it stay where they are. */
export function QueueCard({ ref, isDone, className = "", ...rest }: Props) {
  const height = useRef(0);
  useLayoutEffect(() => {
    const card = ref.current!;
    card.style.minHeight = isDone ? `${height.current}px` : "";
    if (!isDone) height.current = card.offsetHeight;
  });
  return (
    <section ref={ref} className={`queue-card card stack ${className}`} data-done={isDone} tabIndex={-1} {...rest} />
  );
}
