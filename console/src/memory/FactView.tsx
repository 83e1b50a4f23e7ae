import { useTitles } from "../api/hooks";
import { scopeOf } from "../approvals/words";
import { Badge } from "../ui/feedback";
import { formatName, formatTime } from "../ui/format";
import type { Fact } from "./facts";

const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

/** A fact's sentence and fields. Those that differ from the fact in `against` are marked. */
export function FactView({ fact, against }: { fact: Fact; against?: Fact }) {
  const differs = (key: string) => against && JSON.stringify(against.data[key]) !== JSON.stringify(fact.data[key]);
  return (
    <div className="fact">
      <p dir="auto">{fact.content}</p>
      <dl>
        {Object.entries(fact.data).map(([key, value]) => (
          <div key={key}>
            <dt>{formatName(key)}</dt>
            <dd>{differs(key) ? <mark>{show(value)}</mark> : show(value)}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

/** Whose a fact is, and since when. */
export function FactOrigin({ fact }: { fact: Fact }) {
  const parts = [
    scopeOf(fact.namespace, useTitles()),
    fact.confidence < 1 && `${Math.round(fact.confidence * 100)}% confident`,
    formatTime(new Date(fact.updatedAt)),
  ];
  return (
    <div className="row fact-origin">
      <span>{parts.filter(Boolean).join(" · ")}</span>
      {[...new Set(fact.tags)].map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </div>
  );
}
