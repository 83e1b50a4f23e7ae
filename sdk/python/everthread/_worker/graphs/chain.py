"""A LangChain Runnable, which is invoked and keeps nothing."""

from typing import Any

from langchain_core.runnables import Runnable

from ..call import Call
from .config import config_of
from .encode import shown
from .line import open_line
from .meter import start_meter


class Chain:
    is_async = True

    def __init__(self, chain: Any) -> None:
        self._chain: Runnable[Any, Any] = chain

    def describe(self) -> object:
        return {"has_messages": False, "tools": [], "warnings": []}

    async def invoke(self, call: Call) -> object:
        task = call.request["input"]
        config = config_of(task)
        config["callbacks"] = [start_meter(open_line(call), task)]
        return {"output": await self._chain.ainvoke(task["input"], config)}

    def result(self, value: object) -> object:
        return shown(value)
