import type { ListedThread } from "everthread/client";
import { CornerDownRight } from "lucide-react";
import { Link, useRoute } from "wouter";

import { useMe } from "../api/hooks";
import { Badge } from "../ui/feedback";
import { formatAge, formatTime } from "../ui/format";
import { threadHref, threadIdIn } from "./links";

interface Props {
  threads: ListedThread[];
  onTag: (tag: string) => void;
}

/** Children go under their parent. One whose parent is not in the list stands by itself. */
export function ThreadTree({ threads, onTag }: Props) {
  const byId = new Map(threads.map((thread) => [thread.id, thread]));
  const byParent = Map.groupBy(byId.values(), ({ parent }) => (parent && byId.has(parent) ? parent : null));

  const branch = (parent: string | null) =>
    byParent.has(parent) && (
      <ul className="plain-list">
        {byParent.get(parent)?.map((thread) => (
          <li key={thread.id}>
            <Row thread={thread} onTag={onTag} />
            {branch(thread.id)}
          </li>
        ))}
      </ul>
    );
  return branch(null);
}

function Row({ thread, onTag }: { thread: ListedThread; onTag: Props["onTag"] }) {
  const [, open] = useRoute("/threads/:id/:tab?");
  const me = useMe().data;
  const active = new Date(thread.last_activity_at * 1000);
  return (
    <div className="thread-row">
      <Link href={threadHref(thread.id)} aria-current={open && threadIdIn(open.id) === thread.id ? "page" : undefined}>
        <span className="thread-title truncate">
          {thread.title || thread.first_message_preview || thread.last_message_preview || "Untitled"}
        </span>
        <span className="thread-facts">
          {thread.parent && <CornerDownRight role="img" aria-label="Child thread" />}
          <span className="truncate">
            {thread.agent.title}
            {thread.user_id !== me?.id && ` · ${thread.user_id}`}
          </span>
          <StatusBadge thread={thread} />
          <time dateTime={active.toISOString()} title={formatTime(active)}>
            {formatAge(active)}
          </time>
        </span>
      </Link>
      {thread.tags.length > 0 && (
        <div className="thread-tags">
          {[...new Set(thread.tags)].map((tag) => (
            <button
              key={tag}
              type="button"
              className="truncate"
              aria-label={`Filter by tag ${tag}`}
              onClick={() => onTag(tag)}
            >
              {tag}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

function StatusBadge({ thread }: { thread: ListedThread }) {
  if (thread.pending_interrupts > 0) return <Badge tone="warning">Needs an answer</Badge>;
  if (thread.status === "running") return <Badge tone="accent">Running</Badge>;
  return thread.status === "failed" && <Badge tone="danger">Failed</Badge>;
}
