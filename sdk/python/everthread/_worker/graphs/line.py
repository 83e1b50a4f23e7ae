"""One call's line to the server, for the event loop and for the threads of synchronous nodes."""

import asyncio
import threading
from typing import Any

from ..call import Call


class Line:
    """Made on the event loop. All that it is given is JSON data already."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._is_flush_due = False

    @property
    def is_cancelled(self) -> bool:
        return self._call.is_cancelled

    def ask(self, method: str, args: dict[str, Any]) -> Any:
        return self._call.asks.send({"method": method, "args": args}).result()

    async def aask(self, method: str, args: dict[str, Any]) -> Any:
        return await asyncio.wrap_future(self._call.asks.send({"method": method, "args": args}))

    def tell(self, method: str, args: dict[str, Any], *, at_once: bool = False) -> None:
        """The tells of one turn of the event loop are written together."""
        self._call.tell({"method": method, "args": args})
        if at_once or threading.get_ident() != self._loop_thread:
            self._call.flush()
        elif not self._is_flush_due:
            self._is_flush_due = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._is_flush_due = False
        self._call.flush()
