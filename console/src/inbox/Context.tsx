// What staff are shown of where a request comes from.

import { Link } from "wouter";

import { useTitles } from "../api/hooks";
import { nameOf, useMe } from "../session/caller";
import { threadHref } from "../shell/links";
import { formatRoles } from "../ui/format";
import { Time } from "../ui/Time";

interface OriginProps {
  owner: { user_id: string; tenant?: string | null };
  agent: string | null | undefined;
  since: string;
  /** Whom it is for, if not the owner. */
  roles?: string[];
  /** Given if the user may open the thread. */
  threadId?: string;
}

export function Origin({ owner, agent, since, roles = [], threadId }: OriginProps) {
  return (
    <p className="facts">
      <span>
        {useTitles()(agent)} for <strong>{nameOf(useMe(), owner)}</strong>
      </span>
      <Time at={since} exact />
      {roles.length > 0 && <span>Needs {formatRoles(roles)}</span>}
      {threadId && <Link href={threadHref(threadId)}>Open thread</Link>}
    </p>
  );
}

interface Line {
  id: string;
  role: string;
  content: string | null;
  author?: string | null;
}

/** The end of a conversation, as plain text. Input with no author, such as a subagent's task, is not the owner's word. */
export function Conversation({ messages, agent }: { messages: Line[]; agent: string }) {
  const titleOf = useTitles();
  return (
    messages.length > 0 && (
      <div className="shared" role="log" aria-label="Shared conversation" tabIndex={0}>
        <dl>
          {messages.map(({ id, role, content, author }) => (
            <div key={id}>
              <dt>{author ?? (role === "assistant" ? titleOf(agent) : `Given to ${titleOf(agent)}`)}</dt>
              <dd className="as-typed" dir="auto">
                {content}
              </dd>
            </div>
          ))}
        </dl>
      </div>
    )
  );
}
