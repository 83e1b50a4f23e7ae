// The socket to the server. `crates/workers/src/protocol.rs` describes the frames.

import { Socket } from "node:net";

const DESCRIPTOR = 3;

export class Channel {
  #socket = new Socket({ fd: DESCRIPTOR, readable: true, writable: true });
  /** The tells of this turn of the event loop. They leave at its end, or ahead of the next other frame. */
  #held = "";

  /**
   * @param {(kind: string, id: number, body: any) => void} onFrame
   * @param {() => void} onClose
   */
  listen(onFrame, onClose) {
    let partial = "";
    this.#socket.setEncoding("utf8").on("end", onClose).on("error", onClose);
    this.#socket.on("data", (/** @type {string} */ chunk) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const idAt = line.indexOf(" ") + 1;
        const bodyAt = line.indexOf(" ", idAt) + 1;
        onFrame(line.slice(0, idAt - 1), Number(line.slice(idAt, bodyAt)), JSON.parse(line.slice(bodyAt)));
      }
    });
  }

  /**
   * @param {string} kind
   * @param {number} id
   * @param {unknown} body Plain JSON data.
   */
  send(kind, id, body) {
    this.#write(`${kind} ${id} ${JSON.stringify(body)}\n`);
  }

  /**
   * @param {number} id
   * @param {number} n Which of the request's asks this is.
   * @param {unknown} body Plain JSON data.
   */
  ask(id, n, body) {
    this.#write(`ask ${id} ${n} ${JSON.stringify(body)}\n`);
  }

  /**
   * Sends an ask that gets no reply.
   * @param {number} id
   * @param {unknown} body Plain JSON data.
   */
  tell(id, body) {
    if (!this.#held) setImmediate(() => this.#held && this.#write(""));
    this.#held += `ask ${id} 0 ${JSON.stringify(body)}\n`;
  }

  /** @param {string} frame */
  #write(frame) {
    this.#socket.write(this.#held + frame);
    this.#held = "";
  }
}
