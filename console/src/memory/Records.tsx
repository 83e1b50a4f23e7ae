import { Brain, SearchX, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { byOffset, refreshLists } from "../api/lists";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { EmptyState } from "../ui/feedback";
import { Pages } from "../ui/Pages";
import { useSettled } from "../ui/useSettled";
import { type Fact, forget } from "./facts";
import { FactOrigin, FactView } from "./FactView";

export function Records() {
  const [typed, setTyped] = useState("");
  const [doomed, setDoomed] = useState<Fact>();
  // A search may call an embedding model, so it waits for the typing to pause, and is not polled.
  const q = useSettled(typed.trim());
  return (
    <>
      <div className="field" role="search">
        <input
          type="search"
          dir="auto"
          aria-label="Search memory"
          placeholder="Search as an agent would"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </div>
      <div className="rows">
        <Pages source={byOffset<Fact>("/memory/records", "records", { q })} empty={<NoRecords query={q} />} poll={0}>
          {(facts) => (
            <ul className="plain-list" aria-label="Records">
              {facts.map((fact) => (
                <li key={fact.id}>
                  <div className="row-head">
                    <FactView fact={fact} />
                    <IconButton icon={Trash2} label="Delete" onClick={() => setDoomed(fact)} />
                  </div>
                  <FactOrigin fact={fact} />
                </li>
              ))}
            </ul>
          )}
        </Pages>
      </div>
      {doomed && (
        <Dialog
          title="Delete this fact?"
          confirm="Delete"
          danger
          onConfirm={() => forget(doomed).then(refreshLists)}
          onClose={() => setDoomed(undefined)}
        >
          <p dir="auto">{doomed.content}</p>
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
        Tell an agent that has a memory something worth keeping. Facts appear here once they are{" "}
        <Link href="/memory">approved</Link>.
      </p>
    </EmptyState>
  );
}
