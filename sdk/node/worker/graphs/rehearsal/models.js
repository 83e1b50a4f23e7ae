// Stands between a chat model and its provider. It replaces the methods that each provider's class implements. All
// that LangChain does around them, such as callbacks and streaming, stays as it is.

import { ModelCall } from "./model-call.js";
import { scope } from "./scope.js";

/** @import { Importer } from "../packages.js" */
/** @import { Core } from "./model-call.js" */

/** Each way to a provider leads through one of these methods of the base class. */
const ENTRANCES = ["generate", "_streamIterator", "streamEvents"];

/** @type {WeakSet<object>} */
const prepared = new WeakSet();

/**
 * Prepares each model when it is first called, and so also covers a provider's class that is imported later.
 * @param {Importer} take
 */
export async function interceptModels(take) {
  const base = (await take("@langchain/core/language_models/chat_models")).BaseChatModel.prototype;
  /** @type {Core} */
  const core = {
    messages: await take("@langchain/core/messages"),
    outputs: await take("@langchain/core/outputs"),
    schemas: await take("@langchain/core/utils/json_schema"),
  };
  for (const name of ENTRANCES) {
    const enter = base[name];
    base[name] = function (/** @type {unknown[]} */ ...args) {
      if (scope.getStore() && !prepared.has(this)) prepare(this, base, core);
      return enter.apply(this, args);
    };
  }
}

/**
 * @param {any} model
 * @param {any} base
 * @param {Core} core
 */
function prepare(model, base, core) {
  prepared.add(model);
  for (const [name, standIn] of Object.entries({ _generate: generate, _streamResponseChunks: stream })) {
    const real = model[name];
    // LangChain learns whether a model streams by this comparison.
    if (real === base[name]) continue;
    override(
      model,
      name,
      (call) => (/** @type {any} */ messages, /** @type {any} */ options, /** @type {any} */ run) => {
        const modelCall = new ModelCall(call, core, model, messages, options);
        return standIn(modelCall, () => real.call(model, messages, options, run), run);
      },
    );
  }
  // The base class makes its events from `_streamResponseChunks`.
  override(model, "_streamChatModelEvents", () => base._streamChatModelEvents);
  // A cache would answer in the server's place, and keep scripted replies for later.
  override(model, "cache", () => undefined);
}

/**
 * Gives a property another value for the code of a rehearsal.
 * @param {any} model
 * @param {string} name
 * @param {(call: import("../../call.js").Call) => unknown} rehearsed
 */
function override(model, name, rehearsed) {
  let real = model[name];
  Object.defineProperty(model, name, {
    configurable: true,
    get() {
      const now = scope.getStore();
      return now && !now.isInModel ? rehearsed(now.call) : real;
    },
    set(value) {
      real = value;
    },
  });
}

/**
 * @param {ModelCall} call
 * @param {() => Promise<any>} real
 */
async function generate(call, real) {
  const given = await call.ask();
  if (given) return given.whole();
  try {
    const result = await call.inModel(real);
    call.tellReply(result.generations[0]?.message);
    return result;
  } catch (error) {
    call.tellFailure(error);
    throw error;
  }
}

/**
 * @param {ModelCall} call
 * @param {() => AsyncGenerator<any>} real
 * @param {import("@langchain/core/callbacks/manager").CallbackManagerForLLMRun} [run]
 */
async function* stream(call, real, run) {
  const chunk = (await call.ask())?.chunk();
  if (chunk) {
    yield chunk;
    // In this LangChain, a provider's class reports its own tokens.
    await run?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
    return;
  }
  const chunks = real();
  /** @type {any} The chunks so far, joined. */
  let heard;
  try {
    for (let next; !(next = await call.inModel(() => chunks.next())).done;) {
      heard = heard?.concat(next.value) ?? next.value;
      yield next.value;
    }
  } catch (error) {
    call.tellFailure(error);
    throw error;
  } finally {
    // The graph may also have read only as much of the stream as it wants.
    call.tellReply(heard?.message);
    await chunks.return(undefined);
  }
}
