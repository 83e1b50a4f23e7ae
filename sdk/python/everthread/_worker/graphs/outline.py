"""What clients are told of a graph's shape: its nodes and edges, and its schemas."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableBinding, RunnableWithFallbacks
from langchain_core.runnables.graph import Graph
from langchain_core.utils.pydantic import create_model_v2
from langgraph.pregel import Pregel


def drawing(graph: Graph) -> object:
    drawn = graph.to_json()
    for node in drawn["nodes"]:
        if isinstance(node.get("data"), dict):
            # The import path of the node's class, which LangGraph's server leaves out too.
            node["data"].pop("id", None)
    return drawn


def schemas(runnable: Runnable[Any, Any]) -> dict[str, object]:
    return {
        "input_schema": _or_null(runnable.get_input_jsonschema),
        "output_schema": _or_null(runnable.get_output_jsonschema),
        "state_schema": None,
        "config_schema": None,
        "context_schema": None,
    }


def graph_schemas(graph: Any) -> dict[str, object]:
    """A subgraph may be a remote one, which has neither channels nor a context."""
    context = _or_null(lambda: graph.get_context_jsonschema())
    state = _or_null(lambda: _state_schema(graph))
    return {**schemas(graph), "state_schema": state, "config_schema": context, "context_schema": context}


def _state_schema(graph: Any) -> object:
    fields = {name: (graph.channels[name].UpdateType, None) for name in graph.stream_channels_list}
    return create_model_v2(graph.get_name("State"), field_definitions=fields).model_json_schema()


def _or_null(schema: Callable[[], object]) -> object:
    """A graph runs well with types that have no JSON Schema, and Pydantic has many errors for those."""
    try:
        return schema()
    except Exception:
        return None


def tool_names(part: object) -> set[str]:
    """The tools of the `ToolNode`s in a graph. It goes by attributes, since importing that class takes time."""
    if isinstance(part, Pregel):
        inner = [one for node in part.nodes.values() for one in (node.bound, *node.subgraphs)]
        return set().union(*map(tool_names, {id(one): one for one in inner}.values()))
    if isinstance(part, RunnableBinding):
        return tool_names(part.bound)
    if isinstance(part, RunnableWithFallbacks):
        return tool_names(part.runnable)
    tools = getattr(part, "tools_by_name", None)
    return set(map(str, tools)) if isinstance(tools, dict) else set()
