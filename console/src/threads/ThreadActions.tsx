import type { Thread } from "everthread/client";
import { Tag, Trash2 } from "lucide-react";
import { useState } from "react";
import { mutate } from "swr";
import { useLocation } from "wouter";

import { client, threadPath } from "../api/client";
import { refreshLists } from "../api/usePages";
import { IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";

export function ThreadActions({ thread }: { thread: Thread }) {
  const [dialog, setDialog] = useState<"tags" | "delete">();
  const [, navigate] = useLocation();
  const close = () => setDialog(undefined);

  async function remove() {
    await client.threads.delete(thread.id);
    refreshLists();
    navigate("/", { replace: true });
  }

  return (
    <>
      <IconButton icon={Tag} label="Edit tags" onClick={() => setDialog("tags")} />
      <IconButton icon={Trash2} label="Delete thread" onClick={() => setDialog("delete")} />
      {dialog === "tags" && <TagsDialog thread={thread} onClose={close} />}
      {dialog === "delete" && (
        <Dialog title="Delete this thread?" confirm="Delete" danger onConfirm={remove} onClose={close}>
          <p className="muted">
            Its messages, files and child threads go with it, and a run in flight is stopped. This cannot be undone.
          </p>
        </Dialog>
      )}
    </>
  );
}

function TagsDialog({ thread, onClose }: { thread: Thread; onClose: () => void }) {
  const [text, setText] = useState(thread.tags.join("\n"));

  async function save() {
    const lines = text.split("\n").map((tag) => tag.trim());
    await client.threads.update(thread.id, { tags: [...new Set(lines.filter(Boolean))] });
    refreshLists();
    await mutate(threadPath(thread.id));
  }

  return (
    <Dialog title="Edit tags" confirm="Save" onConfirm={save} onClose={onClose}>
      <label className="field">
        Tags, one a line
        <textarea rows={4} value={text} onChange={(event) => setText(event.target.value)} />
      </label>
    </Dialog>
  );
}
