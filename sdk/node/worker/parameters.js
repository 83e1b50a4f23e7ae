// Reads a tool's `parameters`: a schema that describes an object.

import { Mistake } from "./errors.js";
import { plain } from "./results.js";
import { readSchema, Refusal } from "./schemas.js";

const HELP = 'use a JSON Schema with `type: "object"`, or `z.object({ ... })`';

/**
 * @param {unknown} parameters
 * @param {string} file
 * @returns {{ schema: object, parse?: (args: unknown) => Promise<unknown> }}
 */
export function readParameters(parameters, file) {
  if (parameters == null) return { schema: { type: "object", properties: {} } };
  const { schema, parse } = readSchema(parameters, "parameters", file);
  if (typeof schema !== "object" || Array.isArray(schema) || (schema.type ?? "object") !== "object") {
    throw new Mistake("`parameters` must describe an object", HELP);
  }
  return {
    schema: Object(plain({ type: "object", ...schema }, "parameters")),
    parse: parse && ((args) => parse(args).catch(blameArguments)),
  };
}

/** @param {unknown} error */
function blameArguments(error) {
  throw error instanceof Refusal ? new Mistake(`invalid arguments: ${error.message}`) : error;
}
