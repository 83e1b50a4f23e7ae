import type { Frame, Message } from "../api/types";

export interface HeldMessage extends Message {
  /** The model is still writing it, so the server has not stored it. */
  writing?: boolean;
}

export const isQueued = (message: HeldMessage): boolean => message.status === "pending" && !message.writing;

/** The newest stretch of a thread's messages, merged by id from pages and from the stream. */
export class History {
  readonly #messages = new Map<string, HeldMessage>();

  /** What is already held is at least as fresh as a page. */
  addPage(page: Message[]): void {
    for (const message of page) if (!this.#messages.has(message.id)) this.#messages.set(message.id, message);
  }

  apply(frame: Frame): void {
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

  get storedCount(): number {
    return [...this.#messages.values()].filter((message) => !message.writing).length;
  }

  /** In the server's order: oldest first, and queued messages last. */
  list(): HeldMessage[] {
    return [...this.#messages.values()].toSorted(
      (a, b) => Number(isQueued(a)) - Number(isQueued(b)) || a.created_at - b.created_at,
    );
  }
}
