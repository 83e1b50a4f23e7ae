"""LangGraph's own suite for checkpointers, run inside a node against the one that the server gives its graph."""

import pytest
from harness.langgraph import connect

from harness import USERS

GRAPH = """
from typing import Any, TypedDict

from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, StateGraph


class State(TypedDict):
    results: Any


async def conform(state, config):
    @checkpointer_test(name="Everthread")
    async def ours():
        yield config["configurable"]["__pregel_checkpointer"]

    report = await validate(ours)
    return {"results": {name: [it.tests_passed, it.failures] for name, it in report.results.items() if it.detected}}


graph = StateGraph(State).add_node(conform).add_edge(START, "conform")
"""
PASSED = {"put": 17, "put_writes": 10, "get_tuple": 10, "list": 16, "delete_thread": 5}


@pytest.mark.postgres
def test_the_checkpointer_passes_all_that_langgraph_requires(start_server):
    server = start_server({"agents/suite/graph.py": GRAPH, "everthread.toml": USERS}, packages=True)
    with connect(server) as client:
        state = client.runs.wait(client.threads.create()["thread_id"], "suite", input={"results": None})
    assert state["results"] == {name: [count, []] for name, count in PASSED.items()}
