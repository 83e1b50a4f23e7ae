"""One request, from its arrival to its one answer."""

import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol

from .._context import Context, Signal, identity_fields
from .._link import ContextError
from .._workflow import WorkflowContext
from .activity import Activity
from .asks import Asks
from .errors import thrown
from .results import WithFiles, plain

GRAPH_KINDS = ("graph", "chain", "listed_graph")


class Entry(Protocol):
    """A file of users' code, loaded as one kind of thing."""

    is_async: bool
    """Whether its code is known to need the event loop."""

    def describe(self) -> object: ...

    def invoke(self, call: "Call", /) -> object:
        """Calls the user's function, which may return something to await."""

    def result(self, value: object, /) -> object:
        """The JSON data to answer with, given what that function came to."""


class Call:
    def __init__(
        self,
        request: dict[str, Any],
        answer: Callable[[str, object], None],
        ask: Callable[[int, object], None],
        idle: Callable[[int], None],
        tell: Callable[[object], None],
        flush: Callable[[], None],
    ) -> None:
        self.request = request
        self._answer = answer
        self._tell = tell
        self.flush = flush
        self._is_answered = False
        self._is_workflow = request["entry"]["kind"] == "workflow"
        self._fails_to_client = self._is_workflow or request["entry"]["kind"] in GRAPH_KINDS
        self._activity = Activity(idle) if self._is_workflow else None
        self.asks = Asks(ask, self._activity)
        self._refusal: Callable[[str], BaseException] = _stopped if self._is_workflow else ContextError
        self._cancelled = threading.Event()
        self._cancel_task: Callable[[], object] | None = None

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def context(self) -> Context:
        kind = WorkflowContext if self._is_workflow else Context
        return kind(**identity_fields(self.request["identity"]), signal=Signal(self._cancelled), _link=self.asks)

    def tell(self, body: object) -> None:
        """Queues a tell for `flush`. A cancelled call may still say what it has spent, until it has answered."""
        if not self._is_answered:
            self._tell(body)

    def answer(self, kind: str, body: object) -> None:
        self._is_answered = True
        self.asks.close(partial(self._refusal, "this ctx belongs to a call that has finished"))
        self._answer(kind, body)

    def cancel(self) -> None:
        self._cancelled.set()
        if self._cancel_task:
            self._cancel_task()
        self.asks.close(partial(self._refusal, "this ctx belongs to a call that was cancelled"))

    def run(self, entry: Entry) -> None:
        """Runs users' code on this thread. If that yields something to await, the event loop takes over."""
        if self._cancelled.is_set():
            self.answer("result", None)
            return
        with self._activity.on_this_thread() if self._activity else contextlib.nullcontext():
            self.settle(partial(entry.invoke, self), entry.result)

    def settle(self, outcome: Callable[[], object], result: Callable[[object], object] = plain) -> None:
        """Answers with whatever `outcome` returns or raises."""
        try:
            value = outcome()
            if inspect.isawaitable(value):
                self._await(value, result)
            elif isinstance(converted := result(value), WithFiles):
                self.answer("attached", converted._asdict())
            else:
                self.answer("result", converted)
        except BaseException as error:
            self.answer("threw", thrown(error, for_client=self._fails_to_client))

    def _await(self, work: Awaitable[object], result: Callable[[object], object]) -> None:
        from . import event_loop

        self._cancel_task = event_loop.run(work, partial(self.settle, result=result))
        if self._cancelled.is_set():
            self._cancel_task()


def _stopped(message: str) -> BaseException:
    """A workflow parks by being cancelled, and its `except Exception` must not take that for a failure."""
    from asyncio import CancelledError

    return CancelledError(message)
