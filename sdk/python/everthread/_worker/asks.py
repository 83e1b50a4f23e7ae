"""The asks of one call: numbers and sends them, and hands out their replies."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextvars import ContextVar
from typing import Any

from .._link import ContextError, Link
from .activity import Activity
from .errors import MistakeError
from .results import plain

_step: ContextVar[tuple[Link | None, str]] = ContextVar("step", default=(None, ""))


@contextlib.contextmanager
def scoped(link: Link, scope: str) -> Iterator[None]:
    """Marks what is asked through `link` in here as belonging to a workflow's step."""
    token = _step.set((link, scope))
    try:
        yield
    finally:
        _step.reset(token)


class Asks:
    def __init__(self, send: Callable[[int, object], None], activity: Activity | None) -> None:
        """Only a workflow has an `activity`."""
        self._send = send
        self._activity = activity
        # Held while sending, so that no ask follows its call's answer. Replies do not wait for it.
        self._sending = threading.RLock()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Any]] = {}
        self._refusal: Callable[[], BaseException] | None = None

    @property
    def closed(self) -> bool:
        return self._refusal is not None

    def ask(self, method: str, args: dict[str, Any], thread: str | None) -> Future[Any]:
        try:
            body = {"method": method, "args": plain(args, method)}
        except MistakeError as mistake:
            refused: Future[Any] = Future()
            refused.set_exception(ContextError(str(mistake)))
            return refused
        if thread is not None:
            body["thread"] = thread
        link, scope = _step.get()
        if link is self:
            body["scope"] = scope
        return self.send(body)

    def send(self, body: object) -> Future[Any]:
        """Asks with a body that is plain JSON data already."""
        future: Future[Any] = Future()
        with self._exchange(), self._sending:
            if self._refusal:
                future.set_exception(self._refusal())
            else:
                number = next(self._numbers)
                self._waiting[number] = future
                self._send(number, body)
        return future

    def result(self, future: Future[Any]) -> Any:
        if self._activity:
            self._activity.wait(future)
        return future.result()

    def reply(self, body: dict[str, Any]) -> None:
        # Whoever waited may have given up, which cancels the future.
        with self._exchange(replies=1), contextlib.suppress(InvalidStateError):
            if future := self._waiting.pop(body["n"], None):
                if "error" in body:
                    future.set_exception(ContextError(body["error"]))
                else:
                    future.set_result(body["value"])

    def close(self, refusal: Callable[[], BaseException]) -> None:
        """Fails the asks that wait, and all later ones."""
        with self._sending:
            self._refusal = refusal = self._refusal or refusal
            waiting, self._waiting = self._waiting, {}
        for future in list(waiting.values()):
            with contextlib.suppress(InvalidStateError):
                future.set_exception(refusal())

    def _exchange(self, *, replies: int = 0) -> contextlib.AbstractContextManager[None]:
        return self._activity.exchange(replies=replies) if self._activity else contextlib.nullcontext()
