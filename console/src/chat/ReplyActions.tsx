import type { LiveMessage } from "everthread/client";
import { GitFork, RefreshCw, ThumbsDown, ThumbsUp } from "lucide-react";
import { type MouseEvent, use, useState } from "react";
import { useLocation } from "wouter";

import { client } from "../api/client";
import { RequestButton } from "../agents/RequestButton";
import { threadHref } from "../shell/links";
import { IconButton } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice } from "../ui/feedback";
import { formatCount } from "../ui/format";
import { useAction } from "../ui/useAction";
import { ChatContext } from "./context";

/** The line beneath an answer. */
export function ReplyActions({ message }: { message: LiveMessage }) {
  const { threadId, mayRate, mayRedo, latestTurnAt } = use(ChatContext);
  const { id, content, feedback, model, usage, created_at } = message;
  const [dialog, setDialog] = useState<"comment" | "regenerate">();
  const [, navigate] = useLocation();
  const action = useAction((act: () => Promise<unknown>) => act());
  const close = () => setDialog(undefined);

  const regenerate = () => client.messages.regenerate(threadId, id);
  const fork = async () => navigate(threadHref(await client.threads.fork(threadId, id)));
  async function rate(score: 1 | -1) {
    if (score !== feedback?.score) await client.messages.rate(threadId, id, { score });
    if (score < 0) setDialog("comment");
  }
  // A double click counts once.
  const press = (act: () => Promise<unknown>) => ({
    busy: action.busy,
    onClick: ({ detail }: MouseEvent) => detail < 2 && action.run(act),
  });

  return (
    <>
      <footer>
        {content && <CopyButton label="Copy message" text={content} />}
        {mayRate && (
          <>
            <IconButton
              icon={ThumbsUp}
              label="Good answer"
              aria-pressed={feedback?.score === 1}
              {...press(() => rate(1))}
            />
            <IconButton
              icon={ThumbsDown}
              label="Bad answer"
              aria-pressed={feedback?.score === -1}
              {...press(() => rate(-1))}
            />
          </>
        )}
        {mayRedo && (
          <>
            <IconButton
              icon={RefreshCw}
              label="Regenerate"
              {...press(created_at < latestTurnAt ? async () => setDialog("regenerate") : regenerate)}
            />
            <IconButton icon={GitFork} label="Fork from here" {...press(fork)} />
          </>
        )}
        {model && <RequestButton threadId={threadId} messageId={id} />}
        <span className="truncate">
          {[model, usage && formatCount(usage.total_tokens, "token")].filter(Boolean).join(" · ")}
        </span>
      </footer>
      <ErrorNotice error={action.error} />
      {dialog === "comment" && <CommentDialog message={message} onClose={close} />}
      {dialog === "regenerate" && (
        <Dialog title="Answer this turn anew?" confirm="Regenerate" danger onConfirm={regenerate} onClose={close}>
          <p className="muted">Every later message is deleted, for good. Fork first to keep them.</p>
        </Dialog>
      )}
    </>
  );
}

function CommentDialog({ message, onClose }: { message: LiveMessage; onClose: () => void }) {
  const { threadId } = use(ChatContext);
  const [comment, setComment] = useState(message.feedback?.comment ?? "");
  const save = () => client.messages.rate(threadId, message.id, { score: -1, comment: comment.trim() || undefined });
  return (
    <Dialog title="Your rating is saved" confirm="Send comment" onConfirm={save} onClose={onClose}>
      <label className="field">
        What was wrong? (optional)
        <textarea rows={4} dir="auto" value={comment} onChange={({ target }) => setComment(target.value)} />
      </label>
    </Dialog>
  );
}
