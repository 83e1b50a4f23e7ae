import { type Outgoing, readUpload, type Upload } from "everthread/client";
import { useEffect, useRef, useState } from "react";

import { useAction } from "../ui/useAction";

interface Sent {
  key: string;
  content: string;
  attachments: Upload[];
}

/** The message being written. Its text outlives a reload, under `name`. */
export function useDraft(name: string, deliver: (message: Outgoing) => Promise<unknown>) {
  const slot = `everthread.draft.${name}`;
  const [text, setText] = useState(() => sessionStorage.getItem(slot) ?? "");
  const [uploads, setUploads] = useState<Upload[]>([]);
  const [error, setError] = useState<Error>();
  const failed = useRef<Sent>(undefined);
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  useEffect(() => (text ? sessionStorage.setItem(slot, text) : sessionStorage.removeItem(slot)), [slot, text]);

  const attach = useAction(async (files: File[]) => {
    const read = await Promise.all(files.map(readUpload));
    setUploads((held) => [...held, ...read]);
  });
  const canSend = !attach.busy && (text.trim() !== "" || uploads.length > 0);

  /** Empties the draft at once, so that typing can go on, and puts the message back if it is not accepted. */
  function send() {
    if (!canSend) return;
    const message = { key: freshKey(), content: text.trim(), attachments: uploads };
    // A request whose answer was lost may have been stored all the same.
    if (failed.current && isSame(failed.current, message)) message.key = failed.current.key;
    failed.current = undefined;
    setText("");
    setUploads([]);
    setError(undefined);
    queue.current = queue.current
      .then(() => deliver(message))
      .catch((reason: Error) => {
        failed.current = message;
        setText((typed) => [message.content, typed].filter(Boolean).join("\n"));
        setUploads((held) => [...message.attachments, ...held]);
        setError(new Error(`Not sent. ${reason.message}`));
      });
  }

  const detach = (upload: Upload) => setUploads(uploads.filter((held) => held !== upload));
  return { text, setText, uploads, attach: attach.run, detach, canSend, send, error: attach.error ?? error };
}

function isSame(a: Sent, b: Sent): boolean {
  const sameFiles =
    a.attachments.length === b.attachments.length && a.attachments.every((file) => b.attachments.includes(file));
  return a.content === b.content && sameFiles;
}

/** `crypto.randomUUID` is missing from pages served over plain HTTP. */
const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
