"""Two nodes that ask at once, and one that asks twice."""

import json

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from twins.trace import Logged, step, trace


def asking(side):
    async def node(state):
        answer = interrupt({"side": side})
        await trace(side)
        return {"log": [f"{side} {json.dumps(answer, separators=(',', ':'))}"]}

    return node


async def ask_twice(state):
    name = interrupt("Name?")
    await trace("between")
    return {"log": [name, interrupt("Town?")]}


both = (
    StateGraph(Logged)
    .add_node("left", asking("left"))
    .add_node("right", asking("right"))
    .add_node("join", step("join"))
    .add_edge(START, "left")
    .add_edge(START, "right")
    .add_edge(["left", "right"], "join")
    .compile()
)
twice = StateGraph(Logged).add_node("ask", ask_twice).add_edge(START, "ask").compile()
