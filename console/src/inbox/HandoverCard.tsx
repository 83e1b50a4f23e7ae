import type { ApiError, ListedThread, MessagePage } from "everthread/client";
import { UserRound } from "lucide-react";
import { useId, useRef, useState } from "react";
import useSWR from "swr";

import { client, type Schemas } from "../api/client";

import { Composer } from "../composer/Composer";
import { LeftReply } from "../composer/LeftReply";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { ErrorNotice } from "../ui/feedback";
import { QueueCard } from "../ui/QueueCard";
import { useAction } from "../ui/useAction";
import { Conversation, Origin } from "./Context";

const LATEST = 20;

interface Props {
  thread: ListedThread;
  handover: Schemas["Handover"];
  isDone: boolean;
  refresh: () => Promise<unknown>;
}

/** A conversation in which the user answers in the agent's place. */
export function HandoverCard({ thread, handover: { reason, since }, isDone, refresh }: Props) {
  const card = useRef<HTMLElement>(null);
  const heading = useId();
  const [hasGiven, setGiven] = useState(false);
  // The inbox tells of each new message, so a long queue costs no reads of its own.
  const { data, error } = useSWR<MessagePage, ApiError>(
    isDone
      ? null
      : ["handover", thread.id, thread.last_message_at, thread.last_message_preview, thread.last_activity_at],
    () => client.threads.messages(thread.id, { limit: LATEST }),
    { keepPreviousData: true },
  );
  const giveBack = useAction(async () => {
    card.current?.focus({ preventScroll: true });
    await client.threads.giveBack(thread.id);
    setGiven(true);
    await refresh();
  });
  const said = data?.messages.flatMap(({ id, role, content, author, attachments }) => {
    const text = [content, ...(attachments ?? []).map(({ name }) => `[${name}]`)].filter(Boolean).join("\n");
    return role !== "tool" && text ? [{ id, role, author, content: text }] : [];
  });

  return (
    <QueueCard ref={card} isDone={isDone} aria-labelledby={heading}>
      <header className="row">
        <UserRound />
        <h2 id={heading}>
          Handed over: <bdi>{reason}</bdi>
        </h2>
      </header>
      <Origin owner={thread} agent={thread.agent_id} since={since} threadId={isDone ? undefined : thread.id} />
      {said && <Conversation messages={said} agent={thread.agent_id} />}
      {isDone ? (
        <>
          <LeftReply threadId={thread.id} />
          <p className="outcome row" role="status">
            {hasGiven ? "You gave it back to the agent." : "It is no longer handed over."}
          </p>
        </>
      ) : (
        <>
          <Composer inline threadId={thread.id} role="assistant" placeholder={`Reply to ${thread.user_id}`} />
          <Choices>
            <Button busy={giveBack.busy} onClick={() => giveBack.run()}>
              Give back
            </Button>
          </Choices>
          <ErrorNotice error={giveBack.error ?? error} />
        </>
      )}
    </QueueCard>
  );
}
