import type { ApiError } from "everthread/client";
import { useState } from "react";
import useSWR from "swr";

import { client, type Schemas, threadPath } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/feedback";
import { Loaded } from "../ui/Loaded";
import { useAction } from "../ui/useAction";
import { Verbatim } from "../ui/Verbatim";

type Case = Schemas["Case"];

/** A thread as a case. `dev` writes it into the app's folder, and any server lets it be downloaded. */
export function CaseDialog({ threadId, onClose }: { threadId: string; onClose: () => void }) {
  const path = `${threadPath(threadId)}/_case`;
  const read = useSWR<Case, ApiError>(path);
  const isDev = useSWR<Schemas["Problems"]>("/api/problems").data?.watching;
  const [saved, setSaved] = useState<Case>();
  const save = useAction(() => client.request<Case>(path, { method: "POST" }).then(setSaved));

  const show = ({ file, text, left_out }: Case) => (
    <>
      <p className="muted">
        Read it first: it holds what the user said, and a tool that it has no mock for really runs.
      </p>
      {left_out.map((what) => (
        <Notice key={what} tone="warning">
          The case leaves out {what}.
        </Notice>
      ))}
      <Verbatim plain copies caption={file} text={text} />
      {saved && (
        <Notice tone="success">
          Saved as <code>{saved.file}</code>. Try it with <code>everthread test</code>.
        </Notice>
      )}
      <ErrorNotice error={save.error} />
      <div className="row">
        {isDev && (
          <Button variant="primary" busy={save.busy || Boolean(saved)} onClick={() => save.run()}>
            Save in the app's folder
          </Button>
        )}
        <a className="button" download={file.split("/").at(-1)} href={`data:text/yaml,${encodeURIComponent(text)}`}>
          Download
        </a>
      </div>
    </>
  );
  return (
    <Dialog title="Save as a test case" wide onClose={onClose}>
      <Loaded read={read}>{show}</Loaded>
    </Dialog>
  );
}
