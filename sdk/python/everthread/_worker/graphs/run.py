"""Runs a graph until it ends or is interrupted."""

from collections.abc import Mapping
from contextlib import aclosing
from functools import partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.types import INTERRUPT
from langgraph.constants import START
from langgraph.pregel._messages import StreamMessagesHandler
from langgraph.types import Command, Send

from . import breakpoints, refusals
from .checkpointer import Checkpointer
from .config import at_latest, context_of
from .line import Line
from .meter import start_meter
from .parts import Graph, Parts

_ALWAYS = ("values", "updates", "custom")
_ON_REQUEST = ("messages", "tasks", "checkpoints", "debug", "tools")


async def run(
    graph: Graph, checkpointer: Checkpointer, task: Mapping[str, Any], config: RunnableConfig, line: Line
) -> object:
    parts = Parts(graph, task, line)
    checkpointer.has_start_node = START in graph.nodes
    graph.interrupt_before_nodes = task.get("interrupt_before") or graph.interrupt_before_nodes
    graph.interrupt_after_nodes = task.get("interrupt_after") or graph.interrupt_after_nodes
    if task.get("recovers") and (waiting := await breakpoints.waiting(graph, checkpointer, at_latest(config))):
        parts.tell(((), "values", waiting.values))
        parts.tell(((), "updates", {INTERRUPT: ()}))
        return {"interrupts": [], "next": list(waiting.next)}

    command = _command(task.get("command"))
    if command and command.update:
        # A command goes to the root, whichever subgraph the run starts from.
        root = at_latest(config) if config["configurable"].get("checkpoint_ns") else config
        await refusals.try_update(graph, line, root, command.update)
    stream = partial(_stream, graph, command or task.get("input"), task, parts, start_meter(line, task))
    try:
        is_at_breakpoint = await stream(config)
    except Exception:
        could_not_begin = not (command or task.get("input") is None or checkpointer.has_saved)
        if not (could_not_begin and (earlier := await refusals.valid_ancestor(graph, checkpointer, config))):
            raise
        is_at_breakpoint = await stream(earlier)
    finally:
        line.release()
    names = (await graph.aget_state(at_latest(config))).next if is_at_breakpoint else ()
    return {"interrupts": list(checkpointer.interrupts.values()), "next": list(names)}


async def _stream(
    graph: Graph, input: Any, task: Mapping[str, Any], parts: Parts, meter: BaseCallbackHandler, config: RunnableConfig
) -> bool:
    """True if the graph has stopped at an `interrupt_before` or an `interrupt_after`."""
    modes: list[Any] = [*_ALWAYS, *(mode for mode in _ON_REQUEST if mode in (task.get("modes") or ()))]
    callbacks = [meter]
    if "messages" not in modes:
        # Only a chat is listening. Its tokens go around LangGraph's queue, which wakes several tasks for each.
        callbacks.append(StreamMessagesHandler(parts.tell, True))
    stream: Any = graph.astream(
        input,
        {**config, "callbacks": callbacks},
        context=context_of(task, graph.context_schema),
        stream_mode=modes,
        durability="sync",
        subgraphs=True,
    )
    is_at_breakpoint = False
    async with aclosing(stream):
        async for part in stream:
            parts.tell(part)
            ns, mode, data = part
            if mode == "updates" and not ns and data.get(INTERRUPT) == ():
                is_at_breakpoint = True
    return is_at_breakpoint


def _command(wire: Mapping[str, Any] | None) -> Command[Any] | None:
    """None if it says nothing."""
    resume, update, goto = map((wire or {}).get, ("resume", "update", "goto"))
    if resume is None and not update and not goto:
        return None
    targets = goto if isinstance(goto, list) else [goto] if goto else []
    return Command(
        resume=resume,
        update=[tuple(pair) for pair in update] if isinstance(update, list) else update,
        goto=[Send(target["node"], target.get("input")) if isinstance(target, dict) else target for target in targets],
    )
