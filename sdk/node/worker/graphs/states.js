// Reads and updates a graph's state, and gives it the shapes that LangGraph's SDKs expect.

import { show } from "./encode.js";
import { given, latestOf } from "./task.js";

/** @import { StateSnapshot } from "@langchain/langgraph" */
/** @import { Job } from "./actions.js" */
/** @import { Config } from "./task.js" */

/** @typedef {StateSnapshot["tasks"][number]} GraphTask */

/** @type {ReadonlySet<string>} A past checkpoint shows every interrupt that its step raised. */
const NONE = new Set();

/** @param {Job} job */
export async function readState({ graph, checkpointer, task, config }) {
  const options = { subgraphs: task.subgraphs };
  const state = await graph.getState(config, options).catch(async (error) => {
    // The latest state includes the writes of the step in flight, which a reducer may have refused.
    const last = await lastCheckpointed(graph, config);
    if (!last) throw error;
    return await graph.getState(last.config, options);
  });
  return threadState(state, config.configurable?.checkpoint_id ? NONE : checkpointer.finishedTasks);
}

/**
 * The latest state, without the writes of a step that has not ended.
 * @param {Job["graph"]} graph
 * @param {Config} config
 */
export async function lastCheckpointed(graph, config) {
  for await (const state of graph.getStateHistory(config, { limit: 1 })) return state;
  return undefined;
}

/** @param {Job} job */
export async function readHistory({ graph, task: { limit, before, metadata }, config }) {
  const options = given({
    limit,
    filter: metadata,
    before: before ? { configurable: { checkpoint_id: before } } : null,
  });
  const states = [];
  for await (const state of graph.getStateHistory(config, options)) states.push(threadState(state, NONE));
  return states;
}

/** @param {Job} job */
export async function updateState({ graph, task, config, call }) {
  const updated = await graph.updateState(config, task.values ?? null, task.as_node ?? undefined);
  const { values, next } = await graph.getState(latestOf(config));
  call.tell("part", { ns: [], mode: "values", data: show(values) });
  return { checkpoint: checkpointOf(updated), next };
}

/**
 * An item of the stream mode `checkpoints`. LangGraph's own holds the run's whole config, functions included.
 * @param {StateSnapshot} item
 */
export function debugCheckpoint({ config, parentConfig, values, metadata, next, tasks }) {
  const [checkpoint, parent] = [checkpointOf(config), checkpointOf(parentConfig)];
  return {
    config: { configurable: checkpoint },
    parent_config: parent && { configurable: parent },
    values,
    metadata,
    next,
    tasks: tasks.map((task) => threadTask(task, NONE)),
    checkpoint,
    parent_checkpoint: parent,
  };
}

/**
 * @param {StateSnapshot} state
 * @param {ReadonlySet<string>} finished The tasks whose interrupts are answered.
 * @returns {object}
 */
function threadState({ values, next, tasks: graphTasks, metadata, createdAt, config, parentConfig }, finished) {
  const tasks = graphTasks.map((task) => threadTask(task, finished));
  const waiting = tasks.filter(({ interrupts }) => interrupts.length > 0);
  const [checkpoint, parent] = [createdAt ? checkpointOf(config) : null, checkpointOf(parentConfig)];
  return {
    values: values ?? null,
    // LangGraph leaves out a task that has had one answer and waits for another.
    next: [...next, ...waiting.map(({ name }) => name).filter((name) => !next.includes(name))],
    tasks,
    metadata: metadata ?? {},
    created_at: createdAt ?? null,
    checkpoint,
    parent_checkpoint: parent,
    interrupts: waiting.flatMap(({ interrupts }) => interrupts),
    checkpoint_id: checkpoint?.checkpoint_id ?? null,
    parent_checkpoint_id: parent?.checkpoint_id ?? null,
  };
}

/**
 * @param {GraphTask} task
 * @param {ReadonlySet<string>} finished
 */
function threadTask({ id, name, path, error, interrupts, state, result }, finished) {
  const isSnapshot = state !== undefined && "tasks" in state;
  const { name: kind, message } = Object(error);
  return {
    id,
    name,
    path,
    error: error ? `${kind}: ${message}` : null,
    interrupts: finished.has(id) ? [] : interrupts,
    checkpoint: isSnapshot ? null : checkpointOf(state),
    state: isSnapshot ? threadState(state, finished) : null,
    result: result ?? null,
  };
}

/** @param {Config | undefined} config */
function checkpointOf(config) {
  if (!config?.configurable) return null;
  const { thread_id, checkpoint_ns = "", checkpoint_id = null, checkpoint_map } = config.configurable;
  return { thread_id, checkpoint_ns, checkpoint_id, checkpoint_map };
}
