import type { LiveMessage } from "everthread/client";
import { Lightbulb, Scissors, UserRound } from "lucide-react";
import type { ReactNode } from "react";

import { Disclosure } from "../ui/Disclosure";
import { Badge } from "../ui/feedback";
import { Structured } from "../ui/Fields";
import { Markdown } from "../ui/Markdown";
import { Attachments } from "./Attachments";
import { ReplyActions } from "./ReplyActions";

const CUTS: Record<string, string | undefined> = {
  cancelled: "Stopped before it was finished",
  error: "Broke off before it was finished",
  length: "Cut short at the output limit",
  content_filter: "Cut short by a content filter",
};

/** What an agent said, or a person in its place. `steps` are its calls. */
export function Reply({ message, steps }: { message: LiveMessage; steps: ReactNode[] }) {
  const { content, reasoning_content: reasoning, attachments, writing, author, prompt, output } = message;
  const isThinking = Boolean(writing) && !content;
  const isAnswer = message.depth === 0 && message.status !== "pending" && steps.length === 0;
  const cut = CUTS[message.finish_reason ?? "stop"];
  if (!content && !reasoning && !attachments && steps.length === 0) return null;

  const thinking = (
    <>
      <Lightbulb />
      {isThinking ? "Thinking…" : "Reasoning"}
    </>
  );
  const speaker = author ?? prompt;
  return (
    <article
      className="reply"
      data-depth={message.depth}
      aria-label={speaker ? `Reply of ${speaker}` : "Agent message"}
    >
      {author && (
        <small className="author muted">
          <UserRound />
          {author}
        </small>
      )}
      {reasoning && (
        <div className="reasoning">
          <Disclosure summary={thinking} suggestOpen={isThinking}>
            <Markdown text={reasoning} />
          </Disclosure>
        </div>
      )}
      {output !== undefined ? (
        <Structured caption="Answer" value={output} />
      ) : author ? (
        <p className="as-typed" dir="auto">
          {content}
        </p>
      ) : (
        content && <Markdown text={content} />
      )}
      {attachments && <Attachments attachments={attachments} />}
      {cut && (
        <Badge tone="warning">
          <Scissors />
          {cut}
        </Badge>
      )}
      {steps.length > 0 && <div className="steps">{steps}</div>}
      {isAnswer && <ReplyActions message={message} />}
    </article>
  );
}
