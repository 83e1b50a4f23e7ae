"""Finds out, after a crash, whether a graph had reached an `interrupt_before` or an `interrupt_after`.

LangGraph stores nothing when it stops at one, and takes a run without input as leave to pass it.
"""

from collections.abc import Iterable, Sequence

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.types import INTERRUPT
from langgraph.constants import START
from langgraph.pregel import Pregel
from langgraph.types import PregelTask, StateSnapshot

from .checkpointer import Checkpointer
from .parts import Graph


async def waiting(root: Graph, checkpointer: Checkpointer, config: RunnableConfig) -> StateSnapshot | None:
    """The root's state, if it or a subgraph in flight stands at a breakpoint that has not been passed."""

    async def waits(graph: Graph, state: StateSnapshot) -> bool:
        in_flight = {name: one for name, one in graph.get_subgraphs() if name in state.next and isinstance(one, Pregel)}
        for task in state.tasks:
            subgraph = in_flight.get(task.name)
            if subgraph and isinstance(task.state, StateSnapshot) and await waits(subgraph, task.state):
                return True
        return await is_at_one(graph, state) and not await _is_passed(checkpointer, state)

    async def is_at_one(graph: Graph, state: StateSnapshot) -> bool:
        if _names_any(graph.interrupt_before_nodes, state.tasks):
            return True
        follows_step = (state.metadata or {}).get("source") == "loop"
        if not (graph.interrupt_after_nodes and state.tasks and follows_step and state.parent_config):
            return False
        return _names_any(graph.interrupt_after_nodes, (await root.aget_state(state.parent_config)).tasks)

    state = await root.aget_state(config, subgraphs=True)
    return state if await waits(root, state) else None


def _names_any(nodes: str | Sequence[str], tasks: Iterable[PregelTask]) -> bool:
    return any(task.name != START if nodes == "*" else task.name in nodes for task in tasks)


async def _is_passed(checkpointer: Checkpointer, state: StateSnapshot) -> bool:
    """Whether the step after this checkpoint has left a trace, or the checkpoint itself records the leave."""
    saved = await checkpointer.aget_tuple(state.config)
    if not saved:
        return False
    seen = saved.checkpoint["versions_seen"].get(INTERRUPT, {})
    if all(seen.get(channel) == version for channel, version in saved.checkpoint["channel_versions"].items()):
        return True
    tasks = {task.id for task in state.tasks}
    if any(task in tasks for task, _, _ in saved.pending_writes or ()):
        return True
    # A subgraph that the step has started has written checkpoints since, which name this one among their parents.
    keys: dict[str, str] = state.config["configurable"]
    async for newest in checkpointer.alist({"configurable": {"thread_id": keys["thread_id"]}}, limit=1):
        return newest.metadata.get("parents", {}).get(keys["checkpoint_ns"]) == keys["checkpoint_id"]
    return False
