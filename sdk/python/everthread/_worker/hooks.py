"""A file loaded for its hooks, of which it may have none."""

from collections.abc import Awaitable

from . import imports
from .call import Call
from .errors import MistakeError
from .functions import Function
from .results import plain

_INPUTS = {
    "before_model": ("request",),
    "before_tool": ("call",),
    "after_tool": ("call", "result"),
    "on_event": ("event",),
}


class Hooks:
    def __init__(self, file: str) -> None:
        module = imports.load(file)
        self._hooks = {
            name: Function(module, name, ", ".join([*inputs, "ctx"]), inputs=len(inputs))
            for name, inputs in _INPUTS.items()
            if getattr(module, name, None) is not None
        }
        self.is_async = any(hook.is_async for hook in self._hooks.values())

    def describe(self) -> object:
        return list(self._hooks)

    def invoke(self, call: Call) -> object:
        name = call.request["name"]
        if name not in self._hooks:
            raise MistakeError(f"this file has no `{name}`")
        returned = self._hooks[name](*call.request["args"], ctx=call.context())
        return _dropped(returned) if name == "on_event" else returned

    def result(self, value: object) -> object:
        return plain(value)


def _dropped(returned: object) -> object:
    """What `on_event` returns is ignored, and so need not be JSON."""

    async def finish(work: Awaitable[object]) -> None:
        await work

    return finish(returned) if isinstance(returned, Awaitable) else None
