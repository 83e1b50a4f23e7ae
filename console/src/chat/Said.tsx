import { isQueued, type LiveMessage } from "everthread/client";
import { Clock, Pencil } from "lucide-react";
import { type FormEvent, use, useRef } from "react";

import { client } from "../api/client";
import { useKept } from "../session/kept";
import { Button, IconButton } from "../ui/Button";
import { ErrorNotice } from "../ui/feedback";
import { formatTime } from "../ui/format";
import { useAction } from "../ui/useAction";
import { Attachments } from "./Attachments";
import { ChatContext } from "./context";

/** What a person or the system said, which is shown as typed. */
export function Said({ message }: { message: LiveMessage }) {
  const { running, mayRedo, owner, failures, latestTurnAt } = use(ChatContext);
  const [edited, setEdited] = useKept<string | null>(`edit.${message.id}`, null);
  const article = useRef<HTMLElement>(null);
  const { role, depth, content, attachments, author, model, created_at } = message;
  const isUsers = role === "user" && depth === 0;

  function endEdit() {
    article.current?.focus();
    setEdited(null);
  }

  return (
    <article
      ref={article}
      className={isUsers ? "said" : "instruction"}
      aria-label={isUsers ? "User message" : depth > 0 ? "Task" : "System message"}
      tabIndex={-1}
    >
      {role === "system" && <small className="muted">System</small>}
      {isUsers && author && author !== owner && <small className="muted">{author}</small>}
      {attachments && <Attachments attachments={attachments} />}
      {edited !== null ? (
        <EditForm message={message} text={edited} onChange={setEdited} onEnd={endEdit} />
      ) : (
        <div className="said-text">
          {isUsers && mayRedo && !model && (
            <IconButton icon={Pencil} label="Edit message" onClick={() => setEdited(content ?? "")} />
          )}
          {content && (
            <p dir="auto" title={formatTime(new Date(created_at / 1000))}>
              {content}
            </p>
          )}
        </div>
      )}
      {/* The latest turn's failure is the run's, which has its own notice. */}
      {failures.has(message.id) && created_at < latestTurnAt && (
        <small className="error-text" role="alert">
          Not answered: {failures.get(message.id)}
        </small>
      )}
      {isQueued(message) && (
        <small className="queued muted">
          <Clock />
          {running ? "Queued for the agent's next step" : "Queued"}
        </small>
      )}
    </article>
  );
}

interface EditProps {
  message: LiveMessage;
  text: string;
  onChange: (text: string) => void;
  onEnd: () => void;
}

function EditForm({ message, text, onChange, onEnd }: EditProps) {
  const { threadId, latestTurnAt } = use(ChatContext);
  const send = useAction(() => client.messages.edit(threadId, message.id, text).then(onEnd));

  function submit(event: FormEvent) {
    event.preventDefault();
    void send.run();
  }

  return (
    <form className="edit stack" onSubmit={submit}>
      <textarea
        aria-label="Edited message"
        autoFocus={text === (message.content ?? "")}
        required
        dir="auto"
        rows={Math.min(text.split("\n").length + 1, 14)}
        value={text}
        onChange={({ target }) => onChange(target.value)}
      />
      <ErrorNotice error={send.error} />
      <div className="row">
        <small className="muted">
          {message.created_at < latestTurnAt
            ? "Every later message is deleted, for good. Fork first to keep them."
            : "The answer to it is replaced."}
        </small>
        <Button variant="quiet" onClick={onEnd}>
          Cancel
        </Button>
        <Button type="submit" variant="primary" busy={send.busy}>
          Save and send
        </Button>
      </div>
    </form>
  );
}
