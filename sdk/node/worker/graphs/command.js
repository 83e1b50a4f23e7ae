// Makes LangGraph's `Command` of a client's.

import { given } from "./task.js";
import { NULL_TASK } from "./writes.js";

/** @import { Job } from "./actions.js" */
/** @import { Config, WireCommand } from "./task.js" */

/**
 * @param {WireCommand} command
 * @param {Job} job
 */
export async function commandOf({ resume, update, goto }, job) {
  const { Command, Send } = job.packages.langgraph;
  if (update) await tryUpdate(update, job);
  const targets = [goto ?? []].flat().map((target) => {
    if (typeof target === "string") return target;
    // Given the input, the constructor would make classes of whatever in it looks like a `Command` or a `Send`.
    return Object.assign(new Send(target.node, null), { args: target.input ?? null });
  });
  return new Command({ ...given({ resume, update }), goto: targets });
}

/**
 * Throws if a reducer refuses the update. LangGraph would store it first, and then fail every later run on it.
 * @param {object} update
 * @param {Job} job
 */
async function tryUpdate(update, { graph, checkpointer, packages, config }) {
  const pairs = Array.isArray(update) ? update : Object.entries(update);
  /** @param {Config} wanted */
  async function getTuple(wanted) {
    const saved = (await checkpointer.getTuple(wanted)) ?? {
      config: wanted,
      checkpoint: packages.langgraph.emptyCheckpoint(),
    };
    // A reducer may change what it is given.
    return { ...saved, pendingWrites: structuredClone(pairs).map((pair) => [NULL_TASK, ...pair]) };
  }
  const lent = { getTuple, getDeltaChannelHistory: checkpointer.getDeltaChannelHistory.bind(checkpointer) };
  const { thread_id, checkpoint_ns, checkpoint_id } = config.configurable ?? {};
  // A command goes to the root, whichever subgraph the run starts from.
  const root = { thread_id, checkpoint_id: checkpoint_ns ? undefined : checkpoint_id };
  await graph.getState({ configurable: { ...root, __pregel_checkpointer: lent } });
}
