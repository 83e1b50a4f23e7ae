// Finds out whether a graph that is to go on after a crash stands at an `interruptBefore` or an `interruptAfter`.
// LangGraph would take going on for the permission to pass it.

/** @import { StateSnapshot } from "@langchain/langgraph" */
/** @import { Job } from "./actions.js" */
/** @import { Graph } from "./exported.js" */

/** @typedef {readonly PropertyKey[] | "*" | undefined} Nodes */

/**
 * @param {Job} job
 * @param {StateSnapshot} state The root's latest, with the states of its subgraphs.
 */
export function standsAtStaticInterrupt(job, state) {
  const { graph, task } = job;
  const before = task.interrupt_before ?? graph.interruptBefore;
  return stands(job, graph, state, before, task.interrupt_after ?? graph.interruptAfter);
}

/**
 * @param {Job} job
 * @param {Graph} graph
 * @param {StateSnapshot} state
 * @param {Nodes} before
 * @param {Nodes} after
 * @returns {Promise<boolean>}
 */
async function stands(job, graph, state, before, after) {
  const subgraphs = new Map(graph.getSubgraphs());
  let hasBegun = false;
  for (const { name, state: inner } of state.tasks) {
    const subgraph = subgraphs.get(name);
    if (!subgraph || !inner || !("createdAt" in inner) || !isOfThisStep(inner, state)) continue;
    if (await stands(job, subgraph, inner, subgraph.interruptBefore, subgraph.interruptAfter)) return true;
    hasBegun = true;
  }
  if (hasBegun || !(before?.length || after?.length) || (await wasPassed(job, state))) return false;
  if (includes(before, state)) return true;
  if (!after?.length || !state.parentConfig || state.metadata?.source !== "loop") return false;
  // At the root's end there is nothing left to hold back.
  if (graph === job.graph && state.tasks.length === 0) return false;
  return includes(after, await job.graph.getState(state.parentConfig));
}

/**
 * A subgraph with `checkpointer: true` also has checkpoints from the earlier times that it ran.
 * @param {StateSnapshot} inner
 * @param {StateSnapshot} outer
 */
function isOfThisStep(inner, { config: { configurable } }) {
  return inner.metadata?.parents[configurable?.checkpoint_ns] === configurable?.checkpoint_id;
}

/**
 * Whether a task of the step has written, or the checkpoint was made by going on from a static interrupt.
 * @param {Job} job
 * @param {StateSnapshot} state
 */
async function wasPassed({ checkpointer }, { config, tasks }) {
  const saved = await checkpointer.getTuple(config);
  if (!saved) return true;
  if (saved.pendingWrites?.some(([writer]) => tasks.some(({ id }) => id === writer))) return true;
  const { channel_versions: versions, versions_seen: seen } = saved.checkpoint;
  return Object.entries(versions).every(([channel, version]) => seen.__interrupt__?.[channel] === version);
}

/**
 * @param {Nodes} nodes
 * @param {StateSnapshot} state
 */
function includes(nodes, { tasks }) {
  return tasks.some(({ name }) => (nodes === "*" ? name !== "__start__" : nodes?.includes(name)));
}
