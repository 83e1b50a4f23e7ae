// A file loaded as a graph or a chain.

import { actOnChain, actOnGraph } from "./actions.js";
import { asGraph, isChain, notAGraph, takesMessages, toolNames } from "./exported.js";
import { importExports } from "./importing.js";
import { withMeter } from "./meter.js";
import { chainPackages, graphPackages } from "./packages.js";
import { configOf } from "./task.js";

/** @import { Call } from "../call.js" */
/** @import { Entry, Loader } from "../serve.js" */
/** @import { Graph } from "./exported.js" */
/** @import { Task } from "./task.js" */

/**
 * An agent's `graph.js`, which is a plain module unless it exports a graph.
 * @type {Loader}
 */
export async function loadGraph(file, name) {
  const exported = await importExports(file);
  const graph = name && (await exported.read(name, asGraph));
  return graph ? await graphEntry(graph, file) : plainModule(`\`${name}\` is not a LangGraph graph`);
}

/**
 * A file that langgraph.json names. Its export may also be a promise, or a function that makes the graph.
 * @type {Loader}
 */
export async function loadListedGraph(file, name) {
  const exported = await importExports(file);
  if (name === undefined) return plainModule("no export was named");
  const found = await exported.read(name, (value) => (typeof value === "function" ? value : asGraph(value)));
  if (!found) throw notAGraph(name, exported.values);
  return typeof found === "function" ? factoryEntry(found, name, file) : await graphEntry(found, file);
}

/**
 * An agent's `chain.js`, which is a plain module unless it exports a Runnable.
 * @type {Loader}
 */
export async function loadChain(file, name) {
  const { values } = await importExports(file);
  const chain = name && values[name];
  if (!isChain(chain)) return plainModule(`\`${name}\` is not a LangChain Runnable`);
  const packages = await chainPackages(chain, file);
  return {
    description: { has_messages: false, tools: [], warnings: [] },
    invoke: invoker(file, (task, call) => withMeter(packages, task, call, () => actOnChain(chain, task, call))),
  };
}

/**
 * @param {Graph} graph
 * @param {string} file
 * @returns {Promise<Entry>}
 */
async function graphEntry(graph, file) {
  const packages = await graphPackages(graph, file);
  return {
    description: { has_messages: takesMessages(graph), tools: [...new Set(toolNames(graph))].toSorted(), warnings: warnings(graph) },
    invoke: invoker(file, (task, call) => actOnGraph(graph, packages, task, call)),
  };
}

/**
 * @param {Function} make
 * @param {string} name
 * @param {string} file
 * @returns {Entry}
 */
function factoryEntry(make, name, file) {
  return {
    description: { has_messages: true, tools: [], warnings: [] },
    invoke: invoker(file, async (task, call) => {
      const graph = asGraph(await make(configOf(task, call)));
      if (!graph) throw new TypeError(`\`${name}\` did not return a LangGraph graph`);
      return await actOnGraph(graph, await graphPackages(graph, file), task, call);
    }),
  };
}

/**
 * Makes an entry's `invoke`. In a case, it first hands the call's models and tools to the server.
 * @param {string} file
 * @param {(task: Task, call: Call) => Promise<unknown>} act
 * @returns {Entry["invoke"]}
 */
function invoker(file, act) {
  return async ({ input }, call) => {
    const task = /** @type {Task} */ (input);
    if (!task.rehearses) return await act(task, call);
    const { rehearse } = await import("./rehearsal/index.js");
    return await rehearse(file, call, () => act(task, call));
  };
}

/**
 * @param {string} reason
 * @returns {Entry}
 */
function plainModule(reason) {
  return { invoke: () => Promise.reject(new TypeError(reason)) };
}

/** @param {Graph} graph */
function warnings({ checkpointer, store }) {
  return Object.entries({ checkpointer, store })
    .filter(([, own]) => own instanceof Object)
    .map(([what]) => ({
      message: `the graph has a ${what} of its own, and Everthread's is used in its place`,
      help: `remove \`${what}\` from where the graph is made`,
    }));
}
