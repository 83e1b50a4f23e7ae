// Reads a model's tools and output schema from the options of a call, which are in its provider's form.

/** @typedef {(schema: any) => unknown} ToJsonSchema It leaves JSON Schema as it is. */

/**
 * @param {any} options
 * @param {ToJsonSchema} toJsonSchema
 */
export function toolsOf({ tools }, toJsonSchema) {
  /** @type {any[]} */
  const functions = (tools ?? []).flatMap(
    (/** @type {any} */ tool) => tool.functionDeclarations ?? tool.function ?? tool.toolSpec ?? tool,
  );
  return functions.map((one) => ({
    // A tool with no name is one that the provider runs itself, such as a web search.
    name: one.name ?? one.type ?? Object.keys(one)[0],
    description: one.description ?? "",
    parameters: toJsonSchema(one.parameters ?? one.schema ?? one.input_schema ?? one.inputSchema?.json ?? {}),
  }));
}

/**
 * @param {any} options
 * @param {ToJsonSchema} toJsonSchema
 */
export function outputOf(options, toJsonSchema) {
  const schema = [
    options.response_format?.json_schema?.schema, // OpenAI
    options.outputConfig?.format?.schema, // Anthropic
    options.responseSchema, // Google
    options.format, // Ollama
  ].find((found) => found instanceof Object);
  return schema ? toJsonSchema(schema) : null;
}
