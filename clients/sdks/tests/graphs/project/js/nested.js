// A subgraph that asks, between two nodes of its parent.
import { Annotation, interrupt, START, StateGraph } from "@langchain/langgraph";
import { Logged, step, trace } from "./trace.js";

const Inner = Annotation.Root({ topic: Annotation(), draft: Annotation() });

async function prepare({ topic }) {
  await trace("prepare");
  return { draft: `draft on ${topic}` };
}

const review = ({ draft }) => ({ topic: `${draft}, ${interrupt("Good?")}` });

const inner = new StateGraph(Inner).addSequence({ prepare, review }).addEdge(START, "prepare").compile();

export const graph = new StateGraph(Logged)
  .addSequence({ before: step("before"), inner, after: step("after") })
  .addEdge(START, "before")
  .compile();
