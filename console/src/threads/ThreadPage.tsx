import type { Thread } from "everthread/client";
import { CornerLeftUp, GitFork, type LucideIcon, SearchX } from "lucide-react";
import { Link } from "wouter";

import { useThreadDetail, useTitles } from "../api/hooks";
import { Chat } from "../chat/Chat";
import { LeftReply } from "../composer/LeftReply";
import { isAssisting, isOwner, nameOf, useMe } from "../session/caller";
import { threadHref } from "../shell/links";
import { Page, PageBody, PageHeader } from "../shell/Page";
import { Timeline } from "../timeline/Timeline";
import { EmptyState } from "../ui/feedback";
import { Pending } from "../ui/Loaded";
import { Tabs } from "../ui/Tabs";
import { ThreadActions } from "./ThreadActions";
import { ThreadState } from "./ThreadState";

const TABS = { chat: "Chat", timeline: "Timeline", state: "State" };

export function ThreadPage({ id, tab }: { id: string; tab: string | undefined }) {
  const read = useThreadDetail(id);
  const { data: detail, error } = read;
  const me = useMe();
  const titleOf = useTitles();
  if (error?.status === 404 || error?.status === 403) {
    return (
      <Page title="Thread">
        <EmptyState
          icon={SearchX}
          title={error.status === 404 ? "There is no such thread" : "You may not read this thread"}
        >
          <p>{error.status === 404 ? "It may have been deleted." : error.message}</p>
          <Link href="/">Start a thread</Link>
        </EmptyState>
        <LeftReply threadId={id} />
      </Page>
    );
  }
  if (!detail) {
    return (
      <Page title="Thread">
        <Pending read={read} />
      </Page>
    );
  }

  const { thread, agent, status } = detail;
  return (
    <>
      <PageHeader title={thread.title ?? agent?.title ?? titleOf(thread.agent_id)} beside={<Labels thread={thread} />}>
        {thread.parent && <Relative id={thread.parent} icon={CornerLeftUp} label="Parent thread" />}
        {thread.forked_from && (
          <Relative id={thread.forked_from} icon={GitFork} label="Thread that it was forked from" />
        )}
        <Tabs label="Views of this thread" base={threadHref(id)} tabs={TABS} current={tab} />
        {(me.admin || !isAssisting(me, thread)) && <ThreadActions thread={thread} />}
      </PageHeader>
      {tab === "timeline" ? (
        <PageBody>
          <Timeline threadId={id} isRunning={status.state === "running"} changedAt={status.since} />
        </PageBody>
      ) : tab === "state" ? (
        <ThreadState detail={detail} />
      ) : (
        <Chat detail={detail} />
      )}
    </>
  );
}

function Labels({ thread }: { thread: Thread }) {
  const me = useMe();
  return (
    <>
      {!isOwner(me, thread) && <span className="muted truncate">{nameOf(me, thread)}</span>}
      {thread.tags.length > 0 && (
        <ul className="header-tags plain-list" aria-label="Tags">
          {[...new Set(thread.tags)].map((tag) => (
            <li key={tag} className="tag truncate">
              {tag}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Relative({ id, icon: Icon, label }: { id: string; icon: LucideIcon; label: string }) {
  return (
    <Link className="button quiet icon" href={threadHref(id)} aria-label={label} title={label}>
      <Icon />
    </Link>
  );
}
