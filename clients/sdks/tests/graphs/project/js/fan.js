// A `Command` that sends each word of the topic to a task of its own.
import { Command, Send, START, StateGraph } from "@langchain/langgraph";
import { Logged, step, trace } from "./trace.js";

const plan = ({ topic }) =>
  new Command({ update: { log: ["plan"] }, goto: topic.split(" ").map((word) => new Send("work", { topic: word })) });

async function work({ topic }) {
  await trace(topic);
  return { log: [topic] };
}

export const graph = new StateGraph(Logged)
  .addNode("plan", plan, { ends: ["work"] })
  .addNode({ work, join: step("join") })
  .addEdge(START, "plan")
  .addEdge("work", "join")
  .compile();
