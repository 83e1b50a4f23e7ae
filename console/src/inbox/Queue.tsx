import type { InboxInterrupt } from "everthread/client";
import { Inbox as InboxIcon } from "lucide-react";
import { useState } from "react";

import { client } from "../api/client";
import { PAGE } from "../api/lists";
import { InterruptCard } from "../approvals/InterruptCard";
import { isOwner, useMe } from "../session/caller";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { QueueEnd } from "../ui/QueueEnd";
import { useLingering } from "../ui/useLingering";
import { Conversation, Origin } from "./Context";
import { HandoverCard } from "./HandoverCard";
import { Outcome } from "./Outcome";
import { type Inbox, useWaiting } from "./useWaiting";

/** The most that the server gives at once. */
const LONGEST = 1000;

/** Approvals, questions and hand-overs. */
export function Queue() {
  const [limit, setLimit] = useState(PAGE);
  const read = useWaiting(limit);
  return (
    <Loaded read={read}>
      {(inbox) => (
        <>
          <Cards {...inbox} refresh={() => read.mutate()} />
          {inbox.hasMore && limit < LONGEST && <Button onClick={() => setLimit(limit + PAGE)}>Show more</Button>}
        </>
      )}
    </Loaded>
  );
}

function Cards({ items, refresh }: Inbox & { refresh: () => Promise<unknown> }) {
  const me = useMe();
  const [cards, clear] = useLingering(items, ({ key }) => key);
  const pending = Map.groupBy(
    items.flatMap(({ interrupt }) => interrupt ?? []),
    ({ threadId }) => threadId,
  );
  if (cards.length === 0) {
    return (
      <EmptyState icon={InboxIcon} title="Nothing is waiting for you">
        <p>When an agent needs your consent or an answer, or hands a conversation to you, it appears here.</p>
      </EmptyState>
    );
  }
  return (
    <>
      {cards.map(({ key, item, isGone }) =>
        item.interrupt ? (
          <InterruptCard
            key={key}
            interrupt={item.interrupt}
            pending={pending.get(item.interrupt.threadId) ?? []}
            isOwn={isOwner(me, item.interrupt)}
            context={<Asker {...item.interrupt} />}
            outcome={isGone ? <Outcome {...item.interrupt} /> : undefined}
            onAnswer={(answers) => client.interrupts.answer(item.interrupt.threadId, answers).finally(refresh)}
          />
        ) : (
          <HandoverCard key={key} thread={item.thread} handover={item.handover} isDone={isGone} refresh={refresh} />
        ),
      )}
      <QueueEnd waiting={items.length} done={cards.length - items.length} onClear={clear} />
    </>
  );
}

function Asker(interrupt: InboxInterrupt) {
  const me = useMe();
  const { threadId, agent_id, asked_at, messages, user_id, value } = interrupt;
  // Being an approver gives no access to the thread.
  const mayRead = me.admin || isOwner(me, interrupt);
  return (
    <>
      <Origin
        owner={interrupt}
        agent={agent_id}
        since={asked_at ?? ""}
        roles={value.by}
        threadId={mayRead ? threadId : undefined}
      />
      {messages && <Conversation messages={messages} owner={user_id} agent={agent_id} />}
      {!messages && !mayRead && (
        <small className="muted">The app does not share this conversation with approvers.</small>
      )}
    </>
  );
}
