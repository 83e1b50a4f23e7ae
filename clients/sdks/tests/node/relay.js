// A graph whose node lends its checkpointer to another process, until that one hangs up.

import { connect } from "node:net";
import { createInterface } from "node:readline";
import { deserialize, serialize } from "node:v8";

import { Annotation, START, StateGraph } from "@langchain/langgraph";

async function lend({ port }, { configurable }) {
  const checkpointer = configurable.__pregel_checkpointer;
  // The borrower expects to find nothing there, not even this graph's own checkpoints.
  await checkpointer.deleteThread(configurable.thread_id);
  const socket = connect({ host: "127.0.0.1", port, noDelay: true });
  for await (const line of createInterface({ input: socket })) {
    const [method, args] = deserialize(Buffer.from(line, "base64"));
    const outcome = await perform(checkpointer, method, args).catch((error) => ({ error: String(error) }));
    socket.write(`${serialize(outcome).toString("base64")}\n`);
  }
  return { port: null };
}

async function perform(checkpointer, method, args) {
  if (method !== "list") return { value: await checkpointer[method](...args) };
  const value = [];
  for await (const tuple of checkpointer.list(...args)) value.push(tuple);
  return { value };
}

export const graph = new StateGraph(Annotation.Root({ port: Annotation() })).addNode({ lend }).addEdge(START, "lend");
