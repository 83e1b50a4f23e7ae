// A graph in the app's own layout, which is not compiled.
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";

const count = ({ messages }) => ({ messages: [{ role: "assistant", content: `${messages.length} so far` }] });

export const graph = new StateGraph(MessagesAnnotation).addNode({ count }).addEdge(START, "count");
