/** @import { Message, MessagePage, QueryOf } from "./index.js" */

import { threadPath } from "./http.js";

const PAGE = 100;
const LARGEST_PAGE = 1000;

/**
 * Reads a page of messages, or `count` if that is more, and on until one can be shown by itself: results and subagents'
 * messages hang from their call.
 * @param {import("./http.js").Http} http
 * @param {string} threadId
 * @param {QueryOf<"listMessages"> & { count?: number, signal?: AbortSignal }} options
 */
export async function readMessages(http, threadId, { count = 0, offset = 0, signal, ...filter }) {
  /** @type {Message[]} */
  let messages = [];
  for (;;) {
    const limit = Math.min(Math.max(count - messages.length, PAGE), LARGEST_PAGE);
    const query = { ...filter, limit, offset: offset + messages.length };
    /** @type {MessagePage} */
    const page = await http.json(`${threadPath(threadId)}/messages`, { query, signal });
    messages = [...page.messages, ...messages];
    const isEnough = messages.length >= count && messages.some(({ depth, role }) => depth === 0 && role !== "tool");
    if (isEnough || !page.hasMore) return { messages, hasOlder: page.hasMore };
  }
}
