// A model on loopback that streams the replies which a test gives it, in OpenAI's chat format.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** Holds a reply open at its place, until the test opens it. */
export class Gate {
  open: () => void = () => {};
  readonly opened = new Promise<void>((resolve) => (this.open = resolve));
}

type Call = { name: string; args: object };
type Part = string | Call | Gate | { reasoning: string } | Refusal | { finish: string };
type Refusal = { refusal: string; status: number; retryAfter?: number };
type Message = { role: string; content: unknown };

export const call = (name: string, args: object): Part => ({ name, args });
export const think = (reasoning: string): Part => ({ reasoning });
/** As a reply's only part, makes the model call fail. */
export const refuse = (refusal: string): Part => ({ refusal, status: 400 });
/** The same, but the call is tried again after so many seconds. */
export const overloaded = (retryAfter: number): Part => ({
  refusal: "The model is overloaded",
  status: 503,
  retryAfter,
});
export const finishWith = (finish: string): Part => ({ finish });

const USAGE = { prompt_tokens: 1200, completion_tokens: 34, total_tokens: 1234 };

export class Model {
  /** The messages of each call so far. */
  readonly requests: Message[][] = [];
  /** The paths of requests that were no model call, or that had no reply waiting. */
  readonly unexpected: string[] = [];
  readonly #replies: Part[][] = [];
  readonly #server = createServer((request, response) => void this.#answer(request, response));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** The last message that the model was sent. */
  get lastRead() {
    return this.requests.at(-1)?.at(-1);
  }

  /** Adds the reply to one call. */
  reply(...parts: Part[]) {
    this.#replies.push(parts);
    return this;
  }

  async #answer(request: IncomingMessage, response: ServerResponse) {
    const parts = request.url === "/v1/chat/completions" ? this.#replies.shift() : undefined;
    if (!parts) {
      this.unexpected.push(request.url ?? "");
      return fail(response, { refusal: "No reply is scripted", status: 400 });
    }
    this.requests.push(((await json(request)) as { messages: Message[] }).messages);

    const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    const write = (delta: object) => send({ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] });
    let calls = 0;
    let finish: string | undefined;
    response.setHeader("content-type", "text/event-stream");
    for (const part of parts) {
      if (typeof part === "string") write({ content: part });
      else if (part instanceof Gate) await part.opened;
      else if ("reasoning" in part) write({ reasoning_content: part.reasoning });
      else if ("refusal" in part) return fail(response, part);
      else if ("finish" in part) finish = part.finish;
      else {
        const id = `call_${this.requests.length}_${calls}`;
        const target = { name: part.name, arguments: JSON.stringify(part.args) };
        write({ tool_calls: [{ index: calls++, id, type: "function", function: target }] });
      }
    }
    send({
      choices: [{ index: 0, delta: {}, finish_reason: finish ?? (calls ? "tool_calls" : "stop") }],
      usage: USAGE,
    });
    response.end("data: [DONE]\n\n");
  }
}

function fail(response: ServerResponse, { refusal: message, status, retryAfter }: Refusal) {
  const headers = { "content-type": "application/json", ...(retryAfter && { "retry-after": retryAfter }) };
  response.writeHead(status, headers).end(JSON.stringify({ error: { message } }));
}
