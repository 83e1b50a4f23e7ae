"""One request, from its arrival to its one answer."""

import inspect
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from .._context import Context, Signal, User
from .errors import thrown
from .results import plain


class Call:
    def __init__(self, request: dict[str, Any], answer: Callable[[str, object], None]) -> None:
        self.request = request
        self.answer = answer
        self._cancelled = threading.Event()
        self._cancel_task: Callable[[], object] | None = None

    def cancel(self) -> None:
        self._cancelled.set()
        if self._cancel_task:
            self._cancel_task()

    def run(self, invoke: Callable[[Any, Context], object]) -> None:
        """Runs users' code on this thread. If that yields something to await, the event loop takes over."""
        if self._cancelled.is_set():
            self.answer("result", None)
        else:
            self.settle(lambda: invoke(self.request["input"], self._context()))

    def settle(self, outcome: Callable[[], object]) -> None:
        """Answers with whatever `outcome` returns or raises."""
        try:
            value = outcome()
            if inspect.isawaitable(value):
                self._await(value)
            else:
                self.answer("result", plain(value))
        except BaseException as error:
            self.answer("threw", thrown(error))

    def _await(self, work: Awaitable[object]) -> None:
        from . import event_loop

        self._cancel_task = event_loop.run(work, self.settle)
        if self._cancelled.is_set():
            self._cancel_task()

    def _context(self) -> Context:
        identity = self.request["identity"]
        return Context(**{**identity, "user": User(identity["user"] or {})}, signal=Signal(self._cancelled))
