// `ctx.step`: runs a function and records how it ended.

import { ContextError } from "../index.js";
import { summary, trace } from "./errors.js";
import { givenOptions } from "./options.js";
import { plain } from "./results.js";
import { isRetryCount, MOST_RETRIES, pauses } from "./retries.js";

/** @import { Call } from "./call.js" */

/**
 * Each try is one occurrence of the step `name`.
 * @param {Call} call
 * @param {string} name
 * @param {() => unknown} work
 * @param {unknown} given
 */
export async function step(call, name, work, given) {
  if (typeof name !== "string" || typeof work !== "function") {
    throw new ContextError("step takes a function, after its name: `ctx.step(name, () => ...)`");
  }
  const { retries = 0 } = givenOptions("step", given, ["retries"]);
  if (!isRetryCount(retries)) {
    throw new ContextError(`step: \`retries\` must be a whole number from 0 to ${MOST_RETRIES}`);
  }
  for (const seconds of pauses(retries)) {
    try {
      return await once(call, name, work);
    } catch {
      // Inside a step of its own, this sleep is never matched with one of the workflow's, even after an edit.
      await once(call, `pause before retrying ${name}`, () => call.ask("sleep", { seconds }));
    }
  }
  return await once(call, name, work);
}

/**
 * Returns or throws just what a replay will, so that both take the same path from here.
 * @param {Call} call
 * @param {string} name
 * @param {() => unknown} work
 */
async function once(call, name, work) {
  const begun = await call.ask("step_begin", { name });
  if (begun.done) return begun.value ?? null;

  const key = begun.scope;
  let value;
  try {
    value = JSON.parse(JSON.stringify(plain(await call.within(key, work))));
  } catch (cause) {
    if (!call.cancelled) console.error(`Step ${name} threw: ${trace(cause)}`);
    const error = summary(cause);
    await call.ask("step_end", { key, error });
    throw new ContextError(error);
  }
  await call.ask("step_end", { key, value });
  return value;
}
