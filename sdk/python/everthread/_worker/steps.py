"""`ctx.step`: runs a function and records how it ended. Imported on first use, like the event loop."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from .._link import ContextError, Link, Underway, in_async_code
from . import retries
from .asks import scoped
from .errors import summary
from .results import plain

# The loop itself holds its tasks only weakly.
_tasks: set[asyncio.Task[object]] = set()


def run(link: Link, name: str, function: Callable[[], object], retry_count: int) -> object:
    """Each try is one occurrence of the step `name`."""
    if not isinstance(name, str):
        raise ContextError(f"a step's name must be text, not {type(name).__name__}")
    if not callable(function):
        raise ContextError(f"step {name!r} needs a function, not what one returned: write `lambda: ...`")
    if not retries.is_count(retry_count):
        raise ContextError(f"step {name!r}: `retries` must be a whole number from 0 to {retries.MOST}")
    # Sent here and not from the task, to keep its place among the asks around it.
    beginning, pauses = _begin(link, name), retries.pauses(retry_count)
    if in_async_code():
        return Underway(link, _spawn(_retry_async(link, name, function, beginning, pauses)))
    return _retry_blocking(link, name, function, beginning, pauses)


def _retry_blocking(
    link: Link, name: str, function: Callable[[], object], beginning: Future[Any], pauses: list[float]
) -> object:
    def sleep(seconds: float) -> None:
        link.result(link.ask("sleep", {"seconds": seconds}, None))

    for seconds in pauses:
        with suppress(ContextError):
            return _run_blocking(link, link.result(beginning), function)
        _run_blocking(link, link.result(_begin_pause(link, name)), partial(sleep, seconds))
        beginning = _begin(link, name)
    return _run_blocking(link, link.result(beginning), function)


async def _retry_async(
    link: Link, name: str, function: Callable[[], object], beginning: Future[Any], pauses: list[float]
) -> object:
    async def sleep(seconds: float) -> None:
        await asyncio.wrap_future(link.ask("sleep", {"seconds": seconds}, None))

    for seconds in pauses:
        with suppress(ContextError):
            return await _run_async(link, beginning, function)
        # The pause ends even if the caller gives up, because a step that is left open keeps the run from parking.
        await asyncio.shield(_spawn(_run_async(link, _begin_pause(link, name), partial(sleep, seconds))))
        beginning = _begin(link, name)
    return await _run_async(link, beginning, function)


def _spawn(work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


def _run_blocking(link: Link, begun: dict[str, Any], function: Callable[[], object]) -> object:
    if begun["done"]:
        return begun["value"]
    try:
        with scoped(link, begun["scope"]):
            value = function()
            value = _as_recorded(_on_the_loop(link, value) if inspect.isawaitable(value) else value)
    except Exception as error:
        link.result(_end(link, begun, error=_words(error)))
        raise ContextError(_words(error)) from error
    link.result(_end(link, begun, value=value))
    return value


async def _run_async(link: Link, beginning: Future[Any], function: Callable[[], object]) -> object:
    begun = await asyncio.wrap_future(beginning)
    if begun["done"]:
        return begun["value"]
    try:
        with scoped(link, begun["scope"]):
            value = function() if inspect.iscoroutinefunction(function) else await asyncio.to_thread(_call, function)
            value = _as_recorded(await value if inspect.isawaitable(value) else value)
    except Exception as error:
        await asyncio.wrap_future(_end(link, begun, error=_words(error)))
        raise ContextError(_words(error)) from error
    await asyncio.wrap_future(_end(link, begun, value=value))
    return value


def _call(function: Callable[[], object]) -> object:
    try:
        return function()
    except StopIteration as error:
        # A future cannot hold this one, and would never end.
        raise ContextError(summary(error)) from error


def _on_the_loop(link: Link, work: Awaitable[object]) -> object:
    """Blocks until `work` has run on the shared loop, which can tell when it only waits."""
    from . import event_loop

    outcome: Future[Callable[[], object]] = Future()
    event_loop.run(work, outcome.set_result)
    return link.result(outcome)()


def _begin(link: Link, name: str) -> Future[Any]:
    return link.ask("step_begin", {"name": name}, None)


def _begin_pause(link: Link, name: str) -> Future[Any]:
    """Inside a step of its own, a sleep is never matched with one of the workflow's, even after an edit."""
    return _begin(link, f"pause before retrying {name}")


def _end(link: Link, begun: dict[str, Any], **outcome: object) -> Future[Any]:
    return link.ask("step_end", {"key": begun["scope"], **outcome}, None)


def _as_recorded(value: object) -> object:
    return json.loads(json.dumps(plain(value)))


def _words(error: Exception) -> str:
    return str(error) if isinstance(error, ContextError) else summary(error)
