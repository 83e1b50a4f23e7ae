import { Brain, SearchX, Trash2 } from "lucide-react";
import { type FormEvent, useEffect, useState } from "react";
import { Link } from "wouter";

import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { EmptyState, ErrorNotice, Loading } from "../ui/feedback";
import { type Fact, forget, useRecords } from "./facts";
import { FactOrigin, FactView } from "./FactView";

/** A search may call an embedding model, so it waits this many milliseconds for the typing to pause. */
const PAUSE = 250;

export function Records() {
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  const [doomed, setDoomed] = useState<Fact>();
  const { data: pages, error, isLoading, mutate, setSize } = useRecords(query);
  // Pages overlap when a fact arrives between two reads.
  const facts = [...new Map(pages?.flatMap((page) => page.records).map((fact) => [fact.id, fact])).values()];

  useEffect(() => {
    const timer = setTimeout(setQuery, PAUSE, typed.trim());
    return () => clearTimeout(timer);
  }, [typed]);

  function searchAtOnce(event: FormEvent) {
    event.preventDefault();
    setQuery(typed.trim());
  }

  return (
    <>
      <form className="field" role="search" onSubmit={searchAtOnce}>
        <input
          type="search"
          aria-label="Search memory"
          placeholder="Search as an agent would"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </form>
      <ErrorNotice error={error} />
      {facts.length > 0 ? (
        <ul className="plain-list card records" aria-label="Records">
          {facts.map((fact) => (
            <li key={fact.id}>
              <div className="stack">
                <FactView fact={fact} />
                <FactOrigin fact={fact} />
              </div>
              <IconButton icon={Trash2} label="Delete" onClick={() => setDoomed(fact)} />
            </li>
          ))}
        </ul>
      ) : isLoading ? (
        <Loading />
      ) : (
        !error && <NoRecords query={query} />
      )}
      {pages?.at(-1)?.hasMore && <Button onClick={() => setSize(pages.length + 1)}>Show more</Button>}
      {doomed && (
        <Dialog
          title="Delete this fact?"
          confirm="Delete"
          danger
          onConfirm={() => forget(doomed).then(() => mutate())}
          onClose={() => setDoomed(undefined)}
        >
          <p>{doomed.content}</p>
          <p className="muted">Agents can no longer recall it, and the facts that it replaced are deleted too.</p>
        </Dialog>
      )}
    </>
  );
}

function NoRecords({ query }: { query: string }) {
  return query ? (
    <EmptyState icon={SearchX} title="No fact matches">
      <p>Try fewer words, or whole ones.</p>
    </EmptyState>
  ) : (
    <EmptyState icon={Brain} title="Nothing is remembered yet">
      <p>
        Add <code>memory: true</code> to an <code>agent.md</code>, and tell that agent something worth keeping. Facts
        appear here once they are <Link href="/memory">approved</Link>.
      </p>
    </EmptyState>
  );
}
