// LangGraph's validation suite, run by vitest. Each checkpointer is a real one, which relay.js lends from a new thread.

import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { deserialize, serialize } from "node:v8";

import { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";

const { SERVER_URL, SERVER_KEY } = process.env;

class Borrowed extends BaseCheckpointSaver {
  constructor(socket, run) {
    super();
    this.socket = socket;
    this.lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    this.run = run;
    for (const method of ["getTuple", "put", "putWrites", "deleteThread", "getDeltaChannelHistory"]) {
      this[method] = (...args) => this.#call(method, args);
    }
  }

  async *list(...args) {
    yield* await this.#call("list", args);
  }

  async #call(method, args) {
    this.socket.write(`${serialize([method, args]).toString("base64")}\n`);
    const { value, error } = deserialize(Buffer.from((await this.lines.next()).value, "base64"));
    if (error) throw new Error(error);
    return value;
  }
}

const initializer = {
  checkpointerName: "Everthread",

  async createCheckpointer() {
    const listener = createServer({ noDelay: true }).listen(0, "127.0.0.1");
    await once(listener, "listening");
    const run = fetch(`${SERVER_URL}/langgraph/runs/wait`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-api-key": SERVER_KEY },
      body: JSON.stringify({ assistant_id: "relay", input: { port: listener.address().port } }),
    }).then((response) => response.text());
    const endedEarly = run.then((text) => Promise.reject(new Error(`the relay did not connect: ${text}`)));
    const [socket] = await Promise.race([once(listener, "connection"), endedEarly]).finally(() => listener.close());
    return new Borrowed(socket, run);
  },

  async destroyCheckpointer({ socket, run }) {
    socket.end();
    await run;
  },
};

validate(initializer);
deltaChannelHistoryTests(initializer);
