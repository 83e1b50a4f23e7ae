import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Badge } from "../ui/feedback";
import { useStore } from "../ui/store";
import { attempt, attempts, type OnMade, outboxOf, remove, takeBack, type Unsent } from "./unsent";

const CUT_OFF = "The page was closed before the server had confirmed it.";

/** A thread's messages that are on their way, or did not get there. */
export function Outbox({ threadId, onMade }: { threadId: string; onMade?: OnMade }) {
  const unsent = useStore(outboxOf(threadId));
  const underWay = useStore(attempts);
  if (unsent.length === 0) return null;
  return (
    <ul className="outbox plain-list" aria-label="Messages to send">
      {unsent.map((message) => {
        const sending = underWay[message.key];
        return (
          <li key={message.key} data-tone={sending ? "neutral" : "danger"}>
            <p className="truncate" dir="auto">
              {gistOf(message)}
            </p>
            {sending ? (
              <div className="row">
                <progress aria-label="Sending" value={sending.share} />
                <small>{Math.floor(sending.share * 100)}%</small>
                <Button variant="quiet" onClick={() => sending.stop("You stopped it.")}>
                  Stop sending
                </Button>
              </div>
            ) : (
              <>
                <p role="alert">Not sent. {message.error ?? CUT_OFF}</p>
                <Choices>
                  <Button onClick={() => attempt(threadId, message, onMade)}>Retry</Button>
                  <Button variant="quiet" onClick={() => takeBack(threadId, message)}>
                    Edit
                  </Button>
                  <Button variant="quiet" onClick={() => remove(threadId, message)}>
                    Discard
                  </Button>
                </Choices>
              </>
            )}
          </li>
        );
      })}
    </ul>
  );
}

/** Marks a link to a thread on which a message waits to be sent again. */
export function UnsentBadge({ threadId }: { threadId: string }) {
  const unsent = useStore(outboxOf(threadId));
  const underWay = useStore(attempts);
  return unsent.some(({ key }) => !underWay[key]) && <Badge tone="danger">Not sent</Badge>;
}

const gistOf = ({ text, files }: Unsent): string =>
  [text, ...files.map(({ name }) => name)].filter(Boolean).join(" · ");
