"""A function that langgraph.json names, which makes the graph anew for each call."""

import asyncio
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from types import ModuleType
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from .. import fields
from ..call import Call
from ..errors import MistakeError
from ..functions import is_async, line_of
from .config import config_of, context_of
from .encode import shown
from .graph import PYTHON_WARNINGS, compiled, perform, warnings
from .line import Line, open_line
from .store import Store

_ACCESS: dict[str, Any] = {"update": "threads.update", "state": "threads.read", "history": "threads.read"}


class GraphFactory:
    is_async = True

    def __init__(self, function: Callable[..., object], export: str, module: ModuleType) -> None:
        self._function = function
        self._export = export
        self._has_warned = False
        self._signature = inspect.Signature(fields.parameters_of(function))
        self._takers: dict[str, inspect.Parameter] = {}
        for parameter in self._signature.parameters.values():
            role = _role(parameter)
            if role in self._takers and parameter.default is parameter.empty:
                hint = "it may take a `RunnableConfig`, a `ServerRuntime`, both, or nothing"
                problem = f"`{export}` has a parameter `{parameter.name}` that nothing fills"
                raise MistakeError(problem, hint, line_of(function, module))
            if role:
                self._takers.setdefault(role, parameter)
        self._context_schema = _context_schema(self._takers.get("runtime"), module)

    def describe(self) -> object:
        return {"has_messages": True, "tools": [], "warnings": PYTHON_WARNINGS}

    async def invoke(self, call: Call) -> object:
        task, line = call.request["input"], open_line(call)
        config = config_of(task)
        async with AsyncExitStack() as resources:
            made = await self._call(task, config, line)
            if isinstance(made, AbstractAsyncContextManager):
                made = await resources.enter_async_context(made)
            elif isinstance(made, AbstractContextManager):
                made = resources.enter_context(made)
            if not isinstance(made, Pregel | StateGraph):
                raise MistakeError(f"`{self._export}` gave a value of type {type(made).__name__}, and not a graph")
            graph = compiled(made)
            if not self._has_warned:
                self._has_warned = True
                for warning in warnings(graph, self._export):
                    print(warning["message"], file=sys.stderr)
            return await perform(graph, task, config, line)
        raise MistakeError(f"`{self._export}` swallowed the error that ended its graph")

    def result(self, value: object) -> object:
        return shown(value)

    async def _call(self, task: Mapping[str, Any], config: RunnableConfig, line: Line) -> object:
        bound = self._signature.bind_partial()
        if parameter := self._takers.get("config"):
            # A copy, so that the run's own stays as the server set it.
            bound.arguments[parameter.name] = config_of(task)
        if parameter := self._takers.get("runtime"):
            bound.arguments[parameter.name] = _runtime(self._context_schema, task, config, line)
        bound.apply_defaults()
        if is_async(self._function):
            made = self._function(*bound.args, **bound.kwargs)
        else:
            # It may block, and all runs share the event loop.
            made = await asyncio.to_thread(self._function, *bound.args, **bound.kwargs)
        return await made if inspect.isawaitable(made) else made


def _role(parameter: inspect.Parameter) -> str | None:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return None
    if "Runtime" in str(parameter.annotation) or parameter.name == "runtime":
        return "runtime"
    is_config = "RunnableConfig" in str(parameter.annotation) or parameter.name == "config"
    return "config" if is_config or parameter.default is parameter.empty else None


def _context_schema(runtime: inspect.Parameter | None, module: ModuleType) -> object:
    """The `Context` of `ServerRuntime[Context]`, unless only a type checker imports those names."""
    try:
        arguments = typing.get_args(fields.of_parameter(runtime, vars(module)).hint) if runtime else ()
    except MistakeError:
        return None
    return arguments[0] if arguments else None


def _runtime(schema: object, task: Mapping[str, Any], config: RunnableConfig, line: Line) -> object:
    """A `ServerRuntime`. Older versions of the SDK have none, and it gives servers no public way to make one."""
    from langgraph_sdk.runtime import _ExecutionRuntime, _ReadRuntime

    user, store = config["configurable"].get("langgraph_auth_user"), Store(line)
    if task["action"] != "run":
        return _ReadRuntime(access_context=_ACCESS.get(task["action"], "assistants.read"), user=user, store=store)
    context = context_of(task, schema)
    return _ExecutionRuntime(access_context="threads.create_run", user=user, store=store, context=context)
