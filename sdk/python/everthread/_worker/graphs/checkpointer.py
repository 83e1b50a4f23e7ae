"""LangGraph's checkpointer, with its checkpoints in the server's store."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.types import INTERRUPT
from langgraph.constants import START
from langgraph.types import Interrupt

from . import deltas
from .decode import decode
from .encode import stored
from .line import Line

_Args = dict[str, Any]
_Writes = Sequence[tuple[str, Any]]
_INPUT_TASK = f"~__pregel_pull, {START}"


class Checkpointer(BaseCheckpointSaver[int]):
    """Lasts for one call."""

    def __init__(self, line: Line, thread_id: str) -> None:
        super().__init__()
        self._line = line
        self._thread_id = thread_id
        self._transcripts = deltas.Transcripts()
        self.has_saved = False
        self.has_start_node = False
        """Whether the root graph makes another checkpoint between its input and its first node."""
        self.interrupts: dict[str, Interrupt] = {}
        """All that the root graph has raised in this call. Its stream leaves out some of the functional API's."""

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return next(map(self._tuple, self._line.ask("list_checkpoints", self._one(config))), None)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return next(map(self._tuple, await self._line.aask("list_checkpoints", self._one(config))), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        return map(self._tuple, self._line.ask("list_checkpoints", self._many(config, filter, before, limit)))

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for row in await self._line.aask("list_checkpoints", self._many(config, filter, before, limit)):
            yield self._tuple(row)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        args = self._checkpoint(config, checkpoint, metadata, new_versions)
        self._line.ask("put_checkpoint", args)
        return self._config(args, args["id"])

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        args = self._checkpoint(config, checkpoint, metadata, new_versions)
        await self._put("put_checkpoint", args, is_input=metadata.get("source") == "input")
        return self._config(args, args["id"])

    def put_writes(self, config: RunnableConfig, writes: _Writes, task_id: str, task_path: str = "") -> None:
        self._line.ask("put_writes", self._writes(config, writes, task_id, task_path))

    async def aput_writes(self, config: RunnableConfig, writes: _Writes, task_id: str, task_path: str = "") -> None:
        args = self._writes(config, writes, task_id, task_path)
        await self._put("put_writes", args, is_input=task_path == _INPUT_TASK)

    def delete_thread(self, thread_id: str) -> None:
        self._line.ask("delete_checkpoints", {"thread": self._thread(thread_id)})

    async def adelete_thread(self, thread_id: str) -> None:
        await self._line.aask("delete_checkpoints", {"thread": self._thread(thread_id)})

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> dict[str, Any]:
        return await deltas.history(self._line, self._one(config), channels)

    async def _put(self, method: str, args: _Args, *, is_input: bool) -> None:
        """The server has the run's input, so what holds only that can share the commit of the next checkpoint."""
        if is_input and self.has_start_node and not args["ns"]:
            self._line.tell_with_next(method, args)
        else:
            await self._line.aask(method, args)

    def _thread(self, thread_id: object) -> str:
        """The call's own thread has no name in the store, so that a fork of it reads the same checkpoints."""
        return "" if str(thread_id) == self._thread_id else str(thread_id)

    def _place(self, config: RunnableConfig) -> _Args:
        keys = config["configurable"]
        return {"thread": self._thread(keys["thread_id"]), "ns": keys.get("checkpoint_ns") or ""}

    def _config(self, place: _Args, checkpoint_id: str) -> RunnableConfig:
        thread_id = place["thread"] or self._thread_id
        return {"configurable": {"thread_id": thread_id, "checkpoint_ns": place["ns"], "checkpoint_id": checkpoint_id}}

    def _one(self, config: RunnableConfig) -> _Args:
        return {**self._place(config), "id": _id(config), "limit": 1}

    def _many(
        self, config: RunnableConfig | None, filter: _Args | None, before: RunnableConfig | None, limit: int | None
    ) -> _Args:
        keys = (config or {}).get("configurable", {})
        return {
            "thread": self._thread(keys["thread_id"]) if "thread_id" in keys else None,
            "ns": keys.get("checkpoint_ns"),
            "id": _id(config),
            "before": _id(before),
            "filter": stored(filter or None, "filter"),
            "limit": limit,
        }

    def _tuple(self, row: _Args) -> CheckpointTuple:
        values = {channel: decode(value) for channel, value in row["values"].items()}
        checkpoint = decode(row["checkpoint"]) | {"id": row["id"], "channel_values": values}
        parent = self._config(row, row["parent"]) if row["parent"] else None
        writes = [(task, channel, decode(value)) for task, channel, value in row["writes"]]
        return CheckpointTuple(self._config(row, row["id"]), checkpoint, decode(row["metadata"]), parent, writes)

    def _checkpoint(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> _Args:
        self.has_saved = True
        # The parent of an update or a fork need not be the checkpoint that it was made from.
        is_whole = metadata.get("source") in ("update", "fork")
        values = {
            channel: stored(self._transcripts.as_list(value), channel)
            for channel, value in checkpoint["channel_values"].items()
            if is_whole or channel in new_versions
        }
        rest = {key: value for key, value in checkpoint.items() if key not in ("id", "channel_values")}
        labels = dict(get_checkpoint_metadata(config, metadata))
        labels.pop("langgraph_auth_user_id", None)  # It only repeats `user_id`.
        return {
            **self._place(config),
            "id": checkpoint["id"],
            "parent": _id(config),
            "checkpoint": stored(rest, "checkpoint"),
            "metadata": stored(labels, "metadata"),
            "values": values,
        }

    def _writes(self, config: RunnableConfig, writes: _Writes, task_id: str, task_path: str) -> _Args:
        place = self._place(config)
        rows = [
            [WRITES_IDX_MAP.get(channel, index), channel, stored(value, channel)]
            for index, (channel, value) in enumerate(writes)
        ]
        if not any(place.values()):
            raised = (one for channel, value in writes if channel == INTERRUPT for one in value)
            self.interrupts.update((interrupt.id, interrupt) for interrupt in raised)
        return {**place, "checkpoint": _id(config), "task": task_id, "path": task_path, "writes": rows}


def _id(config: RunnableConfig | None) -> str | None:
    return (config or {}).get("configurable", {}).get("checkpoint_id") or None
