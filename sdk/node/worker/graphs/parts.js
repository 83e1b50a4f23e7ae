// Tells the server the items of a graph's stream.

import { isDeepStrictEqual } from "node:util";

import { isChunk, show, showChunk } from "./encode.js";
import { isCompiled } from "./exported.js";
import { debugCheckpoint } from "./states.js";
import { latestOf } from "./task.js";

/** @import { StreamMode } from "@langchain/langgraph" */
/** @import { Job } from "./actions.js" */
/** @import { Graph } from "./exported.js" */

/** @type {StreamMode[]} */
const ON_REQUEST = ["tasks", "checkpoints", "debug", "tools"];

export class Parts {
  /** What LangGraph has to stream for this run, and no more. */
  options;
  #job;
  #wantsMessages;
  /** @type {Map<string, any>} The latest values of each graph, by its namespace. */
  #values = new Map();
  /** @type {WeakMap<object, string | undefined>} By the metadata, of which each model call has its own. */
  #replies = new WeakMap();
  /** @type {Set<unknown>} The ids of the messages that are in the state. */
  #finished = new Set();
  /** @type {object | undefined} */
  #lastMetadata;

  /** @param {Job} job */
  constructor(job) {
    const { graph, task } = job;
    const asked = task.modes ?? [];
    this.#job = job;
    this.#wantsMessages = asked.includes("messages");
    /** @type {StreamMode[]} */
    const streamMode = ["values", "updates", "custom", ...ON_REQUEST.filter((mode) => asked.includes(mode))];
    if (this.#wantsMessages || this.#isInChat([])) streamMode.push("messages");
    const subgraphs = task.subgraphs || Object.keys(graph.nodes).some((node) => this.#isInChat([node]));
    this.options = { streamMode, subgraphs };
  }

  /**
   * @param {string[]} ns
   * @param {string} mode
   * @param {any} data
   */
  tell(ns, mode, data) {
    const isWanted = ns.length === 0 || Boolean(this.#job.task.subgraphs);
    if (mode === "messages") this.#tellMessage(ns, data, isWanted && this.#wantsMessages);
    else if (mode === "values") this.#tellValues(ns, data, isWanted);
    else if (isWanted) this.#send({ ns, mode, data: show(wireForm(mode, data)) });
    // Unlike Python's, this LangGraph gives a subgraph's custom data as the root's to a stream without subgraphs.
    else if (mode === "custom") this.#send({ ns: [], mode, data: show(data) });
  }

  /**
   * Tells the values with their interrupts, as Python's LangGraph does. This one leaves the values out.
   * @param {string[]} ns
   * @param {unknown[]} interrupts
   */
  async tellInterrupted(ns, interrupts) {
    if (interrupts.length === 0) return;
    const { graph, config } = this.#job;
    let values = this.#values.get(ns.join("|"));
    // No step of this run has written to the state yet.
    if (values === undefined && ns.length === 0) ({ values } = await graph.getState(latestOf(config)));
    const state = values?.constructor === Object ? values : {};
    this.tell(ns, "values", { ...state, __interrupt__: interrupts });
  }

  /**
   * Tells the root's values, unless they are the last that were told.
   * @param {unknown} values
   */
  catchUp(values) {
    if (!isDeepStrictEqual(show(values), show(this.#values.get("")))) this.tell([], "values", values);
  }

  /**
   * @param {string[]} ns
   * @param {any} values
   * @param {boolean} isWanted
   */
  #tellValues(ns, values, isWanted) {
    const shared = ns.length > 0 && this.#isInChat(ns);
    if (!isWanted && !shared) return;
    this.#values.set(ns.join("|"), values);
    if (Array.isArray(values?.messages)) for (const message of values.messages) this.#finished.add(message?.id);
    const hidden = ns.length === 0 ? hiddenKeys(this.#job.graph) : undefined;
    this.#send({ ns, mode: "values", data: show(values), shared: shared || undefined, hidden });
  }

  /**
   * @param {string[]} ns
   * @param {[any, Record<string, unknown>]} item
   * @param {boolean} isWanted
   */
  #tellMessage(ns, [message, metadata], isWanted) {
    if (!this.#replies.has(metadata)) {
      const isReply = "ls_model_type" in metadata && isChunk(message) && this.#isInChat(ns);
      // Chunks that are joined keep the id of the first.
      this.#replies.set(metadata, isReply ? message.id : undefined);
    }
    const id = this.#replies.get(metadata);
    // Chunks wait in one queue with the app's own callbacks, and a slow one makes them late.
    const reply = this.#finished.has(id) ? undefined : id;
    if (reply === undefined && !isWanted) return;
    const isNew = this.#wantsMessages && metadata !== this.#lastMetadata;
    this.#lastMetadata = metadata;
    this.#send({ ns, mode: "messages", data: showChunk(message), metadata: isNew ? show(metadata) : undefined, reply });
  }

  /**
   * Whether the graph at `ns` writes to the thread's messages: it is the root, or a node that shares them with it.
   * @param {string[]} ns
   */
  #isInChat(ns) {
    /** @type {Graph} */
    let graph = this.#job.graph;
    for (const segment of ns) {
      const inner = graph.nodes[segment.split(":")[0] ?? ""]?.bound;
      if (!isCompiled(inner) || ![inner.outputChannels].flat().includes("messages")) return false;
      graph = inner;
    }
    return "messages" in this.#job.graph.channels;
  }

  /** @param {object} part */
  #send(part) {
    this.#job.call.tell("part", part);
  }
}

/**
 * The keys of the state that are not in the graph's output, which a run's clients do not get.
 * @param {Graph} graph
 */
function hiddenKeys({ streamChannelsList, outputChannels }) {
  return streamChannelsList.filter((key) => ![outputChannels].flat().includes(key));
}

/**
 * @param {string} mode
 * @param {any} data
 */
function wireForm(mode, data) {
  if (mode === "checkpoints") return debugCheckpoint(data);
  return mode === "debug" && data.type === "checkpoint" ? { ...data, payload: debugCheckpoint(data.payload) } : data;
}
