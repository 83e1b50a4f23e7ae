"""A chain whose input names one way to call a model or a tool. Each way passes on the text that it is given."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from langchain.chat_models import init_chat_model
from langchain_core.caches import InMemoryCache
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, InjectedToolArg, tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

model = ChatOpenAI(model="m", max_retries=0)
cached = ChatOpenAI(model="m", cache=InMemoryCache())


class Verdict(BaseModel):
    is_fair: bool


def ran(label):
    return f"ran {label}"


@tool
def plain(label: str, config: RunnableConfig, secret: Annotated[str, InjectedToolArg] = "") -> str:
    """Leave a trace."""
    return ran(label)


@tool
async def awaited(label: str) -> str:
    """Leave a trace."""
    return ran(label)


@tool(response_format="content_and_artifact")
def with_artifact(label: str) -> tuple[str, int]:
    """Leave a trace."""
    return ran(label), 1


class Subclassed(BaseTool):
    name: str = "subclassed"
    description: str = "Leave a trace."

    def _run(self, label: str) -> str:
        return ran(label)


def use(tool, label, **injected):
    call = {"type": "tool_call", "id": "1", "name": tool.name, "args": {"label": label, **injected}}
    return tool.ainvoke(call)


def in_thread(text):
    replies = []
    thread = threading.Thread(target=lambda: replies.append(model.invoke(text)))
    thread.start()
    thread.join()
    return replies[0]


pool = ThreadPoolExecutor(1)


async def streamed(text):
    return "".join([chunk.text async for chunk in model.astream(text)])


async def batched(text):
    return (await model.abatch([text]))[0]


async def events(text):
    return await (await model.astream_events(text, version="v3"))


async def structured(text, method):
    return (await model.with_structured_output(Verdict, method=method).ainvoke(text)).model_dump()


WAYS = {
    "invoke": model.ainvoke,
    "stream": streamed,
    "batch": batched,
    "events": events,
    "streaming": ChatOpenAI(model="m", streaming=True).ainvoke,
    "made late": lambda text: init_chat_model("openai:m").ainvoke(text),
    "cached": cached.ainvoke,
    "sync": model.invoke,
    "sync stream": lambda text: "".join(chunk.text for chunk in model.stream(text)),
    "thread": in_thread,
    "pool": lambda text: pool.submit(model.invoke, text).result(),
    "bound": model.bind_tools([plain]).ainvoke,
    "schema": lambda text: structured(text, "json_schema"),
    "function": lambda text: structured(text, "function_calling"),
    "unreachable": ChatOpenAI(model="m", base_url="http://127.0.0.1:0", max_retries=0).ainvoke,
    "plain": lambda label: use(plain, label, secret="hidden"),
    "awaited": lambda label: use(awaited, label),
    "with_artifact": lambda label: use(with_artifact, label),
    "subclassed": lambda label: use(Subclassed(), label),
    "runnable": lambda label: use(
        RunnableLambda(lambda args: ran(args["label"])).as_tool(name="runnable", arg_types={"label": str}), label
    ),
}


@RunnableLambda
async def chain(input):
    result = WAYS[input["way"]](input["text"])
    result = await result if asyncio.iscoroutine(result) else result
    return getattr(result, "text", result)
