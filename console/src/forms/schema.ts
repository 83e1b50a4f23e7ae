// Makes a form's fields from a JSON Schema, and a value from what was entered in them. The server checks that value.

import { isStructure, type JsonObject, typedJson } from "../api/json";
import { formatName } from "../ui/format";

/** A schema that refers to itself would have no end. */
const DEEPEST = 4;
const INPUT_TYPES: Record<string, string | undefined> = {
  date: "date",
  "date-time": "datetime-local",
  email: "email",
  uri: "url",
};

export interface Option {
  label: string;
  value: unknown;
}

type Shape =
  | { kind: "text"; inputType?: string }
  | { kind: "number"; isWhole: boolean; min?: number; max?: number }
  | { kind: "choice" | "choices"; options: Option[] }
  /** A list of texts or numbers, one a line. */
  | { kind: "lines"; ofNumbers: boolean }
  | { kind: "group"; fields: [name: string, Field][] }
  /** Whatever no other kind of field can hold. */
  | { kind: "json"; schema: JsonObject };

export type Field = Shape & {
  /** Tells it from the form's other fields. */
  path: string;
  label: string;
  hint?: string;
  /** Left blank, it gives null if the schema allows that, and else cannot be sent. */
  isRequired: boolean;
  isNullable: boolean;
  /** What it holds until something is entered. */
  initial: string;
};

/** By path. A choice is its option's index, and several are joined by commas. */
export type Entered = Record<string, string | undefined>;

export const fieldOf = (schema: JsonObject, label: string): Field => build(schema, schema, [], label, true);

export const textOf = (field: Field, entered: Entered): string => entered[field.path] ?? field.initial;

/** Undefined for a field that is left out. Throws for malformed JSON. */
export function valueOf(field: Field, entered: Entered): unknown {
  const text = textOf(field, entered);
  if (field.kind === "group") {
    if (isLeftOut(field, entered)) return field.isRequired ? null : undefined;
    const given = field.fields.map(([name, part]) => [name, valueOf(part, entered)] as const);
    return Object.fromEntries(given.filter(([, value]) => value !== undefined));
  }
  const isList = field.kind === "choices" || field.kind === "lines";
  if (!text.trim()) {
    // To leave an emptied list out would bring its default back.
    if (isList && (field.isRequired || field.initial)) return [];
    return !field.isRequired ? undefined : field.isNullable ? null : text;
  }
  switch (field.kind) {
    case "text":
      return field.inputType === "datetime-local" ? new Date(text).toISOString() : text;
    case "number":
      return numberIn(text);
    case "choice":
      return field.options[Number(text)]?.value;
    case "choices":
      return text.split(",").map((index) => field.options[Number(index)]?.value);
    case "lines":
      return text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean)
        .map((line) => (field.ofNumbers ? numberIn(line) : line));
    case "json":
      return typedJson(text, field.label);
  }
}

/** Whether a group need not be given, and nothing has been entered in it. */
export const isLeftOut = (group: Field, entered: Entered): boolean =>
  (!group.isRequired || group.isNullable) && isUntouched(group, entered);

function isUntouched(field: Field, entered: Entered): boolean {
  return field.kind === "group" ? field.fields.every(([, part]) => isUntouched(part, entered)) : !entered[field.path];
}

/** A huge integer keeps its digits. What is no number stays text, for the server to refuse. */
function numberIn(text: string): unknown {
  if (/^-?[1-9]\d*$/.test(text)) return typedJson(text, "A number");
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

function build(given: JsonObject, root: JsonObject, path: string[], label: string, isRequired: boolean): Field {
  const { schema, isNullable } = resolved(given, root);
  const shape = shapeOf(schema, root, path);
  return {
    ...shape,
    path: JSON.stringify(path),
    label: path.length > 0 && typeof given.title === "string" ? given.title : label,
    hint: typeof schema.description === "string" ? schema.description : undefined,
    isRequired,
    isNullable,
    initial: initialOf(shape, schema.default),
  };
}

function shapeOf(schema: JsonObject, root: JsonObject, path: string[]): Shape {
  const options = optionsOf(schema);
  if (options) return { kind: "choice", options };
  const { type, format, minimum, maximum, properties, required } = schema;
  if (type === "string") return { kind: "text", inputType: INPUT_TYPES[String(format)] };
  if (type === "number" || type === "integer") {
    const [min, max] = [minimum, maximum].map((bound) => (typeof bound === "number" ? bound : undefined));
    return { kind: "number", isWhole: type === "integer", min, max };
  }
  if (type === "array") {
    const items = resolved(objectOr(schema.items), root).schema;
    const among = optionsOf(items);
    if (among) return { kind: "choices", options: among };
    const ofNumbers = items.type === "number" || items.type === "integer";
    if (ofNumbers || items.type === "string") return { kind: "lines", ofNumbers };
  }
  const parts = Object.entries(objectOr(properties));
  if (parts.length === 0 || path.length >= DEEPEST) return { kind: "json", schema };
  const fields = parts.map(([name, part]): [string, Field] => {
    const isRequired = Array.isArray(required) && required.includes(name);
    return [name, build(objectOr(part), root, [...path, name], formatName(name), isRequired)];
  });
  return { kind: "group", fields };
}

/** Follows a `$ref`, and takes null out of a union, which is how pydantic and zod write an optional value. */
function resolved(given: JsonObject, root: JsonObject): { schema: JsonObject; isNullable: boolean } {
  const union = given.anyOf ?? given.oneOf ?? given.allOf;
  const branches = Array.isArray(union) ? union.map(objectOr) : [];
  const others = branches.filter(({ type }) => type !== "null");
  const own = others.length === 1 ? { ...others[0], ...given } : given;
  const steps = typeof own.$ref === "string" ? own.$ref.split("/").slice(1) : undefined;
  const schema = { ...steps?.reduce((part, step) => objectOr(part[step]), root), ...own };
  const types = [schema.type].flat().filter((type) => type !== "null");
  const isNullable = others.length < branches.length || types.length < [schema.type].flat().length;
  return { schema: { ...schema, type: types.length === 1 ? types[0] : undefined }, isNullable };
}

function optionsOf(schema: JsonObject): Option[] | undefined {
  const union = schema.oneOf ?? schema.anyOf;
  const constants = Array.isArray(union) ? union.map(objectOr) : "const" in schema ? [schema] : [];
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => optionFor(value));
  if (constants.length > 0 && constants.every((it) => "const" in it))
    return constants.map((it) => optionFor(it.const, it.title));
  return schema.type === "boolean" ? [optionFor(true), optionFor(false)] : undefined;
}

function optionFor(value: unknown, title?: unknown): Option {
  const words =
    typeof value === "boolean" ? (value ? "Yes" : "No") : typeof value === "string" ? value : JSON.stringify(value);
  return { value, label: typeof title === "string" ? title : words };
}

function initialOf(shape: Shape, usual: unknown): string {
  if (usual === undefined || usual === null || shape.kind === "group") return "";
  if (shape.kind === "json") return JSON.stringify(usual);
  if (shape.kind === "text" && shape.inputType === "datetime-local") return localTime(new Date(String(usual)));
  const values: unknown[] = [usual].flat();
  if (!("options" in shape)) return values.join("\n");
  return shape.options.flatMap(({ value }, index) => (values.includes(value) ? [index] : [])).join(",");
}

/** As a field for a date and time takes it: on the user's clock, and with no zone. */
const localTime = (date: Date): string =>
  new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";

const objectOr = (value: unknown): JsonObject => (isStructure(value) ? (value as JsonObject) : {});
