// Three nodes in a row.
import { START, StateGraph } from "@langchain/langgraph";
import { Logged, step } from "./trace.js";

function third(state, config) {
  config.writer({ progress: 3 });
  return { log: [`third on ${state.topic ?? "nothing"}`] };
}

const builder = new StateGraph(Logged)
  .addSequence({ first: step("first"), second: step("second"), third })
  .addEdge(START, "first");

export const graph = builder.compile();
export const gated = builder.compile({ interruptBefore: ["second"] });
