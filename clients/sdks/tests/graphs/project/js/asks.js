// Two nodes that ask at once, and one that asks twice.
import { interrupt, START, StateGraph } from "@langchain/langgraph";
import { Logged, step, trace } from "./trace.js";

const asking = (side) => async () => {
  const answer = interrupt({ side });
  await trace(side);
  return { log: [`${side} ${JSON.stringify(answer)}`] };
};

async function askTwice() {
  const name = interrupt("Name?");
  await trace("between");
  return { log: [name, interrupt("Town?")] };
}

export const both = new StateGraph(Logged)
  .addNode({ left: asking("left"), right: asking("right"), join: step("join") })
  .addEdge(START, "left")
  .addEdge(START, "right")
  .addEdge(["left", "right"], "join")
  .compile();
export const twice = new StateGraph(Logged).addNode("ask", askTwice).addEdge(START, "ask").compile();
