// The JSON Schemas of a graph's input, output, state and context.

import { inputKeys } from "./exported.js";

/** @import { Graph } from "./exported.js" */
/** @import { Packages } from "./packages.js" */
/** @import { Task } from "./task.js" */

/**
 * @param {Graph} graph
 * @param {Packages} packages
 */
export async function schemasOf(graph, packages) {
  const { getInputTypeSchema, getOutputTypeSchema, getStateTypeSchema, getConfigTypeSchema } = await packages.schemas();
  const context = schemaOf(graph, getConfigTypeSchema, undefined);
  return {
    input_schema: schemaOf(graph, getInputTypeSchema, inputKeys(graph)),
    output_schema: schemaOf(graph, getOutputTypeSchema, graph.outputChannels),
    state_schema: schemaOf(graph, getStateTypeSchema, graph.streamChannels),
    config_schema: context,
    context_schema: context,
  };
}

/**
 * @param {Graph} graph
 * @param {Packages} packages
 * @param {Task} task
 */
export async function subgraphSchemas(graph, packages, { namespace, recurse }) {
  const found = [...graph.getSubgraphs(namespace ?? undefined, recurse)];
  const entries = found.map(async ([name, subgraph]) => [name, await schemasOf(subgraph, packages)]);
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * An `Annotation` has no types at run time, and its schema has only the keys.
 * @param {Graph} graph
 * @param {(graph: unknown) => object | undefined} read
 * @param {unknown} keys
 */
function schemaOf(graph, read, keys) {
  const hasKeys = Array.isArray(keys) && keys.length > 0;
  const untyped = hasKeys ? { type: "object", properties: Object.fromEntries(keys.map((key) => [key, {}])) } : null;
  try {
    return read(graph) ?? untyped;
  } catch {
    // Zod throws for a type that JSON Schema lacks, such as a date.
    return untyped;
  }
}
