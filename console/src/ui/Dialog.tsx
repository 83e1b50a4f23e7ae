import { type FormEvent, type ReactNode, useEffect, useId, useRef } from "react";

import { Button } from "./Button";
import { ErrorNotice } from "./feedback";
import { useAction } from "./useAction";

interface Props {
  title: string;
  /** The confirming button's text. A dialog without it only shows something. */
  confirm?: string;
  danger?: boolean;
  wide?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onConfirm?: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, confirm, danger, wide, onConfirm, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const close = () => dialog.current?.close();
  const action = useAction(async () => onConfirm?.().then(close));
  useEffect(() => dialog.current?.showModal(), []);

  function submit(event: FormEvent) {
    event.preventDefault();
    void action.run();
  }

  return (
    <dialog ref={dialog} className="dialog" data-wide={wide} aria-labelledby={heading} onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <h2 id={heading}>{title}</h2>
        {children}
        <ErrorNotice error={action.error} />
        <div className="row dialog-actions">
          <Button onClick={close}>{confirm ? "Cancel" : "Close"}</Button>
          {confirm && (
            <Button type="submit" variant={danger ? "danger" : "primary"} busy={action.busy}>
              {confirm}
            </Button>
          )}
        </div>
      </form>
    </dialog>
  );
}
