import type { ListedThread } from "everthread/client";
import { ListFilter, Search, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import type { Query } from "../api/client";
import { useAgents } from "../api/hooks";
import { byOffset, type Source } from "../api/lists";
import { Button, IconButton } from "../ui/Button";
import { Pages } from "../ui/Pages";
import { Select } from "../ui/Select";
import { useSettled } from "../ui/useSettled";
import { ThreadTree } from "./ThreadTree";

const NO_FILTER = { agent_id: "", status: "", tag: "" };
const STATUSES = { "": "Any status", running: "Running", awaiting: "Waiting", failed: "Failed", idle: "Idle" };

export function ThreadList() {
  const [typed, setTyped] = useState("");
  const [filter, setFilter] = useState(NO_FILTER);
  const [showsFilters, setShowsFilters] = useState(false);
  const search = useSettled(typed.trim());
  const agents = useAgents().data?.agents ?? [];
  const isFiltered = Object.values(filter).some(Boolean);
  const field = useRef<HTMLInputElement>(null);

  useEffect(() => {
    function focusSearch(event: KeyboardEvent) {
      if (event.key?.toLowerCase() !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      field.current?.focus();
    }
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);

  function clear() {
    setTyped("");
    setFilter(NO_FILTER);
    field.current?.focus();
  }

  const empty = (
    <div className="no-threads muted">
      {isFiltered || search ? (
        <>
          No thread matches.<Button onClick={clear}>Clear filters</Button>
        </>
      ) : (
        "No threads yet. Send a message to start one."
      )}
    </div>
  );
  return (
    <>
      <div className="thread-search" role="search">
        <label>
          <Search />
          <input
            ref={field}
            type="search"
            dir="auto"
            aria-label="Search threads"
            aria-keyshortcuts="Control+K Meta+K"
            placeholder="Search threads"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <IconButton
          icon={ListFilter}
          label="Filters"
          aria-expanded={showsFilters}
          data-active={isFiltered}
          onClick={() => setShowsFilters(!showsFilters)}
        />
        {showsFilters && (
          <div className="thread-filters">
            <Select
              label="Filter by agent"
              value={filter.agent_id}
              options={[["", "All agents"], ...agents.map(({ id, title }) => [id, title] as const)]}
              onChange={(agent_id) => setFilter({ ...filter, agent_id })}
            />
            <Select
              label="Filter by status"
              value={filter.status}
              options={Object.entries(STATUSES)}
              onChange={(status) => setFilter({ ...filter, status })}
            />
          </div>
        )}
        {filter.tag && (
          <Button className="tag-filter" onClick={() => setFilter({ ...filter, tag: "" })}>
            <span className="truncate">Tagged {filter.tag}</span>
            <X role="img" aria-label="Clear" />
          </Button>
        )}
      </div>
      <nav className="thread-list" aria-label="Threads" data-scrolls>
        <Pages source={threadsOf(search, filter)} empty={empty} poll={search ? 0 : undefined}>
          {(threads) => <ThreadTree threads={threads} onTag={(tag) => setFilter({ ...filter, tag })} />}
        </Pages>
      </nav>
    </>
  );
}

/** The search takes whole words. Where it finds nothing, the text may be half a word, a tag or an id. */
function threadsOf(search: string, filter: Query): Source<ListedThread> {
  const byWords = byOffset<ListedThread>("/api/threads", "threads", { ...filter, search });
  const byPart = byOffset<ListedThread>("/api/threads", "threads", { ...filter, q: search });
  async function read(cursor: string | undefined) {
    const page = await byWords.read(cursor);
    return search && page.items.length === 0 && !page.next ? byPart.read(cursor) : page;
  }
  return { name: byWords.name, read };
}
