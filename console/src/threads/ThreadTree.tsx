import type { ListedThread } from "everthread/client";
import { CornerDownRight } from "lucide-react";
import { Link, useRoute } from "wouter";

import { UnsentBadge } from "../composer/Outbox";
import { isOwner, nameOf, useMe } from "../session/caller";
import { encodedId, threadHref } from "../shell/links";
import { Badge } from "../ui/feedback";
import { formatAge, formatTime } from "../ui/format";

interface Props {
  threads: ListedThread[];
  onTag: (tag: string) => void;
}

/** Children go under their parent. One whose parent is not among these stands by itself. */
export function ThreadTree({ threads, onTag }: Props) {
  const ids = new Set(threads.map(({ id }) => id));
  const byParent = Map.groupBy(threads, ({ parent }) => (parent && ids.has(parent) ? parent : null));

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
  const [showsThread] = useRoute("/threads/:id/:tab?");
  const me = useMe();
  const active = new Date(thread.last_activity_at * 1000);
  const title = thread.title || thread.first_message_preview || thread.last_message_preview || thread.agent.title;
  return (
    <div className="thread-row">
      <Link
        href={threadHref(thread.id)}
        aria-current={showsThread && encodedId() === encodeURIComponent(thread.id) ? "page" : undefined}
      >
        <span className="thread-title truncate" dir="auto">
          {title}
        </span>
        {thread.snippet && thread.snippet !== title && (
          <span className="snippet" dir="auto">
            {thread.snippet}
          </span>
        )}
        <span className="thread-facts">
          {thread.parent && <CornerDownRight role="img" aria-label="Child thread" />}
          <span className="truncate">
            {thread.agent.title}
            {!isOwner(me, thread) && ` · ${nameOf(me, thread)}`}
          </span>
          <StatusBadge thread={thread} />
          <UnsentBadge threadId={thread.id} />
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
              className="tag truncate"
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
  if (thread.pending_interrupts > 0) return <Badge tone="warning">Waiting</Badge>;
  if (thread.status === "running") return <Badge tone="accent">Running</Badge>;
  if (thread.handover) return <Badge tone="accent">Handed over</Badge>;
  return thread.status === "failed" && <Badge tone="danger">Failed</Badge>;
}
