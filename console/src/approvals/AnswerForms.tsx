import type { ApprovalAnswer } from "everthread/client";
import { type FormEvent, type ReactNode, useEffect, useRef, useState } from "react";

import { type JsonObject, objectIn, prettyJson } from "../api/json";
import { Button } from "../ui/Button";
import { Notice } from "../ui/feedback";

interface Props {
  onAnswer: (answer: ApprovalAnswer) => void;
  onCancel: () => void;
}

export function DenyForm({ onAnswer, onCancel }: Props) {
  const [reason, setReason] = useState("");
  return (
    <Form
      onSubmit={() => onAnswer({ payload: "deny", reason })}
      onCancel={onCancel}
      submit={
        <Button type="submit" variant="danger">
          Deny
        </Button>
      }
    >
      <label className="field">
        Reason (optional)
        <input
          autoFocus
          placeholder="The agent reads this"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </label>
    </Form>
  );
}

export function EditForm({ args, onAnswer, onCancel }: Props & { args: JsonObject }) {
  const [text, setText] = useState(() => prettyJson(args));
  const [isRefused, setRefused] = useState(false);

  function submit() {
    const edited = objectIn(text);
    setRefused(!edited);
    if (edited) onAnswer({ payload: "once", args: edited });
  }

  return (
    <Form
      onSubmit={submit}
      onCancel={onCancel}
      submit={
        <Button type="submit" variant="primary">
          Allow with these arguments
        </Button>
      }
    >
      <label className="field">
        Arguments
        <textarea
          autoFocus
          spellCheck={false}
          rows={Math.min(text.split("\n").length + 1, 14)}
          aria-invalid={isRefused}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      {isRefused && <Notice tone="danger">The arguments must be a JSON object. Check the quotes and commas.</Notice>}
    </Form>
  );
}

interface FormProps {
  submit: ReactNode;
  onSubmit: () => void;
  onCancel: () => void;
  children: ReactNode;
}

function Form({ submit, onSubmit, onCancel, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    form.current?.scrollIntoView({ block: "nearest" });
  }, []);

  function submitted(event: FormEvent) {
    event.preventDefault();
    onSubmit();
  }
  return (
    <form ref={form} className="stack" onSubmit={submitted} onKeyDown={({ key }) => key === "Escape" && onCancel()}>
      {children}
      <div className="row">
        {submit}
        <Button variant="quiet" onClick={onCancel}>
          Cancel
        </Button>
      </div>
    </form>
  );
}
