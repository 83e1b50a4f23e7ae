"""The functions of handlers, workflows, endpoints, policies and hooks: each takes its inputs, and perhaps `ctx`."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._context import Context
from . import fields, imports
from .call import Call
from .errors import MistakeError
from .results import plain


class Function:
    """Checks at load time that the function can be called, and remembers which parameter takes what."""

    def __init__(self, module: ModuleType, name: str, usage: str, *, inputs: int = 1, has_context: bool = True) -> None:
        hint = f"write it as `def {name}({usage})`, with or without `async`"
        function = getattr(module, name, None)
        if not callable(function):
            problem = f"`{name}` is not a function" if hasattr(module, name) else f"there is no function `{name}`"
            raise MistakeError(problem, hint)
        line = line_of(function, module)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise MistakeError(f"`{name}` is a generator", "return the whole result instead of yielding it", line)

        self._function: Callable[..., object] = function
        self.is_async = is_async(function)
        self._signature = inspect.Signature(fields.parameters_of(function))
        parameters = [p for p in self._signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        named = [p.name for p in parameters if has_context and takes_context(p)]
        self._roles = dict.fromkeys(named, "ctx")
        self._inputs = [f"input {number}" for number in range(inputs)]
        free = [*self._inputs, "ctx"] if has_context and not named else [*self._inputs]
        self._spread: list[str] = []
        for parameter in parameters:
            required = parameter.default is parameter.empty
            if parameter.name in named:
                continue
            if parameter.kind is parameter.VAR_POSITIONAL:
                self._roles[parameter.name], self._spread, free = "rest", free, []
            elif free and (required or free[0] != "ctx"):
                self._roles[parameter.name] = free.pop(0)
            elif required:
                raise MistakeError(f"`{name}` has a parameter `{parameter.name}` that nothing fills", hint, line)

    def __call__(self, *given: object, ctx: Context | None = None) -> object:
        values: dict[str, object] = {**dict(zip(self._inputs, given, strict=True)), "ctx": ctx}
        values["rest"] = tuple(values[role] for role in self._spread)
        bound = self._signature.bind_partial()
        bound.arguments.update({name: values[role] for name, role in self._roles.items()})
        bound.apply_defaults()
        return self._function(*bound.args, **bound.kwargs)


def is_async(function: Callable[..., object]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(inspect.unwrap(function))


def takes_context(parameter: inspect.Parameter) -> bool:
    hint = parameter.annotation
    return parameter.name == "ctx" or (type(hint) is type and issubclass(hint, Context))


def line_of(function: Any, module: ModuleType) -> int | None:
    """Where `function` begins, if that is in `module`."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_firstlineno if code and code.co_filename == module.__file__ else None


class Handler:
    def __init__(self, file: str) -> None:
        self._function = Function(imports.load(file), "handler", "message, ctx")
        self.is_async = self._function.is_async

    def describe(self) -> None:
        return None

    def invoke(self, call: Call) -> object:
        return self._function(call.request["input"], ctx=call.context())

    def result(self, value: object) -> None:
        return None


class Workflow:
    def __init__(self, file: str) -> None:
        self._function = Function(imports.load(file), "workflow", "input, ctx")
        self.is_async = self._function.is_async

    def describe(self) -> None:
        return None

    def invoke(self, call: Call) -> object:
        return self._function(call.request["input"], ctx=call.context())

    def result(self, value: object) -> object:
        return plain(value)
