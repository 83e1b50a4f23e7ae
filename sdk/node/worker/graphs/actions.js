// Does what a task asks of a graph or a chain.

import { createCheckpointer } from "./checkpointer.js";
import { show } from "./encode.js";
import { withMeter } from "./meter.js";
import { run } from "./run.js";
import { schemasOf, subgraphSchemas } from "./schemas.js";
import { readHistory, readState, updateState } from "./states.js";
import { createStore } from "./store.js";
import { configOf } from "./task.js";

/** @import { Runnable } from "@langchain/core/runnables" */
/** @import { Call } from "../call.js" */
/** @import { Graph } from "./exported.js" */
/** @import { Packages } from "./packages.js" */
/** @import { Config, Task } from "./task.js" */

/**
 * What an action works with.
 * @typedef {object} Job
 * @property {Graph} graph A copy for this call, with our checkpointer and store.
 * @property {ReturnType<typeof createCheckpointer>} checkpointer
 * @property {Packages} packages
 * @property {Task} task
 * @property {Config} config
 * @property {Call} call
 */

/** @type {Record<Task["action"], (job: Job) => Promise<unknown>>} */
const ACTIONS = {
  run,
  state: readState,
  history: readHistory,
  update: updateState,
  draw: async ({ graph, task }) => (await graph.getGraphAsync(/** @type {Config} */ ({ xray: task.xray }))).toJSON(),
  schemas: ({ graph, packages }) => schemasOf(graph, packages),
  subgraphs: ({ graph, packages, task }) => subgraphSchemas(graph, packages, task),
};

/**
 * @param {Graph} shared The app's own, which other calls are using too.
 * @param {Packages} packages
 * @param {Task} task
 * @param {Call} call
 */
export async function actOnGraph(shared, packages, task, call) {
  const checkpointer = createCheckpointer(packages, call, task.config.configurable.thread_id);
  const store = createStore(packages, call);
  // As `withConfig` copies it. Validating it again would add to lists that the copies share.
  const graph = Reflect.construct(shared.constructor, [{ ...shared, autoValidate: false, checkpointer, store }]);
  const job = { graph, checkpointer, packages, task, config: configOf(task, call), call };
  return show(await withMeter(packages, task, call, () => ACTIONS[task.action](job)));
}

/**
 * @param {Runnable} chain
 * @param {Task} task
 * @param {Call} call
 */
export async function actOnChain(chain, task, call) {
  return show({ output: (await chain.invoke(task.input, configOf(task, call))) ?? null });
}
