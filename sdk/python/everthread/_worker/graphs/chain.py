"""A LangChain Runnable, which is invoked and keeps nothing."""

from typing import Any

from langchain_core.runnables import Runnable

from ..call import Call
from ..errors import MistakeError
from . import outline
from .config import config_of
from .encode import shown
from .line import Line
from .meter import start_meter


class Chain:
    is_async = True

    def __init__(self, chain: Any) -> None:
        self._chain: Runnable[Any, Any] = chain

    def describe(self) -> object:
        return {"has_messages": False, "warnings": []}

    async def invoke(self, call: Call) -> object:
        task = call.request["input"]
        config = config_of(task)
        match task["action"]:
            case "run":
                config["callbacks"] = [start_meter(Line(call), task)]
                return {"output": await self._chain.ainvoke(task["input"], config)}
            case "draw":
                return outline.drawing(self._chain.get_graph(config))
            case "schemas":
                return outline.schemas(self._chain)
            case "subgraphs":
                return {}
        raise MistakeError("a chain has no state")

    def result(self, value: object) -> object:
        return shown(value)
