import { ShieldCheck } from "lucide-react";
import { Link } from "wouter";

import { client } from "../api/client";
import { useAgents, useMe } from "../api/hooks";
import { Page } from "../shell/Page";
import { threadHref } from "../threads/links";
import { Button } from "../ui/Button";
import { EmptyState, ErrorNotice, Loading } from "../ui/feedback";
import { Approvals } from "./Approvals";
import { useInbox } from "./useInbox";

export function InboxPage() {
  const { interrupts, error, hasMore, showMore, refresh } = useInbox();
  const me = useMe().data;
  const agents = useAgents().data?.agents;
  return (
    <Page title="Approvals">
      <ErrorNotice error={error} />
      {!interrupts && !error && <Loading />}
      {interrupts?.length === 0 && (
        <EmptyState icon={ShieldCheck} title="Nothing is waiting for you">
          <p>
            When an agent needs your consent or an answer, its request appears here. List a tool under{" "}
            <code>approve</code> in <code>agent.md</code> to make it ask.
          </p>
        </EmptyState>
      )}
      {[...Map.groupBy(interrupts ?? [], (interrupt) => interrupt.threadId)].map(([threadId, ofThread]) => {
        const { agent_id, user_id } = ofThread[0]!;
        return (
          <article key={threadId} className="inbox-thread stack">
            <header className="row">
              <h2>
                {agents?.find(({ id }) => id === agent_id)?.title ?? agent_id}{" "}
                <span className="muted">for {user_id}</span>
              </h2>
              {/* Being an approver gives no access to the thread. */}
              {(me?.admin || me?.id === user_id) && <Link href={threadHref(threadId)}>Open thread</Link>}
            </header>
            <Approvals
              interrupts={ofThread}
              onAnswer={(answers) => client.interrupts.answer(threadId, answers).then(refresh)}
            />
          </article>
        );
      })}
      {hasMore && <Button onClick={showMore}>Show more</Button>}
    </Page>
  );
}
