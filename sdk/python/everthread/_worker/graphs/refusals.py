"""Keeps a thread usable after its graph has refused some data.

LangGraph stores writes before a reducer sees them, and a state before its class validates it. Left at that, one bad
input or one bad result of a node would fail every later run on the thread, and every read of it.
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.types import StateSnapshot

from ..._link import ContextError
from .checkpointer import Checkpointer
from .line import Line
from .parts import Graph

_NULL_TASK = "00000000-0000-0000-0000-000000000000"


def unvalidated(graph: Graph) -> Graph:
    """For reading and updating. To list the next tasks LangGraph makes their inputs, which nothing then uses."""
    lenient = copy.copy(graph)
    lenient.nodes = dict(graph.nodes)
    for name, node in graph.nodes.items():
        if node.mapper:
            lenient.nodes[name] = copy.copy(node)
            lenient.nodes[name].mapper = partial(_mapped_or_bare, node.mapper)
    return lenient


async def state(graph: Graph, config: RunnableConfig, *, subgraphs: bool) -> StateSnapshot:
    """With the writes of the step in flight, unless a reducer refuses them."""
    try:
        return await graph.aget_state(config, subgraphs=subgraphs)
    except ContextError:
        raise
    except Exception:
        return await graph.aget_state(_without_writes(config), subgraphs=subgraphs)


async def valid_ancestor(graph: Graph, checkpointer: Checkpointer, config: RunnableConfig) -> RunnableConfig | None:
    """Where new input can start if the state at `config` is invalid. None if that one is valid."""
    place = config
    while not await _is_valid(graph, place):
        saved = await checkpointer.aget_tuple(place)
        if not (saved and saved.parent_config):
            return None
        place = {**config, "configurable": config["configurable"] | saved.parent_config["configurable"]}
    return None if place is config else place


async def try_update(graph: Graph, line: Line, config: RunnableConfig, update: Any) -> None:
    """Raises if a reducer refuses the update of a `Command`, and stores nothing."""

    class WithUpdate(Checkpointer):
        async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
            saved = await super().aget_tuple(config)
            # A reducer may change what it is given.
            writes = [(_NULL_TASK, channel, copy.deepcopy(value)) for channel, value in pairs]
            return saved and saved._replace(pending_writes=[*(saved.pending_writes or ()), *writes])

    pairs = update.items() if isinstance(update, dict) else update
    trial = unvalidated(graph)
    trial.checkpointer = WithUpdate(line, config["configurable"]["thread_id"])
    await trial.aget_state(_without_writes(config))


async def _is_valid(graph: Graph, config: RunnableConfig) -> bool:
    try:
        await graph.aget_state(_without_writes(config))
    except ContextError:
        raise
    except Exception:
        return False
    return True


def _without_writes(config: RunnableConfig) -> RunnableConfig:
    """LangGraph applies the tasks' writes to a state only if its config lacks this key."""
    return {**config, "configurable": {"checkpoint_id": None, **config["configurable"]}}


def _mapped_or_bare(mapper: Callable[[Any], Any], values: Any) -> Any:
    try:
        return mapper(values)
    except Exception:
        return values
