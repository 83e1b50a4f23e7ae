"""Tells the server the items of a run's stream."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.pregel import Pregel

from . import states
from .encode import shown
from .line import Line

Graph = Pregel[Any, Any, Any, Any]
_Namespace = tuple[str, ...]
# How the ids begin that LangChain makes up when a provider has given none.
_MADE_UP = ("lc_", "run-")
_BESIDE_TEXT = ("tool_call_chunks", "additional_kwargs", "usage_metadata", "chunk_position")


@dataclass(slots=True)
class _Source:
    """A call of a model, or a node that returned messages."""

    metadata: dict[str, Any]
    is_heard: bool
    """Whether people in a chat should see its chunks."""
    reply: str | None = None


def tell_part(line: Line, ns: _Namespace, mode: str, data: Any) -> None:
    line.tell("part", {"ns": ns, "mode": mode, "data": shown(states.debug_event(data) if mode == "debug" else data)})


class Parts:
    def __init__(self, graph: Graph, task: Mapping[str, Any], line: Line) -> None:
        self._graph = graph
        self._line = line
        self._hidden = _hidden_keys(graph)
        self._wants_subgraphs = bool(task.get("subgraphs"))
        self._wants_messages = "messages" in (task.get("modes") or ())
        # By the identity of the metadata, which LangGraph passes again with each chunk.
        self._sources: dict[int, _Source] = {}
        self._last_told: _Source | None = None

    def tell(self, part: tuple[_Namespace, str, Any]) -> None:
        ns, mode, data = part
        if mode == "messages":
            self._message(ns, *data)
        elif mode == "values" and ns and _shares_messages(self._graph, ns):
            # A chat gets the subgraph's messages as they are made, and not only when the subgraph ends.
            self._line.tell("part", {"ns": ns, "mode": mode, "data": shown(data), "shared": True})
        elif mode == "values" and not ns and self._hidden:
            # The thread keeps the whole state, so here it is the server that leaves these keys out.
            self._line.tell("part", {"ns": ns, "mode": mode, "data": shown(data), "hidden": self._hidden})
        elif mode == "updates" and not ns and self._hidden:
            tell_part(self._line, ns, mode, {node: _without(self._hidden, update) for node, update in data.items()})
        elif self._wants_subgraphs or not ns:
            tell_part(self._line, ns, mode, data)

    def _message(self, ns: _Namespace, message: BaseMessage, metadata: dict[str, Any]) -> None:
        source = self._sources.get(id(metadata))
        if not source:
            is_heard = "ls_model_type" in metadata and _shares_messages(self._graph, ns)
            source = self._sources[id(metadata)] = _Source(metadata, is_heard)
        is_reply = source.is_heard and message.type == "AIMessageChunk"
        if is_reply and not source.reply and _settles_id(message):
            source.reply = message.id
        reply = source.reply if is_reply else None
        if not reply and not (self._wants_messages and (self._wants_subgraphs or not ns)):
            return
        likeness = (id(source), reply, message.id, message.response_metadata) if _has_only_text(message) else None
        if likeness and self._line.extend_chunk(likeness, str(message.content)):
            return
        part = {"ns": ns, "mode": "messages", "data": shown(message)}
        if reply:
            part["reply"] = reply
        if self._wants_messages and source is not self._last_told:
            self._last_told = source
            part["metadata"] = shown(metadata)
        if likeness:
            self._line.tell_chunk(likeness, part)
        else:
            self._line.tell("part", part)


def _has_only_text(message: BaseMessage) -> bool:
    fields = vars(message)
    is_text = message.type == "AIMessageChunk" and type(message.content) is str and message.content != ""
    return is_text and not any(map(fields.get, _BESIDE_TEXT))


def _hidden_keys(graph: Graph) -> list[str]:
    """The keys of the state that are not in the graph's output, which a run's clients do not get."""
    output = [graph.output_channels] if isinstance(graph.output_channels, str) else graph.output_channels
    return [key for key in graph.stream_channels_list if key not in output]


def _without(keys: list[str], update: object) -> object:
    """A node's update is a list if it wrote a key twice, and None if it wrote nothing."""
    if isinstance(update, list):
        kept = [rest for one in update if (rest := _without(keys, one))]
        return kept if len(kept) > 1 else next(iter(kept), None)
    if isinstance(update, dict):
        return {key: value for key, value in update.items() if key not in keys} or None
    return update


def _settles_id(chunk: BaseMessage) -> bool:
    """The finished message takes the provider's id, which some send only after an empty first chunk."""
    says_something = chunk.content or chunk.additional_kwargs or getattr(chunk, "tool_call_chunks", None)
    return bool(says_something) or not str(chunk.id).startswith(_MADE_UP)


def _shares_messages(graph: Graph, ns: _Namespace) -> bool:
    """Whether `ns` is the root, or leads through subgraphs that are nodes themselves and hand `messages` up."""
    for segment in ns:
        node = graph.nodes.get(segment.partition(":")[0])
        if not (node and isinstance(node.bound, Pregel) and "messages" in graph.channels):
            return False
        graph = node.bound
        if "messages" not in graph.output_channels:
            return False
    return True
