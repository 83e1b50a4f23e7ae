// In a case, the server decides what each of LangChain's chat models and tools does. This changes LangChain's base
// classes, so only a run that rehearses imports it. Other calls pass through.

import { coreBuilds } from "../packages.js";
import { interceptModels } from "./models.js";
import { scope } from "./scope.js";
import { interceptTools } from "./tools.js";

/** @import { Call } from "../../call.js" */

/** @type {Map<string, Promise<unknown>>} By the name of the build. */
const intercepted = new Map();

/**
 * @template T
 * @param {string} file The file that exports the graph or the chain.
 * @param {Call} call
 * @param {() => T} work
 */
export async function rehearse(file, call, work) {
  // A graph may be an ES module while one of its models comes from CommonJS, and may load either in mid-run.
  for (const [name, take] of coreBuilds(file)) {
    if (!intercepted.has(name)) intercepted.set(name, Promise.all([interceptModels(take), interceptTools(take)]));
    await intercepted.get(name);
  }
  return await scope.run({ call, isInModel: false }, work);
}
