import type { ApiError } from "everthread/client";
import { FileJson } from "lucide-react";
import { useState } from "react";
import useSWR from "swr";

import { type Schemas, threadPath } from "../api/client";
import { useApp } from "../api/hooks";
import { prettyJson } from "../api/json";
import { useMe } from "../session/caller";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/Loaded";
import { Verbatim } from "../ui/Verbatim";

interface Props {
  threadId: string;
  messageId: string;
}

/** Shows an administrator what the provider was sent for a reply, on a server that keeps that. */
export function RequestButton(props: Props) {
  const [isOpen, setOpen] = useState(false);
  const [me, app] = [useMe(), useApp().data];
  if (!me.admin || !app?.keep_requests) return null;
  return (
    <>
      <IconButton icon={FileJson} label="Show the request" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title="The request behind this reply" wide onClose={() => setOpen(false)}>
          <Request {...props} />
        </Dialog>
      )}
    </>
  );
}

function Request({ threadId, messageId }: Props) {
  const path = `${threadPath(threadId)}/messages/${encodeURIComponent(messageId)}/request`;
  return (
    <Loaded read={useSWR<Schemas["ModelRequest"], ApiError>(path)}>
      {({ request }) => <Verbatim plain copies caption="Body" text={prettyJson(request)} />}
    </Loaded>
  );
}
