// Runs a graph until it ends or stops at an interrupt.

import { commandOf } from "./command.js";
import { Parts } from "./parts.js";
import { standsAtStaticInterrupt } from "./recovery.js";
import { lastCheckpointed } from "./states.js";
import { contextOf, given, latestOf } from "./task.js";

/** @import { Job } from "./actions.js" */

/** @param {Job} job */
export async function run(job) {
  const { graph, task, config, call } = job;
  const parts = new Parts(job);
  if (task.recovers) {
    const state = await graph.getState(latestOf(config), { subgraphs: true });
    if (await standsAtStaticInterrupt(job, state)) {
      parts.tell([], "values", state.values);
      parts.tell([], "updates", { __interrupt__: [] });
      return { interrupts: [], next: state.next };
    }
  }
  const input = task.command ? await commandOf(task.command, job) : (task.input ?? null);
  try {
    return await stream(job, input, parts);
  } catch (error) {
    // A stream that fails drops the items that it still held.
    const last = call.cancelled ? undefined : await lastCheckpointed(graph, latestOf(config)).catch(() => undefined);
    if (last) parts.catchUp(last.values);
    throw error;
  }
}

/**
 * @param {Job} job
 * @param {unknown} input
 * @param {Parts} parts
 */
async function stream({ graph, task, config }, input, parts) {
  const items = await graph.stream(input, {
    ...config,
    ...given({ interruptBefore: task.interrupt_before, interruptAfter: task.interrupt_after }),
    ...given({ context: contextOf(graph, task) }),
    ...parts.options,
    durability: "sync",
    // A subgraph that a node invokes with a config of its own gets the durability only from here.
    configurable: { ...config.configurable, __pregel_durability: "sync" },
  });

  /** @type {Map<unknown, unknown>} */
  const interrupts = new Map();
  let hasPaused = false;
  for await (const item of /** @type {AsyncIterable<any>} */ (items)) {
    const [ns, mode, data] = parts.options.subgraphs ? item : [[], ...item];
    const raised = mode === "updates" ? data.__interrupt__ : undefined;
    // A static interrupt shows as an empty list.
    if (raised?.length === 0) hasPaused = true;
    if (raised && ns.length === 0) for (const interrupt of raised) interrupts.set(interrupt.id ?? interrupt, interrupt);
    if (mode === "values" && data?.__interrupt__) await parts.tellInterrupted(ns, data.__interrupt__);
    else parts.tell(ns, mode, data);
  }
  const next = hasPaused ? (await graph.getState(latestOf(config))).next : [];
  return { interrupts: [...interrupts.values()], next };
}
