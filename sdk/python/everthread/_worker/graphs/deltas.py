"""What the checkpointer needs for LangGraph's channels that do not put their whole value in each checkpoint."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from .decode import decode
from .line import Line

_PAGE = 50


async def history(line: Line, query: dict[str, Any], channels: Sequence[str]) -> dict[str, Any]:
    """Each `DeltaChannel`'s last snapshot before a checkpoint, and the writes since.

    LangGraph's own version asks for one ancestor at a time, and decodes all of each.
    """
    found: dict[str, Any] = {channel: {"writes": []} for channel in channels}
    unseeded = set(channels)
    async for row in _ancestors(line, query):
        for task, channel, value in reversed(row["writes"]):
            if channel in unseeded:
                found[channel]["writes"].append((task, channel, decode(value)))
        for channel in unseeded & row["values"].keys():
            found[channel]["seed"] = decode(row["values"][channel])
            unseeded.remove(channel)
        if not unseeded:
            break
    for entry in found.values():
        entry["writes"].reverse()
    return found


async def _ancestors(line: Line, query: dict[str, Any]) -> AsyncIterator[dict[str, Any]]:
    rows = await line.aask("list_checkpoints", query)
    if not rows:
        return
    parent = rows[0]["parent"]
    # A parent is older than its child, so it comes later in the list. Other branches lie in between.
    while parent and rows:
        rows = await line.aask("list_checkpoints", {**query, "id": None, "before": rows[-1]["id"], "limit": _PAGE})
        for row in rows:
            if row["id"] == parent:
                parent = row["parent"]
                yield row


class Transcripts:
    """Turns the appends of a `TranscriptChannel` into whole lists, since the server stores only what is new anyway.

    A channel that was loaded from a list stays a list, so every transcript has begun within the same call.
    """

    def __init__(self) -> None:
        self._lists: dict[str, list[object]] = {}

    def as_list(self, value: Any) -> object:
        # Older versions of LangGraph do not have the class.
        if type(value).__name__ != "_TranscriptWrite":
            return value
        earlier = self._lists.get(value.transcript_id) or self._lists.get(value.parent_transcript_id, [])
        whole = self._lists[value.transcript_id] = [*earlier[: value.base], *(entry.value for entry in value.entries)]
        return whole
