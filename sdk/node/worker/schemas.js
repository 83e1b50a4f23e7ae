// Reads a JSON Schema or a zod schema: a tool's `parameters`, or the `schema` of `ctx.ask` and `ctx.agent`.

import { createRequire } from "node:module";

import { Mistake } from "./errors.js";

/**
 * The types that JSON lacks, with what a model can send for zod to make one of.
 * @type {Record<string, object>}
 */
const NOT_JSON = {
  date: { type: "string", format: "date-time" },
  bigint: { type: "integer" },
  set: { type: "array" },
  map: { type: "object" },
};

/** The schema refuses a value. */
export class Refusal extends Mistake {}

/**
 * @param {any} given
 * @param {string} name What users' code calls it.
 * @param {string} file Of that code, from where its packages are found.
 * @returns {{ schema: any, parse?: (value: unknown) => Promise<unknown> }} A JSON Schema has no `parse`.
 */
export function readSchema(given, name, file) {
  if (!given["~standard"] && !given.safeParse) return { schema: keywordsOf(given, name) };
  return {
    schema: keywordsOf(toJsonSchema(given, name, file), name),
    async parse(input) {
      const { value, issues } = await validate(given, input);
      if (issues) throw new Refusal(issues.map(describeIssue).join("; "));
      return value;
    },
  };
}

/**
 * Through the Standard Schema interface, which zod has from 3.24 on.
 * @param {any} schema
 * @param {unknown} input
 */
async function validate(schema, input) {
  if (schema["~standard"]) return await schema["~standard"].validate(input);
  const { data, error } = await schema.safeParseAsync(input);
  return { value: data, issues: error?.issues };
}

/**
 * @param {any} schema
 * @param {string} name
 */
function keywordsOf(schema, name) {
  if (typeof schema !== "object" || Array.isArray(schema)) return schema;
  const { $schema: _dialect, ...keywords } = schema;
  if (Object.values(keywords).some((value) => value?.["~standard"])) {
    throw new Mistake(`\`${name}\` is a plain object with zod schemas in it`, "wrap it in `z.object({ ... })`");
  }
  return keywords;
}

/**
 * Describes the schema's input, where an argument with a default is optional.
 * @param {any} schema
 * @param {string} name
 * @param {string} file
 */
function toJsonSchema(schema, name, file) {
  if (String(schema._def?.typeName).startsWith("Zod")) return fromZod3(schema, file);
  const converter = schema["~standard"]?.jsonSchema;
  if (!converter && !schema._zod) {
    throw new Mistake("this kind of schema cannot be turned into JSON Schema", "use zod 4: `npm install zod@4`");
  }
  const options = { unrepresentable: "any", override };
  try {
    // zod/mini and early versions of zod 4 keep the converter apart from the schema.
    const converted = converter
      ? converter.input({ target: "draft-2020-12", libraryOptions: schema._zod && options })
      : createRequire(file)("zod/v4/core").toJSONSchema(schema, { io: "input", ...options });
    const type = schema._zod && unreachable(schema);
    if (type) throw new Error(`a ${type} cannot be represented in JSON`);
    return withRootInPlace(converted);
  } catch (error) {
    const reason = error instanceof Error ? error.message : error;
    const help = "use only types that JSON has: `z.coerce.date()`, say, in place of `z.date()`";
    throw new Mistake(`\`${name}\` has no JSON Schema: ${reason}`, help);
  }
}

/**
 * Zod 3 leaves the conversion to another package.
 * @param {any} schema
 * @param {string} file
 */
function fromZod3(schema, file) {
  let converter;
  try {
    converter = createRequire(file)("zod-to-json-schema");
  } catch {
    const help = "run `npm install zod-to-json-schema`, or use zod 4: `npm install zod@4`";
    throw new Mistake("a zod 3 schema needs zod-to-json-schema to be turned into JSON Schema", help);
  }
  const options = { pipeStrategy: "input", removeAdditionalStrategy: "strict", postProcess: withPrefixItems };
  return converter.zodToJsonSchema(schema, options);
}

/**
 * Rewrites a tuple of draft 7 for draft 2020-12.
 * @param {any} schema
 */
function withPrefixItems(schema) {
  if (!Array.isArray(schema?.items)) return schema;
  const { items, additionalItems, ...rest } = schema;
  return { ...rest, prefixItems: items, items: additionalItems };
}

/**
 * A schema with an id comes as a mere reference, and providers look for the arguments at the top.
 * @param {any} schema
 */
function withRootInPlace(schema) {
  const { $ref, ...rest } = schema;
  const root = typeof $ref === "string" && schema.$defs?.[$ref.replace("#/$defs/", "")];
  return root ? { ...root, ...rest } : schema;
}

/**
 * Has zod describe what it would coerce.
 * @param {{ zodSchema: any, jsonSchema: any }} node
 */
function override({ zodSchema, jsonSchema }) {
  const { type, checks = [] } = zodSchema._zod.def;
  if (type === "string") describeFlags(checks, jsonSchema);
  Object.assign(jsonSchema, NOT_JSON[type]);
}

/**
 * A type that `schema` insists on, and that no JSON can give it.
 * @param {any} schema
 * @param {unknown[]} outer The schemas that it lies in, which may include itself.
 * @returns {string | undefined}
 */
function unreachable(schema, outer = []) {
  const { type, coerce, shape, options, ...rest } = schema._zod.def;
  if (outer.includes(schema)) return undefined;
  if (type in NOT_JSON) return coerce ? undefined : type;
  const inner = (/** @type {unknown} */ part) => unreachable(part, [...outer, schema]);
  if (type === "union") return options.every(inner) ? inner(options[0]) : undefined;
  if (type === "object") return Object.values(shape).map(inner).find(Boolean);
  const part = { pipe: rest.in, array: rest.element, readonly: rest.innerType }[String(type)];
  return part && inner(part);
}

/**
 * A `pattern` has no flags, and without them it would forbid what zod accepts. So the description has it instead.
 * @param {any[]} checks
 * @param {any} jsonSchema
 */
function describeFlags(checks, jsonSchema) {
  for (const { pattern } of checks.map((check) => check._zod.def)) {
    if (!(pattern instanceof RegExp && /[ims]/.test(pattern.flags))) continue;
    if (jsonSchema.pattern === pattern.source) delete jsonSchema.pattern;
    jsonSchema.allOf &&= jsonSchema.allOf.filter((/** @type {any} */ part) => part.pattern !== pattern.source);
    if (!jsonSchema.allOf?.length) delete jsonSchema.allOf;
    const note = `Must match ${pattern}`;
    const { description = "" } = jsonSchema;
    if (!description.includes(note)) jsonSchema.description = `${description}\n${note}`.trim();
  }
}

/** @param {{ message: string, path?: any[] }} issue */
function describeIssue({ message, path }) {
  return path?.length ? `\`${path.map((step) => step?.key ?? step).join(".")}\`: ${message}` : message;
}
