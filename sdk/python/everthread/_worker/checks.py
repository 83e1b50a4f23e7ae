"""A file loaded for its functions that judge a turn of a case."""

import difflib
import traceback
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from inspect import isfunction

from .._checks import Turn, TurnCall, TurnMessage
from . import imports
from .call import Call
from .errors import MistakeError
from .functions import Function
from .results import plain


class Checks:
    is_async = False

    def __init__(self, file: str, export: str | None) -> None:
        """`export` is the function that is being described."""
        self._module = imports.load(file)
        if export is not None:
            self._function(export)

    def describe(self) -> None:
        return None

    def invoke(self, call: Call) -> object:
        turn = Turn(call.request["input"])
        turn["calls"] = list(map(TurnCall, turn.calls))
        turn["messages"] = list(map(TurnMessage, turn.messages))
        with _quoting_assert():
            verdict = self._function(call.request["name"])(turn)
        return _awaited(verdict) if isinstance(verdict, Awaitable) else verdict

    def result(self, value: object) -> object:
        return plain(value)

    def _function(self, name: str) -> Function:
        functions = [other for other, value in vars(self._module).items() if isfunction(value)]
        if not hasattr(self._module, name) and (nearest := difflib.get_close_matches(name, functions, 1, 0)):
            raise MistakeError(f"there is no function `{name}`", f"did you mean `{nearest[0]}`?")
        return Function(self._module, name, "turn", has_context=False)


async def _awaited(verdict: Awaitable[object]) -> object:
    with _quoting_assert():
        return await verdict


@contextmanager
def _quoting_assert() -> Iterator[None]:
    """Gives a failed `assert` that has no message its own line as one."""
    try:
        yield
    except AssertionError as error:
        if not error.args:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            error.args = (f"line {frame.lineno}: {frame.line}",)
        raise
