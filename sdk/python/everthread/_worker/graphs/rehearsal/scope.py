"""Which rehearsal the running code belongs to."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Thread
from typing import Any, TypeVar

from ..line import Line

_T = TypeVar("_T")

current: ContextVar[Line | None] = ContextVar("rehearsal", default=None)
is_in_model = ContextVar("is_in_model", default=False)
"""True inside a real call that the server has allowed. A model may call itself, or one that it wraps."""


@contextmanager
def holding(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def follow_into_threads() -> None:
    """A thread that a node starts has an empty context, and its models would call their providers."""
    start, submit = Thread.start, ThreadPoolExecutor.submit

    def start_in_scope(thread: Thread) -> None:
        vars(thread)["run"] = _in_this_scope(thread.run)
        start(thread)

    def submit_in_scope(pool: ThreadPoolExecutor, work: Callable[..., object], /, *args: Any, **kwargs: Any) -> Any:
        return submit(pool, _in_this_scope(work), *args, **kwargs)

    Thread.start = start_in_scope  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_in_scope  # type: ignore[method-assign, assignment]


def _in_this_scope(work: Callable[..., object]) -> Callable[..., object]:
    line, was_in_model = current.get(), is_in_model.get()

    def scoped(*args: Any, **kwargs: Any) -> object:
        with holding(current, line), holding(is_in_model, was_in_model):
            return work(*args, **kwargs)

    return scoped
