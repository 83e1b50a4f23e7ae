// Puts a task's writes into the form that the server stores.

import { encodeChannel } from "./encode.js";

/** @import { PendingWrite } from "@langchain/langgraph-checkpoint" */

/** The task that LangGraph files a `Command`'s writes under. */
export const NULL_TASK = "00000000-0000-0000-0000-000000000000";

const SPECIAL_INDEX = new Map(Object.entries({ __error__: -1, __scheduled__: -2, __interrupt__: -3, __resume__: -4 }));
const INTERRUPT_ID = /^[0-9a-f]{32}$/;

/**
 * @param {PendingWrite[]} writes
 * @param {string} task
 * @returns {[index: number, channel: string, value: unknown][]}
 */
export function encodeWrites(writes, task) {
  return mended(writes, task).map(([channel, value], index) => {
    return [SPECIAL_INDEX.get(channel) ?? index, channel, encodeChannel(channel, value)];
  });
}

/**
 * Whether a write to the channel shows that its task has finished.
 * @param {string} channel
 */
export function isOutput(channel) {
  return !SPECIAL_INDEX.has(channel);
}

/**
 * @param {PendingWrite[]} writes
 * @param {string} task
 * @returns {PendingWrite[]}
 */
function mended(writes, task) {
  // Clients expect a `value`, even from a bare `interrupt()`. The stream gets these same objects next.
  for (const [channel, raised] of writes) {
    if (channel === "__interrupt__") for (const interrupt of [raised].flat()) Object(interrupt).value ??= null;
  }
  if (task === NULL_TASK || writes.some(([channel]) => channel !== "__resume__")) return writes;
  // LangGraph files each answer of a resume map under its interrupt's id, and never reads it there. The server would
  // take that for a task that has used its answer.
  if (INTERRUPT_ID.test(task)) return [];
  // A node that takes an answer and returns nothing would otherwise look unfinished, and run again.
  return [...writes, ["__no_writes__", null]];
}
