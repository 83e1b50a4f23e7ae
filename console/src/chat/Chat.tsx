import { type Frame, type Interrupt, isQueued, type Outgoing, type ThreadDetail } from "everthread/client";
import { useThread } from "everthread/react";
import { MessageSquare } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { mutate } from "swr";

import { client, EVERY_MESSAGE, threadPath } from "../api/client";
import { useAgents } from "../api/hooks";
import { objectIn } from "../api/json";
import { refreshLists } from "../api/usePages";
import { Approvals } from "../approvals/Approvals";
import { noticeSignOut } from "../session/session";
import { Button } from "../ui/Button";
import { EmptyState, ErrorNotice, Loading, Notice } from "../ui/feedback";
import { useAction } from "../ui/useAction";
import { Composer } from "./Composer";
import { ChatContext } from "./context";
import { type Call, latestPlan, nest } from "./entries";
import { NoModel } from "./NoModel";
import { Plan } from "./Plan";
import { RunEnd } from "./RunEnd";
import { Scroller, type ScrollerHandle } from "./Scroller";
import { Transcript } from "./Transcript";

export function Chat({ detail: { thread, agent } }: { detail: ThreadDetail }) {
  const { id } = thread;
  const live = useThread(client, id, {
    ...EVERY_MESSAGE,
    reasoning: true,
    onFrame: (frame) => changesSummary(frame) && refreshSummary(id),
  });
  const { loaded, messages, status, running, hasOlder, outage, refusal } = live;
  const { entries, calls } = useMemo(() => nest(messages), [messages]);
  const plan = latestPlan(messages);
  const interrupts = live.interrupts.map((interrupt) => withArgs(interrupt, calls));
  const isScripted = useAgents().data?.agents.some((listed) => listed.id === thread.agent_id && listed.scripted);
  const scroller = useRef<ScrollerHandle>(null);
  const older = useAction(live.loadOlder);
  const stop = useAction(live.stop);

  useEffect(() => {
    noticeSignOut(refusal);
    if (status || refusal) refreshSummary(id);
  }, [id, status, refusal]);

  function send(message: Outgoing) {
    scroller.current?.follow();
    return live.send(message);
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
          {loaded && interrupts.length > 0 && <Approvals interrupts={interrupts} onAnswer={live.answer} />}
          <Transcript entries={entries.filter(({ message }) => isQueued(message))} />
        </div>
      </Scroller>
      <div className="dock column stack">
        {outage && <Notice tone="warning">The connection was lost. Reconnecting…</Notice>}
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

const SUMMARY_EVENTS = new Set(["interrupt", "interrupt_answered", "title_changed"]);

/** Whether the page's header and the lists may be out of date, although the thread's status stays. */
function changesSummary(frame: Frame): boolean {
  return frame.type === "message_deleted" || (frame.type === "event" && SUMMARY_EVENTS.has(frame.eventType));
}

function refreshSummary(id: string): void {
  refreshLists();
  void mutate(threadPath(id));
}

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
