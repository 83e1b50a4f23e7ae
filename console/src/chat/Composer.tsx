import type { Outgoing } from "everthread/client";
import { ArrowUp, FileText, Paperclip, Square, X } from "lucide-react";
import { type ClipboardEvent, type DragEvent, type KeyboardEvent, useLayoutEffect, useRef } from "react";

import { IconButton } from "../ui/Button";
import { ErrorNotice } from "../ui/feedback";
import { isPicture } from "./Attachments";
import { useDraft } from "./useDraft";

/** An on-screen keyboard has no Shift+Enter, and covers the page when it opens unasked. */
const isTouch = matchMedia("(pointer: coarse)").matches;

interface Props {
  draftName: string;
  placeholder: string;
  onSend: (message: Outgoing) => Promise<unknown>;
  /** Given while there is a run to stop. */
  onStop?: () => void;
}

export function Composer({ draftName, placeholder, onSend, onStop }: Props) {
  const draft = useDraft(draftName, onSend);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => {
    const { style } = field.current!;
    style.height = "auto";
    if (draft.text) style.height = `${field.current!.scrollHeight}px`;
  }, [draft.text]);

  /** A button that goes away or is disabled would drop the focus. */
  const thenType = (act: () => void) => () => {
    act();
    if (!isTouch) field.current?.focus();
  };

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") onStop?.();
    if (event.key === "Enter" && !event.shiftKey && !isTouch) {
      event.preventDefault();
      draft.send();
    }
  }

  function takeFiles(event: ClipboardEvent | DragEvent, { files }: DataTransfer) {
    if (files.length === 0) return;
    event.preventDefault();
    void draft.attach([...files]);
  }

  return (
    <>
      <ErrorNotice error={draft.error} />
      <div
        className="composer"
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => takeFiles(event, event.dataTransfer)}
      >
        {draft.uploads.length > 0 && (
          <ul className="row plain-list" aria-label="Files to send">
            {draft.uploads.map((upload, index) => (
              <li key={index} className="file-chip">
                {isPicture(upload.mimeType) ? (
                  <img src={`data:${upload.mimeType};base64,${upload.data}`} alt="" />
                ) : (
                  <FileText />
                )}
                <span className="truncate">{upload.name}</span>
                <IconButton icon={X} label={`Remove ${upload.name}`} onClick={thenType(() => draft.detach(upload))} />
              </li>
            ))}
          </ul>
        )}
        <textarea
          ref={field}
          aria-label="Message"
          placeholder={placeholder}
          rows={1}
          dir="auto"
          autoFocus={!isTouch}
          value={draft.text}
          onChange={(event) => draft.setText(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => takeFiles(event, event.clipboardData)}
        />
        <div className="composer-actions">
          <IconButton icon={Paperclip} label="Attach files" onClick={thenType(() => picker.current?.click())} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              void draft.attach([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          {onStop && (
            <IconButton className="stop" variant="plain" icon={Square} label="Stop" onClick={thenType(onStop)} />
          )}
          <IconButton
            variant="primary"
            icon={ArrowUp}
            label="Send"
            disabled={!draft.canSend}
            onClick={thenType(draft.send)}
          />
        </div>
      </div>
    </>
  );
}
