// What the shim and the server say to each other about one call of a chat model.

import { summary } from "../../errors.js";
import { show } from "../encode.js";
import { outputOf, toolsOf } from "./options.js";
import { isOutage } from "./outages.js";
import { scope } from "./scope.js";

/** @import { BaseMessage } from "@langchain/core/messages" */
/** @import { Call } from "../../call.js" */

/**
 * Modules of the build of LangChain that the model comes from.
 * @typedef {object} Core
 * @property {typeof import("@langchain/core/messages")} messages
 * @property {typeof import("@langchain/core/outputs")} outputs
 * @property {typeof import("@langchain/core/utils/json_schema")} schemas
 */

export class ModelCall {
  /** @type {number | undefined} Of a real call whose end the server has not heard. */
  #number;
  #call;
  #core;
  #request;

  /**
   * @param {Call} call
   * @param {Core} core
   * @param {any} model
   * @param {BaseMessage[]} messages
   * @param {object} options
   */
  constructor(call, core, model, messages, options) {
    this.#call = call;
    this.#core = core;
    const labels = model.getLsParams(options);
    // `ChatOpenAI` keeps what is bound to it, where other models get it with each call.
    const all = { ...model.defaultOptions, ...options };
    this.#request = {
      provider: labels.ls_provider ?? null,
      model: labels.ls_model_name ?? null,
      messages: show(messages),
      tools: toolsOf(all, core.schemas.toJsonSchema),
      output: outputOf(all, core.schemas.toJsonSchema),
    };
  }

  /** Gives nothing if the real model is to be called. */
  async ask() {
    const { message, call } = await this.#call.askPlain("model_call", this.#request);
    this.#number = call;
    return message ? givenReply(message, this.#core) : undefined;
  }

  /**
   * @template T
   * @param {() => T} work A part of the real call.
   */
  inModel(work) {
    return scope.run({ call: this.#call, isInModel: true }, work);
  }

  /** @param {BaseMessage | undefined} reply */
  tellReply(reply) {
    if (reply) this.#tell({ message: show(new this.#core.messages.AIMessage(wholeFields(reply))) });
    else this.#tell({ error: "the model gave no reply", is_outage: false });
  }

  /** @param {unknown} error */
  tellFailure(error) {
    this.#tell({ error: summary(error), is_outage: isOutage(error) });
  }

  /** @param {object} outcome Only the first one counts. */
  #tell(outcome) {
    if (this.#number !== undefined) this.#call.tell("model_heard", { call: this.#number, ...outcome });
    this.#number = undefined;
  }
}

/** @param {any} reply A message, or chunks that were joined. */
function wholeFields({ id, content, tool_calls, usage_metadata, response_metadata }) {
  return { id, content, tool_calls, usage_metadata, response_metadata };
}

/**
 * The server's reply, in the shapes that a provider's class returns.
 * @param {{ content: string, tool_calls?: { id: string, name: string, args: Record<string, unknown> }[] }} message
 * @param {Core} core
 */
function givenReply({ content: text, tool_calls: calls = [] }, { messages, outputs }) {
  const fields = { content: text, response_metadata: { finish_reason: calls.length > 0 ? "tool_calls" : "stop" } };
  return {
    whole() {
      const typed = calls.map((call) => ({ ...call, type: /** @type {const} */ ("tool_call") }));
      return { generations: [{ text, message: new messages.AIMessage({ ...fields, tool_calls: typed }) }] };
    },
    chunk() {
      const pieces = calls.map(({ id, name, args }, index) => ({ id, name, args: JSON.stringify(args), index }));
      const message = new messages.AIMessageChunk({ ...fields, tool_call_chunks: pieces });
      return new outputs.ChatGenerationChunk({ text, message });
    },
  };
}
