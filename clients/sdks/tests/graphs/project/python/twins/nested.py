"""A subgraph that asks, between two nodes of its parent."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from twins.trace import Logged, step, trace


class Inner(TypedDict, total=False):
    topic: str
    draft: str


async def prepare(state):
    await trace("prepare")
    return {"draft": f"draft on {state['topic']}"}


def review(state):
    return {"topic": f"{state['draft']}, {interrupt('Good?')}"}


inner = StateGraph(Inner).add_sequence([prepare, review]).add_edge(START, "prepare").compile()
builder = StateGraph(Logged).add_sequence([("before", step("before")), ("inner", inner), ("after", step("after"))])
graph = builder.add_edge(START, "before").compile()
