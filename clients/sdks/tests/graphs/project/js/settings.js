// What a graph is told of its run, and a function that makes a graph from that.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { z } from "zod";

const Context = z.object({ tone: z.string().optional() });
const Seen = Annotation.Root({ seen: Annotation() });

function look(_state, { configurable, context, tags }) {
  const { thread_id, user_id, run_id, graph_id, flavour = null, langgraph_auth_user: user } = configurable;
  const seen = { thread_id, user_id, run_id, graph_id, flavour, identities: [user.identity, user["identity"]] };
  return { seen: { ...seen, tone: context?.tone ?? null, greeting: process.env.GREETING, tags } };
}

export const graph = new StateGraph(Seen, Context).addNode({ look }).addEdge(START, "look").compile();

export async function make({ configurable }) {
  const report = () => ({ seen: { user: configurable.langgraph_auth_user.identity, flavour: configurable.flavour } });
  return new StateGraph(Seen).addNode({ report }).addEdge(START, "report").compile();
}
