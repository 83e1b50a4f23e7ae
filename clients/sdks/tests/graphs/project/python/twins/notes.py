"""Does to the store what its input says."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph


class Request(TypedDict, total=False):
    do: str
    namespace: list[str]
    key: str
    value: dict[str, Any]
    found: Any


def use(state, runtime):
    store, namespace = runtime.store, tuple(state["namespace"])
    match state["do"]:
        case "put":
            return {"found": store.put(namespace, state["key"], state["value"])}
        case "delete":
            return {"found": store.delete(namespace, state["key"])}
        case "get":
            item = store.get(namespace, state["key"])
            return {"found": item and item.value}
        case "search":
            return {"found": sorted(item.key for item in store.search(namespace, filter=state.get("value")))}
        case "list":
            return {"found": sorted(map(list, store.list_namespaces(prefix=namespace)))}


graph = StateGraph(Request).add_node(use).add_edge(START, "use").compile()
