import type { ThreadPage } from "everthread/client";
import { ListFilter, Search, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { useAgents } from "../api/hooks";
import { usePages } from "../api/usePages";
import { Button, IconButton } from "../ui/Button";
import { ErrorNotice, Loading } from "../ui/feedback";
import { ThreadTree } from "./ThreadTree";

const NO_FILTER = { agent_id: "", status: "", tag: "" };
const STATUSES = { running: "Running", awaiting: "Needs an answer", failed: "Failed", idle: "Idle" };

export function ThreadList() {
  const [search, setSearch] = useState("");
  const [filter, setFilter] = useState(NO_FILTER);
  const [showsFilters, setShowsFilters] = useState(false);
  const q = useSettled(search.trim());
  const agents = useAgents().data?.agents ?? [];
  const { pages, error, hasMore, showMore } = usePages<ThreadPage>("/api/threads", { ...filter, q });
  const threads = pages?.flatMap((page) => page.threads);
  const isFiltered = Object.values(filter).some(Boolean);
  const field = useRef<HTMLInputElement>(null);

  useEffect(() => {
    function focusSearch(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      field.current?.focus();
    }
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);

  function clear() {
    setSearch("");
    setFilter(NO_FILTER);
  }

  return (
    <>
      <div className="thread-search" role="search">
        <label>
          <Search />
          <input
            ref={field}
            type="search"
            aria-label="Search threads"
            aria-keyshortcuts="Control+K Meta+K"
            placeholder="Search threads"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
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
            <select
              aria-label="Filter by agent"
              value={filter.agent_id}
              onChange={({ target }) => setFilter({ ...filter, agent_id: target.value })}
            >
              <option value="">All agents</option>
              {agents.map(({ id, title }) => (
                <option key={id} value={id}>
                  {title}
                </option>
              ))}
            </select>
            <select
              aria-label="Filter by status"
              value={filter.status}
              onChange={({ target }) => setFilter({ ...filter, status: target.value })}
            >
              <option value="">Any status</option>
              {Object.entries(STATUSES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </div>
        )}
        {filter.tag && (
          <Button className="tag-filter" onClick={() => setFilter({ ...filter, tag: "" })}>
            <span className="truncate">Tagged {filter.tag}</span>
            <X role="img" aria-label="Clear" />
          </Button>
        )}
      </div>
      <nav className="thread-list" aria-label="Threads">
        {!threads && (error ? <ErrorNotice error={error} /> : <Loading />)}
        {threads && <ThreadTree threads={threads} onTag={(tag) => setFilter({ ...filter, tag })} />}
        {threads?.length === 0 && (
          <div className="no-threads muted">
            {isFiltered || q ? (
              <>
                No thread matches.<Button onClick={clear}>Clear filters</Button>
              </>
            ) : (
              "No threads yet. Send a message to start one."
            )}
          </div>
        )}
        {hasMore && (
          <Button variant="quiet" className="more" onClick={showMore}>
            Show more
          </Button>
        )}
      </nav>
    </>
  );
}

/** The text as it was when typing last paused. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
