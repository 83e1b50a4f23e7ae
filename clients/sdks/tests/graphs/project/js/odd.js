// Values that JSON does not have, and a graph whose output leaves them out.
import { Annotation, START, StateGraph } from "@langchain/langgraph";

const Held = Annotation.Root({ wanted: Annotation(), value: Annotation(), kind: Annotation() });

function make({ wanted }) {
  const values = { set: new Set([1, 2]), unstorable: () => {} };
  return wanted ? { value: values[wanted], wanted: null } : {};
}

const inspect = ({ value }) => ({ kind: { Set: "set", Object: "plain" }[value?.constructor.name] ?? "other" });

export const graph = new StateGraph(Held).addSequence({ make, inspect }).addEdge(START, "make").compile();
export const brief = new StateGraph({ stateSchema: Held, output: Annotation.Root({ kind: Annotation() }) })
  .addNode({ inspect })
  .addEdge(START, "inspect")
  .compile();
