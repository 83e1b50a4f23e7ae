// Reports each model call to the server, which keeps the ledger and the budgets.

import { show } from "./encode.js";

/** @import { BaseMessage } from "@langchain/core/messages" */
/** @import { Call } from "../call.js" */
/** @import { ChainPackages } from "./packages.js" */
/** @import { Task } from "./task.js" */

const VARIABLE = "everthread_meter";

/**
 * Meters every model call that `work` leads to. A handler in the config would miss those of a node that passes
 * `callbacks` of its own.
 * @template T
 * @param {ChainPackages} packages
 * @param {Task} task
 * @param {Call} call
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withMeter({ context, singletons }, task, call, work) {
  const meter = new Meter(call, task.asks_for_models ?? false);
  try {
    return await singletons.AsyncLocalStorageProviderSingleton.getInstance().run({}, () => {
      context.registerConfigureHook({ contextVar: VARIABLE });
      context.setContextVariable(VARIABLE, meter);
      return work();
    });
  } finally {
    meter.endAll();
  }
}

/** A callback handler of LangChain's. */
class Meter {
  name = VARIABLE;
  // Otherwise LangChain would call the model without waiting, or in spite of a cancel.
  awaitHandlers = true;
  raiseError = true;
  /** @type {Map<string, number>} The calls in flight, with the bytes that each has streamed. */
  #open = new Map();
  #call;
  #asks;

  /**
   * @param {Call} call
   * @param {boolean} asks Whether a model is called only once the server has replied.
   */
  constructor(call, asks) {
    this.#call = call;
    this.#asks = asks;
  }

  copy() {
    return this;
  }

  /** @type {(model: unknown, prompts: BaseMessage[][], id: string, ...rest: any[]) => Promise<void>} */
  handleChatModelStart(_model, prompts, id, _parent, _extra, _tags, metadata) {
    return this.#start(id, metadata, sum(prompts.flat().map(sizeOf)));
  }

  /** @type {(model: unknown, prompts: string[], id: string, ...rest: any[]) => Promise<void>} */
  handleLLMStart(_model, prompts, id, _parent, _extra, _tags, metadata) {
    return this.#start(id, metadata, sum(prompts.map(bytesOf)));
  }

  /** @type {(token: string, index: unknown, id: string) => void} */
  handleLLMNewToken(token, _index, id) {
    const bytes = this.#open.get(id);
    if (bytes !== undefined) this.#open.set(id, bytes + bytesOf(token));
  }

  /** @type {(result: { generations: ({ text: string, message?: any } | undefined)[][] }, id: string) => void} */
  handleLLMEnd({ generations }, id) {
    const choices = generations.flat();
    const bytes = sum(choices.map((choice) => (choice?.message ? sizeOf(choice.message) : bytesOf(choice?.text))));
    this.#end(id, bytes, choices[0]?.message);
  }

  /** @type {(error: unknown, id: string) => void} */
  handleLLMError(_error, id) {
    this.#end(id, this.#open.get(id) ?? 0);
  }

  /** Ends the calls that a cancel or a failure has left behind, and those whose stream nobody read to its end. */
  endAll() {
    for (const [id, bytes] of this.#open) this.#end(id, bytes);
  }

  /**
   * @param {string} id
   * @param {Record<string, unknown> | undefined} metadata
   * @param {number} bytes
   */
  async #start(id, metadata, bytes) {
    this.#call.cancellation.signal.throwIfAborted();
    const args = { call: id, provider: textOf(metadata?.ls_provider), model: textOf(metadata?.ls_model_name), bytes };
    if (this.#asks) await this.#call.askPlain("model_started", args);
    else this.#call.tell("model_started", args);
    this.#open.set(id, 0);
  }

  /**
   * @param {string} id
   * @param {number} bytes
   * @param {{ id?: string, usage_metadata?: object }} [message]
   */
  #end(id, bytes, message) {
    if (!this.#open.delete(id)) return;
    const usage = show(message?.usage_metadata ?? null);
    this.#call.tell("model_ended", { call: id, message: textOf(message?.id), usage, bytes });
  }
}

/**
 * The size of a message's text and tool calls. A picture is not priced by its bytes.
 * @param {any} message
 */
function sizeOf({ content, tool_calls: calls }) {
  const texts = Array.isArray(content) ? content.map((block) => block?.text) : [content];
  return sum(texts.map(bytesOf)) + (calls?.length ? bytesOf(JSON.stringify(show(calls))) : 0);
}

/** @param {unknown} text */
function bytesOf(text) {
  return typeof text === "string" ? Buffer.byteLength(text) : 0;
}

/** @param {unknown} value */
function textOf(value) {
  return typeof value === "string" ? value : null;
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
