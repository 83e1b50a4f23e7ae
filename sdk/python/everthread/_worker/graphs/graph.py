"""A LangGraph graph, and the server's actions on it."""

import copy
import inspect
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from ..call import Call
from . import outline, refusals, states
from .checkpointer import Checkpointer
from .config import at_latest, config_of
from .encode import shown
from .line import Line, open_line
from .parts import Graph, tell_part
from .run import run
from .store import Store

_OLD_PYTHON = {
    "message": "on Python 3.10, LangGraph supports neither `interrupt()` nor token streaming in a served graph",
    "help": "make the app's .venv with Python 3.11 or newer, which LangGraph's own server needs too",
}
PYTHON_WARNINGS = [_OLD_PYTHON] if sys.version_info < (3, 11) else []


class FixedGraph:
    """A graph that was made when its file was imported."""

    is_async = True

    def __init__(self, graph: Any, export: str, module: ModuleType) -> None:
        self._graph = compiled(graph)
        self._has_messages = _takes_messages(self._graph, module)
        self._warnings = warnings(self._graph, export)

    def describe(self) -> object:
        tools = sorted(outline.tool_names(self._graph))
        return {"has_messages": self._has_messages, "tools": tools, "warnings": self._warnings + PYTHON_WARNINGS}

    async def invoke(self, call: Call) -> object:
        task = call.request["input"]
        return await perform(self._graph, task, config_of(task), open_line(call))

    def result(self, value: object) -> object:
        return shown(value)


def compiled(graph: Any) -> Graph:
    return graph if isinstance(graph, Pregel) else graph.compile()


def warnings(graph: Graph, export: str) -> list[dict[str, str]]:
    own = {"checkpointer": graph.checkpointer, "store": graph.store}
    return [
        {
            "message": f"`{export}` has a {part} of its own ({type(value).__name__}), and gets Everthread's instead",
            "help": f"leave out `{part}=`; what is kept in that {part} is not read",
        }
        for part, value in own.items()
        if not isinstance(value, bool | None)
    ]


async def perform(shared: Graph, task: Mapping[str, Any], config: RunnableConfig, line: Line) -> object:
    graph = copy.copy(shared)
    graph.checkpointer = checkpointer = Checkpointer(line, config["configurable"].get("thread_id", ""))
    graph.store = Store(line)
    match task["action"]:
        case "run":
            return await run(graph, checkpointer, task, config, line)
        case "state":
            subgraphs = bool(task.get("subgraphs"))
            return states.state(await refusals.state(refusals.unvalidated(graph), config, subgraphs=subgraphs))
        case "history":
            return await _history(refusals.unvalidated(graph), task, config)
        case "update":
            return await _update(refusals.unvalidated(graph), task, config, line)
        case "draw":
            return outline.drawing(await graph.aget_graph(config, xray=task.get("xray") or False))
        case "schemas":
            return outline.graph_schemas(graph)
        case "subgraphs":
            found = graph.get_subgraphs(namespace=task.get("namespace"), recurse=bool(task.get("recurse")))
            return {namespace: outline.graph_schemas(subgraph) for namespace, subgraph in found}
    raise ValueError(f"unknown action {task['action']}")


async def _history(graph: Graph, task: Mapping[str, Any], config: RunnableConfig) -> object:
    before = RunnableConfig(configurable={"checkpoint_id": task["before"]}) if task.get("before") else None
    history = graph.aget_state_history(config, filter=task.get("metadata"), before=before, limit=task.get("limit"))
    return [states.state(snapshot) async for snapshot in history]


async def _update(graph: Graph, task: Mapping[str, Any], config: RunnableConfig, line: Line) -> object:
    updated = await graph.aupdate_state(config, task.get("values"), task.get("as_node"))
    root = await graph.aget_state(at_latest(config))
    tell_part(line, (), "values", root.values)
    return {"checkpoint": states.checkpoint(updated), "next": list(root.next)}


def _takes_messages(graph: Graph, module: ModuleType) -> bool:
    if isinstance(builder := getattr(graph, "builder", None), StateGraph):
        return "messages" in builder.schemas[builder.input_schema]
    if not isinstance(graph.input_channels, str):
        return "messages" in graph.input_channels
    # The functional API has only the annotation of the entrypoint's parameter.
    annotation = getattr(graph.channels[graph.input_channels], "UpdateType", None)
    if isinstance(annotation, str):
        annotation = vars(module).get(annotation)
    return any("messages" in inspect.get_annotations(base) for base in getattr(annotation, "__mro__", ()))
