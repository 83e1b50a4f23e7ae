import { Check, CheckCheck } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "wouter";

import { PAGE } from "../api/lists";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Badge, EmptyState, ErrorNotice, type Tone } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { QueueCard } from "../ui/QueueCard";
import { QueueEnd } from "../ui/QueueEnd";
import { useAction } from "../ui/useAction";
import { useLingering } from "../ui/useLingering";
import { approve, type Effect, effectOf, type Fact, reject, useCandidates } from "./facts";
import { FactOrigin, FactView } from "./FactView";

const EFFECTS: Record<Effect, { tone: Tone; before: string; after: string }> = {
  activated: { tone: "accent", before: "New fact", after: "Remembered." },
  superseded: { tone: "warning", before: "Replaces a fact", after: "Replaced the old fact." },
  deduped: { tone: "neutral", before: "Already known", after: "Already known, so nothing changed." },
  forgotten: { tone: "danger", before: "Forgets a fact", after: "Forgotten." },
};

export function Candidates() {
  const read = useCandidates();
  return <Loaded read={read}>{({ candidates }) => <Cards facts={candidates} refresh={() => read.mutate()} />}</Loaded>;
}

function Cards({ facts, refresh }: { facts: Fact[]; refresh: () => Promise<unknown> }) {
  const [cards, clear] = useLingering(facts, ({ id }) => id);
  const [limit, setLimit] = useState(PAGE);
  if (cards.length === 0) {
    return (
      <EmptyState icon={CheckCheck} title="Nothing to review">
        <p>What an agent wants to remember waits here until you approve it.</p>
        <Link href="/memory/records">See what is remembered</Link>
      </EmptyState>
    );
  }
  return (
    <>
      {cards.slice(0, limit).map(({ key, item, isGone }) => (
        <Candidate key={key} fact={item} isGone={isGone} refresh={refresh} />
      ))}
      {cards.length > limit && <Button onClick={() => setLimit(limit + PAGE)}>Show more</Button>}
      <QueueEnd waiting={facts.length} done={cards.length - facts.length} onClear={clear} />
    </>
  );
}

function Candidate({ fact, isGone, refresh }: { fact: Fact; isGone: boolean; refresh: () => Promise<unknown> }) {
  const card = useRef<HTMLElement>(null);
  const [verdict, setVerdict] = useState<string>();
  const decide = useAction(async (approved: boolean) => {
    card.current?.focus({ preventScroll: true });
    setVerdict(approved ? EFFECTS[(await approve(fact)).action].after : await reject(fact).then(() => "Rejected."));
    await refresh();
  });
  const outcome = verdict ?? (isGone && "No longer waiting.");
  const shown = (fact.forgets && fact.current) || fact;
  const { tone, before } = EFFECTS[effectOf(fact)];
  return (
    <QueueCard ref={card} className="candidate" isDone={Boolean(outcome)} aria-label={shown.content}>
      <header className="row">
        <Badge tone={tone}>{before}</Badge>
        <FactOrigin fact={fact} />
      </header>
      {fact.current && !fact.forgets ? (
        <div className="fact-change">
          <figure data-tone="danger">
            <figcaption>Current</figcaption>
            <FactView fact={fact.current} against={fact} />
          </figure>
          <figure data-tone="success">
            <figcaption>Proposed</figcaption>
            <FactView fact={fact} against={fact.current} />
          </figure>
        </div>
      ) : (
        <FactView fact={shown} />
      )}
      {outcome ? (
        <p className="outcome row" role="status">
          {outcome}
        </p>
      ) : (
        // What the card says it would do may change under the pointer too.
        <Choices key={fact.current?.id}>
          <Button variant="primary" busy={decide.busy} onClick={() => decide.run(true)}>
            <Check />
            Approve
          </Button>
          <Button busy={decide.busy} onClick={() => decide.run(false)}>
            Reject
          </Button>
        </Choices>
      )}
      {!outcome && <ErrorNotice error={decide.error} />}
    </QueueCard>
  );
}
