/** @import { Frame, LiveMessage, Message } from "./index.js" */

/** @type {typeof import("./index.js").isQueued} */
export const isQueued = (message) => message.status === "pending" && !message.writing;

/** @type {typeof import("./index.js").callsOf} */
export const callsOf = (message) => JSON.parse(message.tool_calls ?? "[]");

/** The newest stretch of a thread's messages, merged by id from pages and from the stream. */
export class History {
  /** @type {Map<string, LiveMessage>} */
  #messages = new Map();

  /**
   * Adds the messages that are new. What is already held is at least as fresh as a page.
   * @param {Message[]} page
   */
  addPage(page) {
    for (const message of page) if (!this.#messages.has(message.id)) this.#messages.set(message.id, message);
  }

  /** @param {Frame} frame */
  apply(frame) {
    switch (frame.type) {
      case "message_data": {
        const { data } = frame;
        const writing = data.status === "pending" && data.content === "" && !data.attachments;
        this.#messages.set(data.id, { ...data, writing });
        break;
      }
      case "message_deleted":
        this.#messages.delete(frame.message_id);
        break;
      case "message_chunk":
      case "reasoning_chunk": {
        const held = this.#messages.get(frame.message_id);
        const field = frame.type === "message_chunk" ? "content" : "reasoning_content";
        if (held?.writing) this.#messages.set(held.id, { ...held, [field]: (held[field] ?? "") + frame.chunk });
        break;
      }
      case "thread_status":
        // What a run had not stored by its end is gone.
        if (frame.status.state === "running") break;
        for (const held of this.#messages.values()) if (held.writing) this.#messages.delete(held.id);
    }
  }

  get storedCount() {
    return [...this.#messages.values()].filter((message) => !message.writing).length;
  }

  /** In the server's order: oldest first, and queued messages last. */
  list() {
    return [...this.#messages.values()].toSorted(
      (a, b) => Number(isQueued(a)) - Number(isQueued(b)) || a.created_at - b.created_at,
    );
  }
}
