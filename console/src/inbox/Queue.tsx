import { Inbox as InboxIcon } from "lucide-react";
import { useState } from "react";

import { PAGE } from "../api/lists";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { QueueEnd } from "../ui/QueueEnd";
import { useLingering } from "../ui/useLingering";
import { HandoverCard } from "./HandoverCard";
import { PromptCard } from "./PromptCard";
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
          <PromptCard
            key={key}
            interrupt={item.interrupt}
            pending={pending.get(item.interrupt.threadId) ?? []}
            isDone={isGone}
            refresh={refresh}
          />
        ) : (
          <HandoverCard key={key} thread={item.thread} handover={item.handover} isDone={isGone} refresh={refresh} />
        ),
      )}
      <QueueEnd waiting={items.length} done={cards.length - items.length} onClear={clear} />
    </>
  );
}
