import type { Thread } from "everthread/client";
import { useLocation } from "wouter";

import { client, type Schemas } from "../api/client";
import { isAssisting, useMe } from "../session/caller";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/feedback";
import { formatRoles } from "../ui/format";
import { useAction } from "../ui/useAction";

export function HandoverNotice({ thread, handover }: { thread: Thread; handover: Schemas["Handover"] }) {
  const me = useMe();
  const assists = isAssisting(me, thread);
  const [, navigate] = useLocation();
  const end = useAction(async () => {
    await client.threads.giveBack(thread.id);
    // Staff lose the thread with that.
    if (assists && !me.admin) navigate("/inbox");
  });
  const button = (
    <Button busy={end.busy} onClick={() => end.run()}>
      {assists ? "Give back" : "Back to the agent"}
    </Button>
  );
  return (
    <>
      <Notice tone="accent" action={button}>
        {assists ? (
          <>
            Handed over: <bdi>{handover.reason}</bdi>
          </>
        ) : (
          `This conversation is with ${formatRoles(handover.roles)}. A person will answer here.`
        )}
      </Notice>
      <ErrorNotice error={end.error} />
    </>
  );
}
