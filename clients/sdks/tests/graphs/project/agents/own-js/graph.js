// A graph that is compiled with a checkpointer of its own.
import { MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";

const count = ({ messages }) => ({ messages: [{ role: "assistant", content: `${messages.length} so far` }] });

export const graph = new StateGraph(MessagesAnnotation)
  .addNode({ count })
  .addEdge(START, "count")
  .compile({ checkpointer: new MemorySaver() });
