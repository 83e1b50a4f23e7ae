import { type ChangeEvent, useId } from "react";

import { prettyJson } from "../api/json";
import { Verbatim } from "../ui/Verbatim";
import { type Entered, type Field, isLeftOut, textOf } from "./schema";

interface Props {
  field: Field;
  entered: Entered;
  /** It lies in a group that is left out, so nothing in it is needed. */
  isIdle?: boolean;
  onChange: (entered: Entered) => void;
}

export function SchemaField({ field, entered, isIdle, onChange }: Props) {
  const hint = useId();
  const text = textOf(field, entered);
  const enter = (value: string) => onChange({ ...entered, [field.path]: value });
  const isWhole = field.path === "[]";
  const isOptional = !field.isRequired || field.isNullable;
  const name = `${field.label}${NOTES[field.kind] ?? ""}${isOptional ? " (optional)" : ""}`;
  const help = field.hint && (
    <small id={hint} className="muted">
      {field.hint}
    </small>
  );

  if (field.kind === "group") {
    const idle = isIdle || isLeftOut(field, entered);
    return (
      <fieldset className={isWhole ? "stack" : "group stack"}>
        <legend className={isWhole ? "visually-hidden" : undefined}>{name}</legend>
        {help}
        {field.fields.map(([key, part]) => (
          <SchemaField key={key} field={part} entered={entered} isIdle={idle} onChange={onChange} />
        ))}
      </fieldset>
    );
  }
  if (field.kind === "choices") {
    const chosen = text.split(",").filter(Boolean).map(Number);
    const toggled = (index: number) =>
      field.options.flatMap((_, at) => (chosen.includes(at) !== (at === index) ? [at] : []));
    return (
      <fieldset className="options">
        <legend>{name}</legend>
        {field.options.map(({ label }, index) => (
          <label key={index}>
            <input type="checkbox" checked={chosen.includes(index)} onChange={() => enter(toggled(index).join(","))} />
            {label}
          </label>
        ))}
        {help}
      </fieldset>
    );
  }

  const control = {
    value: text,
    required: !isOptional && !isIdle && field.kind !== "lines",
    "aria-describedby": field.hint && hint,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => enter(target.value),
  };
  return (
    <div className="field">
      <label className="field">
        {name}
        {field.kind === "choice" ? (
          <select {...control}>
            <option value="">Choose…</option>
            {field.options.map(({ label }, index) => (
              <option key={index} value={index}>
                {label}
              </option>
            ))}
          </select>
        ) : field.kind === "number" ? (
          <input {...control} type="number" step={field.isWhole ? 1 : "any"} min={field.min} max={field.max} />
        ) : field.kind === "text" && field.inputType ? (
          <input {...control} type={field.inputType} />
        ) : (
          <textarea
            {...control}
            className={field.kind === "json" ? "code" : undefined}
            dir="auto"
            rows={field.kind === "text" && !isWhole ? 1 : 2}
          />
        )}
      </label>
      {help}
      {field.kind === "json" && Object.values(field.schema).some((value) => value !== undefined) && (
        <Verbatim caption="It must fit this schema" text={prettyJson(field.schema)} />
      )}
    </div>
  );
}

const NOTES: Partial<Record<Field["kind"], string>> = { json: ", as JSON", lines: ", one a line" };
