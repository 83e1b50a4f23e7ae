import { MessageSquare } from "lucide-react";
import { useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import useSWR, { mutate } from "swr";

import { useAgents } from "../api/hooks";
import { objectIn } from "../api/json";
import { type Outgoing, sendMessage, stopThread, threadPath } from "../api/threads";
import type { Interrupt, ThreadDetail } from "../api/types";
import { Approvals } from "../approvals/Approvals";
import { refreshLists } from "../api/usePages";
import { Button } from "../ui/Button";
import { EmptyState, ErrorNotice, Loading, Notice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { Composer } from "./Composer";
import { ChatContext } from "./context";
import { type Call, latestPlan, nest } from "./entries";
import { isQueued } from "./history";
import { LiveThread } from "./LiveThread";
import { NoModel } from "./NoModel";
import { Plan } from "./Plan";
import { RunEnd } from "./RunEnd";
import { Scroller, type ScrollerHandle } from "./Scroller";
import { Transcript } from "./Transcript";

export function Chat({ detail: { thread, agent } }: { detail: ThreadDetail }) {
  const { id } = thread;
  const [live] = useState(() => new LiveThread(id));
  const { loaded, messages, status, revision, hasOlder, reconnecting, refusal } = useSyncExternalStore(
    live.subscribe,
    live.snapshot,
  );
  const { entries, calls } = useMemo(() => nest(messages), [messages]);
  const plan = latestPlan(messages);
  const running = status?.state === "running";
  // A running thread may have prompts too: they stay pending while its other calls go on.
  const prompts = useSWR<{ interrupts: Interrupt[] }, Error>(promptsPath(id));
  const interrupts = (prompts.data?.interrupts ?? []).map((interrupt) => withArgs(interrupt, calls));
  const isScripted = useAgents().data?.agents.some((listed) => listed.id === thread.agent_id && listed.scripted);
  const scroller = useRef<ScrollerHandle>(null);
  const older = useAction(live.loadOlder);
  const stop = useAction(() => stopThread(id));

  useEffect(() => {
    if (!status && !refusal) return;
    refreshLists();
    void mutate(threadPath(id));
    void mutate(promptsPath(id));
  }, [id, status, revision, refusal]);

  function send(message: Outgoing) {
    scroller.current?.follow();
    return sendMessage(id, message);
  }

  const awaiting = new Map(interrupts.map(({ value }) => [value.toolCallId, value]));
  const name = agent?.title ?? thread.agent_id;
  return (
    <ChatContext value={{ threadId: id, running, awaiting }}>
      {isScripted && (
        <div className="banner">
          <NoModel />
        </div>
      )}
      <Scroller ref={scroller} firstKey={entries[0]?.message.id}>
        {!loaded && !refusal && <Loading />}
        {loaded && entries.length === 0 && !running && (
          <EmptyState icon={MessageSquare} title="No messages yet">
            {agent?.description ?? `Say something to ${name}.`}
          </EmptyState>
        )}
        <ErrorNotice error={older.error} />
        {hasOlder && (
          <Button className="older" disabled={older.busy} onClick={() => older.run()}>
            Show earlier messages
          </Button>
        )}
        <div className="transcript stack" role="log" aria-label="Conversation" aria-busy={running}>
          <Transcript entries={entries.filter(({ message }) => !isQueued(message))} />
          {running && (
            <div className="working" role="status" aria-label="Working">
              <i />
              <i />
              <i />
            </div>
          )}
          {status && <RunEnd status={status} />}
          {!reconnecting && !refusal && <ErrorNotice error={prompts.error} />}
          {loaded && interrupts.length > 0 && (
            <Approvals threadId={id} interrupts={interrupts} onAnswered={() => prompts.mutate()} />
          )}
          <Transcript entries={entries.filter(({ message }) => isQueued(message))} />
        </div>
      </Scroller>
      <div className="dock column stack">
        {reconnecting && !refusal && <Notice tone="warning">The connection was lost. Reconnecting…</Notice>}
        <ErrorNotice error={refusal ?? stop.error} />
        {plan.length > 0 && <Plan todos={plan} running={running} />}
        {thread.terminated ? (
          <Notice>This thread has ended, and takes no more messages.</Notice>
        ) : (
          <Composer
            draftName={id}
            placeholder={effectOfMessage(interrupts, calls) ?? `Message ${name}`}
            onSend={send}
            onStop={running ? () => stop.run() : undefined}
          />
        )}
      </div>
    </ChatContext>
  );
}

const promptsPath = (id: string): string => `${threadPath(id)}/interrupts`;

/** What a message would do to the pending prompts, if anything. */
function effectOfMessage(interrupts: Interrupt[], calls: Map<string, Call>): string | undefined {
  const owners = interrupts.map(({ value }) => value).filter(({ by }) => !by);
  if (owners.some(({ kind, toolCallId }) => kind === "question" && calls.get(toolCallId)?.name === "askUser")) {
    return "A message here answers the question";
  }
  return owners.some(({ kind }) => kind !== "question") ? "A message here denies the request" : undefined;
}

/** A thread's own list leaves out the arguments that its preview or the call already has. */
function withArgs(interrupt: Interrupt, calls: Map<string, Call>): Interrupt {
  const { value } = interrupt;
  const text = value.kind === "tool" ? value.detail.argsPreview : calls.get(value.toolCallId)?.args;
  return { ...interrupt, args: interrupt.args ?? objectIn(text ?? "") };
}
