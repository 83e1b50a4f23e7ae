// LangGraph's checkpointer, kept by the server.

import { decodeAll } from "./decode.js";
import { encode, encodeChannel } from "./encode.js";
import { encodeWrites, isOutput } from "./writes.js";

/** @import * as lg from "@langchain/langgraph-checkpoint" */
/** @import { Call } from "../call.js" */
/** @import { Packages } from "./packages.js" */
/** @import { Config } from "./task.js" */

const SENDS = "__pregel_tasks";
// Where a checkpoint is, which a fork changes, and what LangGraph and LangSmith add for themselves.
const UNSTORED_METADATA = /^(thread_id$|checkpoint_|langgraph_|ls_|__)/;
const ANCESTORS_PER_ASK = 32;

/** @type {WeakMap<Packages, ReturnType<typeof define>>} */
const classes = new WeakMap();

/**
 * @param {Packages} packages
 * @param {Call} call
 * @param {string} threadId The call's own.
 */
export function createCheckpointer(packages, call, threadId) {
  const Checkpointer = classes.get(packages) ?? define(packages);
  classes.set(packages, Checkpointer);
  return new Checkpointer(call, threadId);
}

/** @param {Packages} packages */
function define(packages) {
  return class Checkpointer extends packages.langgraph.BaseCheckpointSaver {
    /** @type {Set<string>} The tasks that have their output in the checkpoints that were read. */
    finishedTasks = new Set();
    #call;
    #threadId;

    /**
     * @param {Call} call
     * @param {string} threadId
     */
    constructor(call, threadId) {
      super();
      this.#call = call;
      this.#threadId = threadId;
    }

    /** @param {Config} config */
    async getTuple({ configurable = {} }) {
      if (configurable.thread_id === undefined) return undefined;
      const config = { configurable: { ...configurable, checkpoint_ns: configurable.checkpoint_ns ?? "" } };
      return (await this.#find(config, { limit: 1 }))[0];
    }

    /**
     * @param {Config} config
     * @param {lg.CheckpointListOptions} [options]
     */
    async *list(config, options) {
      yield* await this.#find(config, options);
    }

    /**
     * @param {Config} config
     * @param {lg.Checkpoint} checkpoint
     * @param {lg.CheckpointMetadata} metadata
     * @param {lg.ChannelVersions} newVersions
     */
    async put(config, { id, channel_values: values, ...checkpoint }, metadata, newVersions) {
      const { thread_id, checkpoint_ns = "", checkpoint_id: parent } = required(config, "thread_id");
      // These are not always made from their parent, so its values may not be theirs.
      const isWhole = metadata.source === "update" || metadata.source === "fork";
      const changed = Object.entries(values).filter(([channel]) => isWhole || Object.hasOwn(newVersions, channel));
      await this.#call.askPlain("put_checkpoint", {
        thread: this.#thread(thread_id),
        ns: checkpoint_ns,
        id,
        parent: parent || null,
        checkpoint: encode(checkpoint, "the checkpoint"),
        metadata: encode({ ...runMetadata(config), ...metadata }, "the checkpoint's metadata"),
        values: Object.fromEntries(changed.map(([channel, value]) => [channel, encodeChannel(channel, value)])),
      });
      return configFor(thread_id, checkpoint_ns, id);
    }

    /**
     * @param {Config} config
     * @param {lg.PendingWrite[]} writes
     * @param {string} task
     * @param {string} path
     */
    async putWrites(config, writes, task, path = "") {
      const { thread_id, checkpoint_ns = "", checkpoint_id } = required(config, "thread_id", "checkpoint_id");
      const encoded = encodeWrites(writes, task);
      if (encoded.length === 0) return;
      await this.#call.askPlain("put_writes", {
        thread: this.#thread(thread_id),
        ns: checkpoint_ns,
        checkpoint: checkpoint_id,
        task,
        path,
        writes: encoded,
      });
    }

    /** @param {string} threadId */
    async deleteThread(threadId) {
      await this.#call.askPlain("delete_checkpoints", { thread: this.#thread(threadId) });
    }

    /**
     * LangGraph's own walk through a `DeltaChannel`'s past, without an ask for every ancestor.
     * @type {lg.BaseCheckpointSaver["getDeltaChannelHistory"]}
     */
    getDeltaChannelHistory(options) {
      /** @type {lg.CheckpointTuple[]} */
      let page = [];
      /** @param {Config} config */
      const getTuple = async (config) => {
        const { thread_id, checkpoint_ns = "", checkpoint_id } = config.configurable ?? {};
        const found = page.find(({ checkpoint }) => checkpoint.id === checkpoint_id);
        if (found) return found;
        const tuple = await this.getTuple(config);
        const older = { before: tuple?.config, limit: ANCESTORS_PER_ASK };
        if (tuple?.parentConfig) page = await this.#find({ configurable: { thread_id, checkpoint_ns } }, older);
        return tuple;
      };
      return super.getDeltaChannelHistory.call({ getTuple }, options);
    }

    /**
     * @param {Config} config
     * @param {lg.CheckpointListOptions} options
     * @returns {Promise<lg.CheckpointTuple[]>}
     */
    async #find({ configurable = {} }, { before, filter, limit } = {}) {
      const { thread_id, checkpoint_ns: ns, checkpoint_id } = configurable;
      const rows = await this.#call.ask("list_checkpoints", {
        thread: thread_id === undefined ? undefined : this.#thread(thread_id),
        ns,
        id: checkpoint_id || undefined,
        before: before?.configurable?.checkpoint_id,
        filter,
        limit,
      });
      return await Promise.all((await decodeAll(rows, packages)).map((row) => this.#tuple(row)));
    }

    /**
     * @param {import("./decode.js").Row} row
     * @returns {Promise<lg.CheckpointTuple>}
     */
    async #tuple({ thread, ns, id, parent, checkpoint, metadata, values, writes }) {
      for (const [task, channel] of writes) if (isOutput(channel)) this.finishedTasks.add(task);
      const threadId = thread || this.#threadId;
      const parentConfig = parent ? configFor(threadId, ns, parent) : undefined;
      // Before version 4, a checkpoint's `Send`s were only in its parent's writes.
      if (checkpoint.v < 4 && parentConfig) {
        const earlier = (await this.getTuple(parentConfig))?.pendingWrites ?? [];
        values[SENDS] = earlier.filter(([, channel]) => channel === SENDS).map(([, , send]) => send);
        checkpoint.channel_versions[SENDS] = Math.max(1, ...Object.values(checkpoint.channel_versions).map(Number));
      }
      return {
        config: configFor(threadId, ns, id),
        checkpoint: { ...checkpoint, id, channel_values: values },
        metadata,
        parentConfig,
        pendingWrites: writes,
      };
    }

    /**
     * The server knows the call's own thread as "", so that a fork's checkpoints need no new name.
     * @param {unknown} threadId
     */
    #thread(threadId) {
      return threadId === this.#threadId ? "" : String(threadId);
    }
  };
}

/**
 * The part of the run's metadata that a checkpoint keeps, for a history to be filtered by.
 * @param {Config} config
 */
function runMetadata({ metadata = {} }) {
  const simple = Object.entries(metadata).filter(([, value]) => ["string", "number", "boolean"].includes(typeof value));
  return Object.fromEntries(simple.filter(([key]) => !UNSTORED_METADATA.test(key)));
}

/**
 * @param {Config} config
 * @param {string[]} keys
 */
function required({ configurable = {} }, ...keys) {
  const missing = keys.find((key) => configurable[key] === undefined);
  if (missing) throw new TypeError(`the checkpointer needs \`${missing}\` in \`configurable\``);
  return configurable;
}

/**
 * @param {string} thread_id
 * @param {string} checkpoint_ns
 * @param {string} checkpoint_id
 */
function configFor(thread_id, checkpoint_ns, checkpoint_id) {
  return { configurable: { thread_id, checkpoint_ns, checkpoint_id } };
}
