// LangChain's agent, with one tool that needs approval and one that does not. "Ask: " makes a tool call the model.
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware, tool } from "langchain";
import { z } from "zod";
import { model } from "./chat.js";
import { trace } from "./trace.js";

async function work({ label }) {
  await trace(label);
  if (label.startsWith("Ask: ")) await model.invoke(label);
  return `did ${label}`;
}

const schema = z.object({ label: z.string() });

export const graph = createAgent({
  model,
  tools: ["work", "gated"].map((name) => tool(work, { name, description: "Leave a trace.", schema })),
  middleware: [humanInTheLoopMiddleware({ interruptOn: { gated: true } })],
});

const sign = () => ({ messages: [{ role: "assistant", content: "Signed." }] });

// The agent as a subgraph that shares `messages`.
export const team = new StateGraph(MessagesAnnotation)
  .addSequence({ agent: graph.graph, sign })
  .addEdge(START, "agent")
  .compile();
