"""Asks the server before a tool's function runs, and takes a mock's result in its place."""

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any

from langchain_core.tools import BaseTool, ToolException

from ..encode import shown
from ..line import Line
from . import scope


def intercept() -> None:
    run, arun = BaseTool.run, BaseTool.arun
    BaseTool.run = _on_stand_in(run)  # type: ignore[method-assign]
    BaseTool.arun = _on_stand_in(arun)  # type: ignore[method-assign]


def _on_stand_in(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def run(tool: BaseTool, tool_input: str | dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        line = scope.current.get()
        return method(_stand_in(line, tool, tool_input) if line else tool, tool_input, *args, **kwargs)

    return run


def _stand_in(line: Line, tool: BaseTool, tool_input: str | dict[str, Any]) -> BaseTool:
    """A copy for one call. LangChain checks the arguments as ever, and only then comes to `_run` or `_arun`."""
    written = {"input": tool_input} if isinstance(tool_input, str) else tool._filter_injected_args(tool_input)
    request = {"name": tool.name, "args": shown(written)}

    @wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        mock = line.ask("tool_call", request)
        return tool._run(*args, **kwargs) if mock is None else _outcome(tool, mock)

    @wraps(tool._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        mock = await line.aask("tool_call", request)
        return await tool._arun(*args, **kwargs) if mock is None else _outcome(tool, mock)

    stand_in = copy.copy(tool)
    vars(stand_in).update(_run=run, _arun=arun)
    return stand_in


def _outcome(tool: BaseTool, mock: dict[str, Any]) -> object:
    if "error" in mock:
        raise ToolException(mock["error"])
    return (mock["result"], None) if tool.response_format == "content_and_artifact" else mock["result"]
