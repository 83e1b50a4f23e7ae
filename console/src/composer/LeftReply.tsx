import { Button } from "../ui/Button";
import { Notice } from "../ui/feedback";
import { useStore } from "../ui/store";
import { Verbatim } from "../ui/Verbatim";
import { BLANK, draftOn, isBlank, joined } from "./draft";
import { outboxOf, remove } from "./unsent";

/** What staff had written and not sent when a hand-over ended. It can no longer be sent, so it is there to copy. */
export function LeftReply({ threadId }: { threadId: string }) {
  const draft = draftOn(threadId, "assistant");
  const unsent = useStore(outboxOf(threadId)).filter(({ role }) => role === "assistant");
  const left = [...unsent, useStore(draft)].reduce(joined);
  if (isBlank(left)) return null;

  function discard() {
    draft.set(BLANK);
    for (const message of unsent) remove(threadId, message);
  }
  return (
    <>
      <Notice tone="warning" action={<Button onClick={discard}>Discard</Button>}>
        The hand-over ended before this reply was sent.
      </Notice>
      <Verbatim
        plain
        copies
        caption="Your reply"
        text={[left.text, ...left.files.map(({ name }) => name)].join("\n")}
      />
    </>
  );
}
