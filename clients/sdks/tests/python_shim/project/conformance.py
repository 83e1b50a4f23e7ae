"""Runs LangGraph's suite for checkpointers against the one that this graph was given."""

from typing import Any, TypedDict

from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, StateGraph


class State(TypedDict, total=False):
    results: Any


async def conform(state, config):
    @checkpointer_test(name="Everthread")
    async def ours():
        yield config["configurable"]["__pregel_checkpointer"]

    report = await validate(ours)
    return {"results": {name: [it.tests_passed, it.failures] for name, it in report.results.items() if it.detected}}


graph = StateGraph(State).add_node(conform).add_edge(START, "conform")
