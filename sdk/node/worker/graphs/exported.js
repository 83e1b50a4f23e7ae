// Tells graphs and chains from a file's other exports. It goes by their shape, and so needs no package.

import { Mistake } from "../errors.js";
import { nearest } from "../spelling.js";

/** @import { Runnable } from "@langchain/core/runnables" */

/** @typedef {import("@langchain/langgraph").Pregel<any, any>} Graph A compiled graph. */

/**
 * The graph that `value` is, compiles to, or holds, as an agent from `createAgent` does.
 * @param {any} value
 * @returns {Graph | undefined}
 */
export function asGraph(value) {
  return isBuilder(value) ? value.compile() : [value, value?.graph].find(isCompiled);
}

/**
 * A `RemoteGraph` has the same mark, and no channels.
 * @param {any} value
 * @returns {value is Graph}
 */
export function isCompiled(value) {
  return value?.lg_is_pregel === true && value.channels !== undefined;
}

/** @param {any} value */
function isBuilder(value) {
  return typeof value?.compile === "function" && typeof value.addConditionalEdges === "function";
}

/**
 * @param {any} value
 * @returns {value is Runnable}
 */
export function isChain(value) {
  return value?.lc_runnable === true;
}

/**
 * The keys of the state that the graph takes as input.
 * @param {any} graph
 */
export function inputKeys({ builder, inputChannels }) {
  return Array.isArray(inputChannels) ? inputChannels : Object.keys(builder?._inputDefinition ?? {});
}

/** @param {Graph} graph */
export function takesMessages(graph) {
  return inputKeys(graph).includes("messages");
}

/**
 * The tools of the `ToolNode`s in a graph or a part of one. LangGraph and LangChain each have such a class.
 * @param {any} part
 * @returns {string[]}
 */
export function toolNames(part) {
  if (isCompiled(part)) {
    const inner = Object.values(part.nodes).flatMap((node) => [node.bound, ...(node.subgraphs ?? [])]);
    return [...new Set(inner)].flatMap(toolNames);
  }
  const wrapped = part?.bound ?? part?.runnable;
  if (wrapped) return toolNames(wrapped);
  /** @type {any[]} */
  const tools = Array.isArray(part?.tools) ? part.tools : [];
  return tools.map((tool) => tool?.name).filter((name) => typeof name === "string");
}

/**
 * The error for an export that is missing, or is no graph.
 * @param {string} name
 * @param {Record<string, any>} exported
 */
export function notAGraph(name, exported) {
  const others = Object.entries(exported)
    .filter(([other, value]) => other !== name && other !== "module.exports" && couldBeGraph(value))
    .map(([other]) => other);
  const meant = nearest(name, others);
  return new Mistake(
    name in exported ? `\`${name}\` is not a LangGraph graph` : `the file does not export \`${name}\``,
    meant ? `did you mean \`${meant}\`?` : `export a graph, or a function that makes one, as \`${name}\``,
  );
}

/** @param {any} value */
function couldBeGraph(value) {
  return typeof value === "function" || value instanceof Promise || isBuilder(value) || asGraph(value) !== undefined;
}
