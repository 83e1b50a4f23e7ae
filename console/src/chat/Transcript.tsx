import { isQueued, type LiveMessage } from "everthread/client";
import { Bot, Clock, Lightbulb } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";

import { threadHref } from "../threads/links";
import { CopyButton } from "../ui/CopyButton";
import { Disclosure } from "../ui/Disclosure";
import { formatCount, formatTime } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Attachments } from "./Attachments";
import { ChatContext } from "./context";
import type { Entry } from "./entries";
import { ToolStep } from "./ToolStep";

export function Transcript({ entries }: { entries: Entry[] }) {
  return entries.map((entry) => {
    const { message } = entry;
    if (message.subagent_id) return <ChildReport key={message.id} message={message} child={message.subagent_id} />;
    return message.role === "assistant" ? (
      <Reply key={message.id} {...entry} />
    ) : (
      <Said key={message.id} message={message} />
    );
  });
}

/** What a person or the system said, which is shown as typed. */
function Said({ message }: { message: LiveMessage }) {
  const isSystem = message.role === "system";
  const label = isSystem ? "System message" : message.depth > 0 ? "Task" : "User message";
  return (
    <article className={isSystem || message.depth > 0 ? "instruction" : "said"} aria-label={label}>
      {isSystem && <small className="muted">System</small>}
      {message.attachments && <Attachments attachments={message.attachments} />}
      {message.content && (
        <p dir="auto" title={formatTime(new Date(message.created_at / 1000))}>
          {message.content}
        </p>
      )}
      {isQueued(message) && <QueuedMark />}
    </article>
  );
}

function QueuedMark() {
  const { running } = use(ChatContext);
  return (
    <small className="queued muted">
      <Clock />
      {running ? "Queued for the agent's next step" : "Queued"}
    </small>
  );
}

const CUTS: Record<string, string | undefined> = {
  error: "Cut short",
  length: "Cut short at the output limit",
  content_filter: "Cut short by a content filter",
};

function Reply({ message, calls }: Entry) {
  const { content, reasoning_content: reasoning, writing, model, usage } = message;
  const isThinking = Boolean(writing) && !content;
  const isAnswer = message.depth === 0 && message.status !== "pending" && calls.length === 0;
  if (!content && !reasoning && !message.attachments && calls.length === 0) return null;
  return (
    <article className="reply" aria-label={message.prompt ? `Reply of ${message.prompt}` : "Agent message"}>
      {reasoning && (
        <div className="reasoning">
          <Disclosure
            summary={
              <>
                <Lightbulb />
                {isThinking ? "Thinking…" : "Reasoning"}
              </>
            }
            suggestOpen={isThinking}
          >
            <Markdown text={reasoning} />
          </Disclosure>
        </div>
      )}
      {content && <Markdown text={content} />}
      {message.attachments && <Attachments attachments={message.attachments} />}
      {calls.length > 0 && (
        <div className="steps">
          {calls.map((call) => (
            <ToolStep key={call.id} call={call}>
              {call.work.length > 0 ? <Transcript entries={call.work} /> : undefined}
            </ToolStep>
          ))}
        </div>
      )}
      {isAnswer && content && (
        <footer>
          <CopyButton label="Copy message" text={content} />
          <span className="truncate">
            {[CUTS[message.finish_reason ?? "stop"], model, usage && formatCount(usage.total_tokens, "token")]
              .filter(Boolean)
              .join(" · ")}
          </span>
        </footer>
      )}
    </article>
  );
}

/** What a background subagent sent back from its own thread. */
function ChildReport({ message, child }: { message: LiveMessage; child: string }) {
  const summary = (
    <>
      <Bot />
      <span className="step-name truncate">{message.subagent_name}</span>
      <span className="gist truncate">reported back</span>
    </>
  );
  return (
    <article className="steps" aria-label={`Report of ${message.subagent_name}`}>
      <div className="step">
        <Disclosure summary={summary}>
          <Markdown text={message.content ?? ""} />
          <Link href={threadHref(child)}>Open its thread</Link>
        </Disclosure>
      </div>
    </article>
  );
}
