// Asks the server before a tool's function runs, and takes a mock's result in its place.

import { show } from "../encode.js";
import { scope } from "./scope.js";

/** @param {import("../packages.js").Importer} take */
export async function interceptTools(take) {
  const { prototype: structured } = (await take("@langchain/core/tools")).StructuredTool;
  const { call } = structured;
  structured.call = function (/** @type {unknown} */ input, /** @type {unknown[]} */ ...rest) {
    return call.call(scope.getStore() ? standIn(this, input) : this, input, ...rest);
  };

  // What `asTool` makes of a Runnable is no `StructuredTool`.
  const { prototype: runnable } = (await take("@langchain/core/runnables")).RunnableToolLike;
  const { invoke } = runnable;
  runnable.invoke = function (/** @type {unknown} */ input, /** @type {unknown} */ config) {
    return mockOr(this, input, () => invoke.call(this, input, config));
  };
}

/**
 * The tool for one call. LangChain checks the arguments as ever, and only then comes to `_call`.
 * @param {any} tool
 * @param {unknown} input
 */
function standIn(tool, input) {
  const run = (/** @type {unknown[]} */ ...args) => mockOr(tool, input, () => tool._call(...args));
  return new Proxy(tool, { get: (_, name) => (name === "_call" ? run : tool[name]) });
}

/**
 * @param {{ name: string, responseFormat?: string }} tool
 * @param {any} input The arguments, or a model's whole call.
 * @param {() => unknown} real
 */
async function mockOr({ name, responseFormat }, input, real) {
  const written = input?.type === "tool_call" ? input.args : input;
  const args = show(written?.constructor === Object ? written : { input: written });
  const mock = await scope.getStore()?.call.askPlain("tool_call", { name, args });
  if (!mock) return await real();
  if ("error" in mock) throw new Error(mock.error);
  return responseFormat === "content_and_artifact" ? [mock.result, undefined] : mock.result;
}
