"""The `ctx` of a workflow."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import PurePath
from typing import Any, TypeVar, overload

from ._context import Context, given, role_list
from ._link import Answer, ContextError

T = TypeVar("T")
Paths = Sequence[str | PurePath]

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
# What a time of these centuries comes to in seconds or milliseconds. In microseconds, it is early 1970.
_COARSER_UNITS = range(10**9, 10**13)


class Tools:
    """A workflow's tools: `tools.NAME(**args)`, or `tools["odd-name"](**args)`."""

    # Mangled, so that it hides no tool.
    __slots__ = ("__ask",)
    # Without this, Python would iterate for ever through `__getitem__`.
    __iter__ = None

    def __init__(self, ask: Callable[[str, dict[str, Any]], Answer[Any]]) -> None:
        self.__ask = ask

    def __getitem__(self, name: str) -> Callable[..., Answer[Any]]:
        return lambda **args: self.__ask("call_tool", {"name": name, "args": args})

    def __getattr__(self, name: str) -> Callable[..., Answer[Any]]:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]


class WorkflowContext(Context):
    """A `Context` whose calls are recorded.

    A workflow that parks, sleeps or crashes runs again from the top, and gets the recorded results. So it must make the
    same `ctx` calls each time: put whatever may differ, such as the time or a web request, in a `step`. It is stopped
    with `asyncio.CancelledError`, which `except Exception` lets through.
    """

    @property
    def tools(self) -> Tools:
        """`ctx.tools.NAME(**args)` gives the tool's value. A failure or a denial raises `ContextError`."""
        return Tools(self._ask)

    @overload
    def agent(self, id: str, text: str, *, schema: None = None, files: Paths | None = None) -> Answer[str]: ...

    @overload
    def agent(self, id: str, text: str, *, schema: type[T], files: Paths | None = None) -> Answer[T]: ...

    @overload
    def agent(self, id: str, text: str, *, schema: object, files: Paths | None = None) -> Answer[Any]: ...

    def agent(self, id: str, text: str, *, schema: object = None, files: Paths | None = None) -> Any:
        """Gives `text` and the thread's `files` to an agent, and returns its final text.

        With a JSON Schema it returns the checked value, and with a type such as a pydantic model, an instance.
        """
        return self._ask_with_schema("agent", {"id": id, "text": text, **given(files=files)}, schema)

    @overload
    def ask(
        self,
        question: str,
        *,
        schema: None = None,
        by: str | Sequence[str] | None = None,
        expires: float | timedelta | None = None,
    ) -> Answer[str]: ...

    @overload
    def ask(
        self,
        question: str,
        *,
        schema: type[T],
        by: str | Sequence[str] | None = None,
        expires: float | timedelta | None = None,
    ) -> Answer[T]: ...

    @overload
    def ask(
        self,
        question: str,
        *,
        schema: object,
        by: str | Sequence[str] | None = None,
        expires: float | timedelta | None = None,
    ) -> Answer[Any]: ...

    def ask(
        self,
        question: str,
        *,
        schema: object = None,
        by: str | Sequence[str] | None = None,
        expires: float | timedelta | None = None,
    ) -> Any:
        """Parks until the thread's owner, or someone with a role in `by`, answers. `schema` is as for `agent`.

        Raises `ContextError` if the question is cancelled, or still open after `expires` seconds.
        """
        return self._ask_with_schema("ask", {"question": question, **given(by=role_list(by), expires=expires)}, schema)

    def start(self, route: str, input: object, *, key: str | None = None, files: Paths | None = None) -> Answer[str]:
        """Starts a run of `route` in a child thread that gets a copy of `files`, and returns the run's id.

        A `key` that this thread has used before starts nothing, and gives the earlier run's id.
        """
        return self._ask("start", {"route": route, "input": input, **given(key=key, files=files)})

    def result(self, run_id: str) -> Answer[Any]:
        """Waits for a run that `start` began, and returns its output. Raises `ContextError` if it did not complete."""
        return self._ask("result", {"run_id": run_id})

    def now(self) -> Answer[int]:
        """The time in microseconds since the Unix epoch. A replay gets the recorded one."""
        return self._ask("now", {})

    def sleep(self, seconds: float) -> Answer[None]:
        """Waits, for days if need be, without holding a worker."""
        return self._sleep(seconds=seconds)

    def sleep_until(self, time: float | datetime) -> Answer[None]:
        """As `sleep`, until a datetime with a time zone, or a time in microseconds since the Unix epoch."""
        return self._sleep(until=_microseconds(time))

    def version(self, name: str) -> Answer[bool]:
        """True, except in a run that had gone past this place before the call was added to the code."""
        return self._ask("version", {"name": name})

    @overload
    def step(self, name: str, fn: Callable[[], Awaitable[T]], *, retries: int = 0) -> Answer[T]: ...

    @overload
    def step(self, name: str, fn: Callable[[], T], *, retries: int = 0) -> Answer[T]: ...

    def step(self, name: str, fn: Callable[[], object], *, retries: int = 0) -> Any:
        """Runs `fn` and records its outcome, which a replay gets instead. A crash in the middle runs it again.

        The value comes back as plain JSON data, and an exception as `ContextError`, the first time as in a replay.
        After an exception it is tried up to `retries` more times, with a growing pause before each.
        """
        from ._worker import steps

        return steps.run(self._link, name, fn, retries)

    def _sleep(self, **end: float) -> Answer[None]:
        from ._worker import imports

        return self._ask("sleep", {**end, "place": imports.place()})

    def _ask_with_schema(self, method: str, args: dict[str, Any], schema: object) -> Answer[Any]:
        from ._worker import schemas

        json_schema, parse = schemas.read(method, schema)
        return self._ask(method, args | given(schema=json_schema), parse)


def _microseconds(time: object) -> int:
    if isinstance(time, datetime):
        if time.utcoffset() is None:
            raise ContextError("sleep_until: the datetime has no time zone; give it one, such as `tzinfo=timezone.utc`")
        return (time - _EPOCH) // timedelta(microseconds=1)
    takes = "sleep_until takes a datetime, or microseconds since the Unix epoch"
    if isinstance(time, bool) or not isinstance(time, int | float) or not abs(time) < 2**63:
        raise ContextError(f"{takes}, not {time!r}")
    if round(time) in _COARSER_UNITS:
        raise ContextError(f"{takes}; {time} looks like seconds or milliseconds")
    return round(time)
