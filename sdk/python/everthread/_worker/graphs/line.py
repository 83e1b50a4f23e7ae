"""One call's line to the server, for the event loop and for the threads of synchronous nodes."""

import asyncio
import threading
from concurrent.futures import Future
from typing import Any

from ..call import Call

# The loop turns once for each token, and a write for each would cost more than all the rest that we do with it.
_SECONDS_BETWEEN_FLUSHES = 0.01


class Line:
    """Made on the event loop. All that it is given is JSON data already."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._has_timer = False
        self._next_flush = 0.0
        # The latest chunk's part while it waits to be written, and what it is like. Only the loop's thread has one.
        self._waiting: tuple[object, dict[str, Any]] | None = None

    @property
    def is_cancelled(self) -> bool:
        return self._call.is_cancelled

    def ask(self, method: str, args: dict[str, Any]) -> Any:
        return self._send(method, args).result()

    async def aask(self, method: str, args: dict[str, Any]) -> Any:
        return await asyncio.wrap_future(self._send(method, args))

    def tell(self, method: str, args: dict[str, Any], *, at_once: bool = False) -> None:
        """Tells that follow each other closely are written together. The first of them is not held back."""
        self.tell_with_next(method, args)
        if at_once or threading.get_ident() != self._loop_thread:
            self._call.flush()
            self._next_flush = 0.0
        else:
            self._flush_soon()

    def tell_with_next(self, method: str, args: dict[str, Any]) -> None:
        """Waits for whatever is sent next, and so shares that one's commit."""
        self.release()
        self._call.tell({"method": method, "args": args})

    def tell_chunk(self, likeness: object, part: dict[str, Any]) -> None:
        """Tells the part of a chunk that has only text, which `extend_chunk` can add to until it is written."""
        if threading.get_ident() != self._loop_thread:
            self.tell("part", part)
            return
        self.release()
        self._waiting = likeness, part
        self._flush_soon()

    def extend_chunk(self, likeness: object, text: str) -> bool:
        """False unless a chunk of this likeness is waiting."""
        if threading.get_ident() != self._loop_thread or not self._waiting or self._waiting[0] != likeness:
            return False
        self._waiting[1]["data"]["v"]["content"] += text
        self._flush_soon()
        return True

    def release(self) -> None:
        """Puts the chunk that waits ahead of whatever is sent next."""
        if threading.get_ident() == self._loop_thread and self._waiting:
            self._call.tell({"method": "part", "args": self._waiting[1]})
            self._waiting = None

    def _flush_soon(self) -> None:
        if self._loop.time() >= self._next_flush:
            self._flush()
        elif not self._has_timer:
            self._has_timer = True
            self._loop.call_at(self._next_flush, self._on_timer)

    def _send(self, method: str, args: dict[str, Any]) -> Future[Any]:
        self.release()
        self._next_flush = 0.0
        return self._call.asks.send({"method": method, "args": args})

    def _on_timer(self) -> None:
        self._has_timer = False
        self._flush()

    def _flush(self) -> None:
        self._next_flush = self._loop.time() + _SECONDS_BETWEEN_FLUSHES
        self.release()
        self._call.flush()


def open_line(call: Call) -> Line:
    """In a case, this is also where the call's models and tools are handed to the server."""
    line = Line(call)
    if call.request["input"].get("rehearses"):
        from . import rehearsal

        rehearsal.begin(line)
    return line
