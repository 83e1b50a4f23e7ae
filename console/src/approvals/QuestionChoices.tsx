import type { Question, QuestionAnswer } from "everthread/client";
import type { FormEvent } from "react";

import { typedJson } from "../api/json";
import { type Entered, fieldOf, valueOf } from "../forms/schema";
import { SchemaField } from "../forms/SchemaField";
import { kept } from "../session/kept";
import { Button } from "../ui/Button";
import { Choices } from "../ui/Choices";
import { type Store, useStore } from "../ui/store";
import { reviewOf } from "./review";

const LOOKS_LIKE_JSON = /^\s*([[{"]|(true|false|null|-?\d+(\.\d+)?)\s*$)/;
/** More options than this are a list to choose from, and not a button each. */
const MOST_BUTTONS = 6;

export const NOTHING_ENTERED: Entered = {};

export const enteredFor = (interruptId: string): Store<Entered> => kept(`answer.${interruptId}`, NOTHING_ENTERED);

interface Props {
  question: Question;
  /** `read` throws if what was entered is no answer. */
  onAnswer: (read: () => QuestionAnswer) => void;
}

/** A form that is made from the question's schema. With no schema it takes text, and with an empty one text or JSON. */
export function QuestionChoices({ question: { interruptId, detail }, onAnswer }: Props) {
  const store = enteredFor(interruptId);
  const entered = useStore(store);
  const takesAny = Boolean(detail.schema) && Object.keys(detail.schema ?? {}).length === 0;
  const schema = !detail.schema || takesAny ? { type: "string" } : detail.schema;
  const review = reviewOf(detail.value);
  const field = fieldOf(review ? {} : schema, takesAny ? "Answer, as text or JSON" : "Answer");
  const options = field.kind === "choice" && field.options.length <= MOST_BUTTONS ? field.options : undefined;

  function read(): QuestionAnswer {
    const value = valueOf(field, entered);
    const isJson = takesAny && typeof value === "string" && LOOKS_LIKE_JSON.test(value);
    return { payload: isJson ? typedJson(value, "The answer") : value };
  }
  function submit(event: FormEvent) {
    event.preventDefault();
    onAnswer(read);
  }

  return (
    <form className="stack" onSubmit={submit}>
      {!options && <SchemaField field={field} entered={entered} onChange={store.set} />}
      <Choices>
        {(review?.answers ?? options)?.map(({ label, value }, index) => (
          <Button key={index} className="option" onClick={() => onAnswer(() => ({ payload: value }))}>
            {label}
          </Button>
        ))}
        {!options && (
          <Button type="submit" variant="primary">
            Answer
          </Button>
        )}
        <Button variant="quiet" onClick={() => onAnswer(() => ({ status: "cancelled" }))}>
          Decline
        </Button>
      </Choices>
    </form>
  );
}
