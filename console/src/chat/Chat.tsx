import { type Frame, type Interrupt, isQueued, type ThreadDetail } from "everthread/client";
import { useThread } from "everthread/react";
import { MessageSquare } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { mutate } from "swr";
import { Link } from "wouter";

import { client, threadPath } from "../api/client";
import { isOffline } from "../api/connection";
import { useAgents, useApp, useLatestRun } from "../api/hooks";
import { refreshLists } from "../api/lists";
import { Interrupts } from "../approvals/Interrupts";
import { Composer } from "../composer/Composer";
import { isAssisting, isOwner, useMe } from "../session/caller";
import { noticeSignOut } from "../session/session";
import { runHref } from "../shell/links";
import { EmptyState, ErrorNotice, Loading, Notice } from "../ui/feedback";
import { useStore } from "../ui/store";
import { useAction } from "../ui/useAction";
import { ChatContext } from "./context";
import { type Call, nest } from "./entries";
import { HandoverNotice } from "./HandoverNotice";
import { NoModel } from "./NoModel";
import { Older } from "./Older";
import { Plan } from "./Plan";
import { Retrying, RunEnd, Working } from "./RunState";
import { Scroller, type ScrollerHandle } from "./Scroller";
import { Transcript } from "./Transcript";
import { useActivity } from "./useActivity";
import { usePlan } from "./usePlan";
import { useRole } from "./useRole";

/** Subagents nest no deeper, and a background one's report is a silent message. */
const EVERYTHING = { depth: 3, includeSilent: true, reasoning: true };
const SUMMARY_EVENTS = new Set(["interrupt", "interrupt_answered", "title_changed", "handover_changed"]);

export function Chat({ detail }: { detail: ThreadDetail }) {
  const { thread, agent } = detail;
  const me = useMe();
  const activity = useActivity(thread.id, detail.status);
  const live = useThread(client, thread.id, { ...EVERYTHING, onFrame });
  const { loaded, messages, interrupts, status, running, outage, refusal } = live;
  const { entries, calls } = useMemo(() => nest(messages), [messages]);
  const plan = usePlan(thread.id, live);
  const run = useLatestRun(detail);
  const isScripted = useAgents().data?.agents.some(({ id, scripted }) => id === thread.agent_id && scripted);
  const takesMessages = useApp().data?.routes.find(({ route }) => route === run?.route)?.chats ?? true;
  const offline = useStore(isOffline);
  const scroller = useRef<ScrollerHandle>(null);
  const stop = useAction(live.stop);
  const role = useRole(thread);

  function onFrame(frame: Frame) {
    activity.hear(frame);
    if (frame.type === "event" && SUMMARY_EVENTS.has(frame.eventType)) refreshSummary(thread.id);
  }
  useEffect(() => {
    noticeSignOut(refusal);
    if (status || refusal) refreshSummary(thread.id);
  }, [thread.id, status, refusal]);

  const name = agent?.title ?? thread.agent_id;
  const isGuest = isAssisting(me, thread) && !me.admin;
  const isWriting = messages.some(({ writing, content }) => writing && content);
  const context = {
    threadId: thread.id,
    owner: thread.user_id,
    running,
    awaiting: new Map(interrupts.map(({ value }) => [value.toolCallId, value])),
    started: activity.started,
    failures: activity.failures,
    mayRate: !isGuest,
    mayRedo: takesMessages && !running && interrupts.length === 0 && !thread.handover && !thread.terminated,
    latestTurnAt: messages.findLast((message) => message.role === "user" && message.depth === 0)?.created_at ?? 0,
  };
  return (
    <ChatContext value={context}>
      {isScripted && (
        <div className="banner">
          <NoModel />
        </div>
      )}
      <Scroller ref={scroller} firstKey={entries[0]?.message.id}>
        {!loaded && !refusal && !outage && <Loading />}
        {!loaded && outage && <Notice tone="warning">This will load when the server can be reached.</Notice>}
        {loaded && entries.length === 0 && !running && takesMessages && (
          <EmptyState icon={MessageSquare} title="No messages yet">
            {agent?.description ?? `Say something to ${name}.`}
          </EmptyState>
        )}
        {live.hasOlder && <Older key={entries[0]?.message.id} load={live.loadOlder} />}
        <div className="transcript stack" role="log" aria-label="Conversation" aria-busy={running}>
          {loaded && <Transcript entries={entries.filter(({ message }) => !isQueued(message))} />}
          {running && (activity.retry && !isWriting ? <Retrying {...activity.retry} /> : <Working />)}
          {status && <RunEnd status={status} run={isGuest ? undefined : run} />}
          <Interrupts interrupts={interrupts} isOwn={isOwner(me, thread)} onAnswer={live.answer} />
          <Transcript entries={entries.filter(({ message }) => isQueued(message))} />
        </div>
      </Scroller>
      <div className="dock column stack">
        {loaded && outage && !offline && <Notice tone="warning">The connection was lost. Reconnecting…</Notice>}
        <ErrorNotice error={refusal ?? stop.error} />
        {thread.handover && <HandoverNotice thread={thread} handover={thread.handover} />}
        {role === "assistant" && !thread.handover && (
          <Notice tone="warning">
            The hand-over has ended. What you send here is still a reply, in the agent's place.
          </Notice>
        )}
        {plan.length > 0 && <Plan todos={plan} running={running} />}
        {thread.terminated ? (
          <Notice>This thread has ended, and takes no more messages.</Notice>
        ) : run && !takesMessages ? (
          <Notice>
            This thread takes no messages. <Link href={runHref(run.id)}>Open its latest run</Link>
          </Notice>
        ) : (
          <Composer
            threadId={thread.id}
            role={role}
            placeholder={
              role === "assistant"
                ? `Reply to ${thread.user_id}`
                : (effectOfMessage(interrupts, calls) ?? `Message ${thread.handover ? "the person" : name}`)
            }
            onSend={() => scroller.current?.follow()}
            onStop={running && !isGuest ? () => stop.run() : undefined}
          />
        )}
      </div>
    </ChatContext>
  );
}

/** Reads the page's header and the lists again. */
function refreshSummary(id: string): void {
  void refreshLists();
  void mutate(threadPath(id));
}

/** What a message would do to the pending prompts, if anything. */
function effectOfMessage(interrupts: Interrupt[], calls: Map<string, Call>): string | undefined {
  const prompts = interrupts.map(({ value }) => value);
  if (prompts.some(({ kind, toolCallId }) => kind === "question" && calls.get(toolCallId)?.name === "askUser")) {
    return "A message here answers the question";
  }
  if (prompts.some(({ by }) => by)) return "Messages wait for the decision";
  return prompts.some(({ kind }) => kind !== "question") ? "A message here denies the request" : undefined;
}
