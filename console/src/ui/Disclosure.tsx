import { ChevronRight } from "lucide-react";
import { type ReactNode, useId, useState } from "react";

interface Props {
  summary: ReactNode;
  /** Followed until the user opens or closes it. */
  suggestOpen?: boolean;
  children: ReactNode;
}

/** A row that unfolds. What it holds is rendered only while it is open. */
export function Disclosure({ summary, suggestOpen = false, children }: Props) {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? suggestOpen;
  const body = useId();
  return (
    <>
      <button
        type="button"
        className="disclosure"
        aria-expanded={isOpen}
        aria-controls={body}
        onClick={() => choose(!isOpen)}
      >
        {summary}
        <ChevronRight className="chevron" />
      </button>
      {isOpen && (
        <div id={body} className="disclosed stack">
          {children}
        </div>
      )}
    </>
  );
}
