import { CornerLeftUp, SearchX } from "lucide-react";
import { Link } from "wouter";

import { useThreadDetail } from "../api/hooks";
import { Chat } from "../chat/Chat";
import { Page, PageHeader } from "../shell/Page";
import { Timeline } from "../timeline/Timeline";
import { EmptyState, ErrorNotice, Loading } from "../ui/feedback";
import { threadHref } from "./links";
import { ThreadActions } from "./ThreadActions";

export function ThreadPage({ id, tab }: { id: string; tab: string | undefined }) {
  const { data: detail, error } = useThreadDetail(id);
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
      </Page>
    );
  }
  if (!detail) return <Page title="Thread">{error ? <ErrorNotice error={error} /> : <Loading />}</Page>;

  const { thread, agent } = detail;
  const isTimeline = tab === "timeline";
  return (
    <>
      <PageHeader title={thread.title ?? agent?.title ?? thread.agent_id}>
        {thread.parent && (
          <Link
            className="button quiet icon"
            href={threadHref(thread.parent)}
            aria-label="Parent thread"
            title="Parent thread"
          >
            <CornerLeftUp />
          </Link>
        )}
        <nav className="tabs" aria-label="Views of this thread">
          <Link href={threadHref(id)} aria-current={isTimeline ? undefined : "page"}>
            Chat
          </Link>
          <Link href={`${threadHref(id)}/timeline`} aria-current={isTimeline ? "page" : undefined}>
            Timeline
          </Link>
        </nav>
        <ThreadActions thread={thread} />
      </PageHeader>
      {isTimeline ? <Timeline threadId={id} /> : <Chat detail={detail} />}
    </>
  );
}
