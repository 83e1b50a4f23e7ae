import type { Thread } from "everthread/client";
import { FlaskConical, GitFork, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { mutate } from "swr";
import { useLocation } from "wouter";

import { CaseDialog } from "../agents/CaseDialog";
import { client, threadPath, withQuery } from "../api/client";
import { refreshLists } from "../api/lists";
import { isOperator, useMe } from "../session/caller";
import { threadHref } from "../shell/links";
import { Dialog } from "../ui/Dialog";
import { Menu, MenuItem } from "../ui/Menu";

export function ThreadActions({ thread }: { thread: Thread }) {
  const [dialog, setDialog] = useState<"labels" | "fork" | "case" | "delete">();
  const [, navigate] = useLocation();
  const close = () => setDialog(undefined);
  const fork = async () => navigate(threadHref(await client.threads.fork(thread.id)));

  async function remove() {
    await client.threads.delete(thread.id);
    void refreshLists();
    navigate("/", { replace: true });
  }

  return (
    <>
      <Menu label="Thread actions">
        <MenuItem icon={Pencil} label="Edit title and tags" onClick={() => setDialog("labels")} />
        <MenuItem icon={GitFork} label="Fork" onClick={() => setDialog("fork")} />
        <MenuItem icon={Play} label="Its runs" onClick={() => navigate(withQuery("/runs", { thread_id: thread.id }))} />
        {isOperator(useMe()) && (
          <MenuItem icon={FlaskConical} label="Save as a test case" onClick={() => setDialog("case")} />
        )}
        <MenuItem icon={Trash2} label="Delete thread" onClick={() => setDialog("delete")} />
      </Menu>
      {dialog === "labels" && <LabelsDialog thread={thread} onClose={close} />}
      {dialog === "case" && <CaseDialog threadId={thread.id} onClose={close} />}
      {dialog === "fork" && (
        <Dialog title="Fork this thread?" confirm="Fork" onConfirm={fork} onClose={close}>
          <p className="muted">You get a copy with all its messages, files and state, which goes its own way.</p>
        </Dialog>
      )}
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

function LabelsDialog({ thread, onClose }: { thread: Thread; onClose: () => void }) {
  // Only what the user has touched is sent, so that a title which a model gives meanwhile stays.
  const [title, setTitle] = useState<string>();
  const [tags, setTags] = useState<string>();

  async function save() {
    if (title === undefined && tags === undefined) return;
    const lines = tags?.split("\n").map((tag) => tag.trim());
    await client.threads.update(thread.id, { title, tags: lines && [...new Set(lines.filter(Boolean))] });
    void refreshLists();
    await mutate(threadPath(thread.id));
  }

  return (
    <Dialog title="Title and tags" confirm="Save" onConfirm={save} onClose={onClose}>
      <label className="field">
        Title
        <input dir="auto" value={title ?? thread.title ?? ""} onChange={({ target }) => setTitle(target.value)} />
      </label>
      <label className="field">
        Tags, one a line
        <textarea rows={4} value={tags ?? thread.tags.join("\n")} onChange={({ target }) => setTags(target.value)} />
      </label>
    </Dialog>
  );
}
