import type { ApprovalAnswer } from "everthread/client";
import { type FormEvent, type ReactNode, useState } from "react";

import { objectIn } from "../api/json";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { Notice } from "../ui/feedback";

interface Props {
  text: string;
  /** False for a form that was open when its user came back to the page. */
  takesFocus: boolean;
  onChange: (text: string) => void;
  onAnswer: (answer: ApprovalAnswer) => void;
  onCancel: () => void;
}

export function DenyForm({ text, takesFocus, onChange, onAnswer, onCancel }: Props) {
  const submit = (
    <Button type="submit" variant="danger">
      Deny
    </Button>
  );
  return (
    <Form submit={submit} onSubmit={() => onAnswer({ payload: "deny", reason: text })} onCancel={onCancel}>
      <label className="field">
        Reason (optional)
        <input
          autoFocus={takesFocus}
          dir="auto"
          placeholder="The agent reads this"
          value={text}
          onChange={({ target }) => onChange(target.value)}
        />
      </label>
    </Form>
  );
}

export function EditForm({ text, takesFocus, onChange, onAnswer, onCancel }: Props) {
  const [isRefused, setRefused] = useState(false);

  function answer() {
    const edited = objectIn(text);
    setRefused(!edited);
    if (edited) onAnswer({ payload: "once", args: edited });
  }

  const submit = (
    <Button type="submit" variant="primary">
      Approve with these arguments
    </Button>
  );
  return (
    <Form submit={submit} onSubmit={answer} onCancel={onCancel}>
      <label className="field">
        Arguments
        <textarea
          className="code"
          autoFocus={takesFocus}
          spellCheck={false}
          rows={Math.min(text.split("\n").length + 1, 14)}
          aria-invalid={isRefused}
          value={text}
          onChange={({ target }) => onChange(target.value)}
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
  function submitted(event: FormEvent) {
    event.preventDefault();
    onSubmit();
  }
  return (
    <form className="stack" onSubmit={submitted}>
      {children}
      <Choices>
        {submit}
        <Button variant="quiet" onClick={onCancel}>
          Cancel
        </Button>
      </Choices>
    </form>
  );
}
