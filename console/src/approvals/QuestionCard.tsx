import type { Question, QuestionAnswer } from "everthread/client";
import { MessageCircleQuestionMark } from "lucide-react";
import { type FormEvent, useId, useState } from "react";

import { type JsonObject, parseJson, prettyJson } from "../api/json";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/feedback";
import { formatTime } from "../ui/format";
import { useAction } from "../ui/useAction";
import { Verbatim } from "../ui/Verbatim";
import { reviewOf } from "./review";

const LOOKS_LIKE_JSON = /^\s*([[{"]|(true|false|null|-?\d+(\.\d+)?)\s*$)/;

interface Props {
  question: Question;
  mayAnswer: boolean;
  /** Rejects if the server refuses the answer. */
  onAnswer: (answer: QuestionAnswer) => Promise<void>;
}

/** Takes one of the question's options, or text, or JSON for any other schema. An empty schema takes both. */
export function QuestionCard({ question: { detail, by, expiresAt }, mayAnswer, onAnswer }: Props) {
  const { question, value } = detail;
  const schema = detail.schema ?? undefined;
  const [text, setText] = useState("");
  const heading = useId();
  const options = optionsOf(schema);
  const takesAny = schema !== undefined && Object.keys(schema).length === 0;
  const takesJson = schema !== undefined && schema.type !== "string" && !takesAny;
  const review = reviewOf(value);
  const hasData = value !== undefined && typeof value !== "string";
  // A graph's data is the question's text too, unless the server has words for it.
  const title = review?.heading ?? (hasData && /^[[{]/.test(question) ? "The graph needs an answer" : question);
  // The answer is read inside the action, so that malformed JSON is reported like a refusal.
  const send = useAction((read: () => QuestionAnswer) => onAnswer(read()));

  function submit(event: FormEvent) {
    event.preventDefault();
    void send.run(() => ({ payload: takesJson || (takesAny && LOOKS_LIKE_JSON.test(text)) ? valueIn(text) : text }));
  }

  return (
    <form className="approval card stack" aria-labelledby={heading} onSubmit={submit}>
      <header className="row">
        <MessageCircleQuestionMark />
        <h3 id={heading} dir="auto">
          <span className="visually-hidden">Question: </span>
          {title}
        </h3>
        {expiresAt && <small className="muted">Expires {formatTime(new Date(expiresAt))}</small>}
      </header>
      {hasData && <Verbatim caption="Details" text={prettyJson(value)} />}
      {!mayAnswer && <p className="muted">Waiting for somebody with the role {by?.join(" or ")}.</p>}
      {mayAnswer && (
        <fieldset className="stack" role="presentation" disabled={send.busy}>
          {!options && !review && takesJson && <Verbatim caption="Schema" text={prettyJson(schema)} />}
          {!options && (
            <label className="field">
              {takesJson ? "Answer, as JSON" : takesAny ? "Answer, as text or JSON" : "Answer"}
              <textarea required rows={2} value={text} onChange={(event) => setText(event.target.value)} />
            </label>
          )}
          <div className="row">
            {review?.answers.map(({ label, payload }) => (
              <Button key={label} onClick={() => send.run(() => ({ payload }))}>
                {label}
              </Button>
            ))}
            {options?.map((payload, index) => (
              <Button key={index} onClick={() => send.run(() => ({ payload }))}>
                {labelOf(payload)}
              </Button>
            )) ?? (
              <Button type="submit" variant="primary">
                Answer
              </Button>
            )}
            <Button variant="quiet" onClick={() => send.run(() => ({ status: "cancelled" }))}>
              Decline
            </Button>
          </div>
        </fieldset>
      )}
      <ErrorNotice error={send.error} />
    </form>
  );
}

function optionsOf(schema: JsonObject | undefined): unknown[] | undefined {
  if (Array.isArray(schema?.enum)) return schema.enum;
  return schema?.type === "boolean" ? [true, false] : undefined;
}

function labelOf(option: unknown): string {
  if (typeof option === "boolean") return option ? "Yes" : "No";
  return typeof option === "string" ? option : JSON.stringify(option);
}

function valueIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    throw new Error("The answer must be JSON. Check the quotes and commas.");
  }
}
