// Does to the store what its input says.
import { Annotation, START, StateGraph } from "@langchain/langgraph";

const Request = Annotation.Root({
  do: Annotation(),
  namespace: Annotation(),
  key: Annotation(),
  value: Annotation(),
  found: Annotation(),
});

async function use({ do: action, namespace, key, value }, { store }) {
  const actions = {
    put: () => store.put(namespace, key, value),
    delete: () => store.delete(namespace, key),
    get: async () => (await store.get(namespace, key))?.value,
    search: async () => (await store.search(namespace, { filter: value })).map((item) => item.key).toSorted(),
    list: async () => (await store.listNamespaces({ prefix: namespace })).toSorted(),
  };
  return { found: (await actions[action]()) ?? null };
}

export const graph = new StateGraph(Request).addNode({ use }).addEdge(START, "use").compile();
