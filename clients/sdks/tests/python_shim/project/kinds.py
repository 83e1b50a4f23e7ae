"""Graphs of the kinds that only Python's LangGraph has, or has in a way of its own."""

import operator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.channels import DeltaChannel
from langgraph.channels.transcript import TranscriptChannel
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from langgraph_sdk.runtime import ServerRuntime


def only(node, **channels):
    return StateGraph(TypedDict("State", channels)).add_node("only", node).add_edge(START, "only")


def count(state):
    return {"messages": [{"role": "assistant", "content": f"{len(state['messages'])} so far"}]}


def extend(items, writes):
    return items + [item for write in writes for item in write]


def answer_with_own_callbacks(state):
    reply = ChatOpenAI(model="m").invoke(state["messages"], {"callbacks": []})
    return {"messages": [{"role": "assistant", "content": reply.text}]}


delta = only(count, messages=Annotated[list, DeltaChannel(extend, snapshot_frequency=5)])
transcript = only(count, messages=Annotated[list, TranscriptChannel(list)])
dicts = only(answer_with_own_callbacks, messages=Annotated[list, operator.add])


class Public(TypedDict):
    answer: int


class Whole(Public):
    draft: int


steps = [("think", lambda state: {"draft": 1}), ("tell", lambda state: {"draft": 2, "answer": 3})]
private = StateGraph(Whole, output_schema=Public).add_sequence(steps).add_edge(START, "think")


@task
def ask(question):
    return interrupt(question)


@entrypoint()
def functional(input):
    return {"answers": [asked.result() for asked in list(map(ask, input["questions"]))]}


@dataclass
class Context:
    tone: str = "plain"


@asynccontextmanager
async def managed(runtime: ServerRuntime[Context]):
    running, place = runtime.execution_runtime, (runtime.ensure_user().identity,)

    def report(state):
        closed = runtime.store.get(place, "closed")
        return {"seen": [running.context.tone, closed and closed.value["tone"]]}

    yield only(report, seen=list)
    if running:
        await runtime.store.aput(place, "closed", {"tone": running.context.tone})
