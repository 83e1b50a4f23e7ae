import type { NewThread } from "everthread/client";
import { ArrowUp, Paperclip, Square } from "lucide-react";
import { type ClipboardEvent, type KeyboardEvent, useEffectEvent, useLayoutEffect, useRef } from "react";

import { useApp } from "../api/hooks";
import { IconButton } from "../ui/Button";
import { Notice } from "../ui/feedback";
import { useStore } from "../ui/store";
import { BLANK, draftOn, isBlank, obstacleTo, type Role } from "./draft";
import { FileChip } from "./FileChip";
import { Outbox } from "./Outbox";
import { type OnMade, post } from "./unsent";

/** An on-screen keyboard has no Shift+Enter, and covers the page when it opens unasked. */
const isTouch = matchMedia("(pointer: coarse)").matches;

interface Props {
  threadId: string;
  role?: Role;
  placeholder: string;
  /** One of several on its page. Any other takes the focus, and the files that are dropped anywhere. */
  inline?: boolean;
  /** For `NEW_THREAD`: the thread that a message makes. */
  opens?: NewThread;
  onMade?: OnMade;
  onSend?: () => void;
  /** Given while there is a run to stop. */
  onStop?: () => void;
}

export function Composer({ threadId, role = "user", placeholder, inline, opens, onMade, onSend, onStop }: Props) {
  const store = draftOn(threadId, role);
  const draft = useStore(store);
  const obstacle = obstacleTo(draft, useApp().data?.message_body);
  const box = useRef<HTMLDivElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);

  const attach = (files: Iterable<File>) => store.update((old) => ({ ...old, files: [...old.files, ...files] }));

  function send() {
    if (isBlank(store.get()) || obstacle) return;
    post(threadId, { ...store.get(), role, opens }, onMade);
    store.set(BLANK);
    onSend?.();
  }

  useLayoutEffect(() => {
    const { style } = field.current!;
    style.height = "auto";
    if (draft.text) style.height = `${field.current!.scrollHeight}px`;
  }, [draft.text]);

  // Somebody may be in the middle of a word, begun on the page that made this thread.
  useLayoutEffect(() => {
    const { value } = field.current!;
    field.current!.setSelectionRange(value.length, value.length);
    if (!inline && (!isTouch || value)) field.current!.focus();
  }, [inline]);

  const takeDrop = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attach(event.dataTransfer.files);
  });
  useLayoutEffect(() => {
    const [target, listening] = [inline ? box.current! : document.body, new AbortController()];
    target.addEventListener("dragover", takeDrop, listening);
    target.addEventListener("drop", takeDrop, listening);
    return () => listening.abort();
  }, [inline]);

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
      send();
    }
  }

  /** The clipboard may hold text beside its files, and the browser pastes that. */
  const onPaste = ({ clipboardData: { files } }: ClipboardEvent) => files.length > 0 && attach(files);

  return (
    <>
      <Outbox threadId={threadId} onMade={onMade} />
      {obstacle && <Notice tone="danger">{obstacle}</Notice>}
      <div ref={box} className="composer">
        {draft.files.length > 0 && (
          <ul className="row plain-list" aria-label="Files to send">
            {draft.files.map((file, index) => (
              <FileChip
                key={index}
                file={file}
                onRemove={thenType(() => store.set({ ...draft, files: draft.files.toSpliced(index, 1) }))}
              />
            ))}
          </ul>
        )}
        <textarea
          ref={field}
          aria-label={role === "user" ? "Message" : "Reply"}
          data-home={(!inline && !isTouch) || undefined}
          placeholder={placeholder}
          rows={1}
          dir="auto"
          value={draft.text}
          onChange={({ target }) => store.update((old) => ({ ...old, text: target.value }))}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <div className="composer-actions">
          <IconButton icon={Paperclip} label="Attach files" onClick={thenType(() => picker.current?.click())} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              attach(target.files ?? []);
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
            disabled={isBlank(draft) || Boolean(obstacle)}
            onClick={thenType(send)}
          />
        </div>
      </div>
    </>
  );
}
