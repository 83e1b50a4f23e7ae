// Reads a tool's `parameters`: a JSON Schema, or a zod schema (through the Standard Schema interface).

import { createRequire } from "node:module";

import { Mistake } from "./errors.js";
import { plain } from "./results.js";

const HELP = 'use a JSON Schema with `type: "object"`, or `z.object({ ... })`';

/**
 * @param {any} parameters
 * @param {string} file
 * @returns {{ schema: object, parse?: (args: unknown) => Promise<unknown> }}
 */
export function readParameters(parameters, file) {
  if (parameters == null) return { schema: { type: "object", properties: {} } };
  const standard = parameters["~standard"];
  if (!standard && !parameters.safeParse) return { schema: objectSchema(parameters) };

  return {
    schema: objectSchema(toJsonSchema(parameters, file)),
    async parse(args) {
      const { value, issues } = await standard.validate(args);
      if (issues) throw new Mistake(`invalid arguments: ${issues.map(describeIssue).join("; ")}`);
      return value;
    },
  };
}

/** @param {any} schema */
function objectSchema(schema) {
  if (typeof schema !== "object" || Array.isArray(schema) || (schema.type ?? "object") !== "object") {
    throw new Mistake("`parameters` must describe an object", HELP);
  }
  const { $schema: _dialect, ...keywords } = schema;
  if (Object.values(keywords).some((value) => value?.["~standard"])) {
    throw new Mistake("`parameters` is a plain object with zod schemas in it", "wrap it in `z.object({ ... })`");
  }
  return Object(plain({ type: "object", ...keywords }, "parameters"));
}

/**
 * Describes the schema's input, where an argument with a default is optional.
 * @param {any} schema
 * @param {string} file
 */
function toJsonSchema(schema, file) {
  const converter = schema["~standard"]?.jsonSchema;
  if (!converter && !schema._zod) {
    throw new Mistake("this kind of schema cannot be turned into JSON Schema", "use zod 4: `npm install zod@4`");
  }
  try {
    if (converter) return converter.input({ target: "draft-2020-12" });
    // zod/mini and early versions of zod 4 keep the converter apart from the schema.
    return createRequire(file)("zod/v4/core").toJSONSchema(schema, { io: "input" });
  } catch (error) {
    const reason = error instanceof Error ? error.message : error;
    const help = "use only types that JSON has: `z.iso.date()`, say, in place of `z.date()`";
    throw new Mistake(`\`parameters\` has no JSON Schema: ${reason}`, help);
  }
}

/** @param {{ message: string, path?: any[] }} issue */
function describeIssue({ message, path }) {
  return path?.length ? `\`${path.map((step) => step?.key ?? step).join(".")}\`: ${message}` : message;
}
