"""Values that JSON does not have, and a graph whose output leaves them out."""

import threading
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph


class Held(TypedDict, total=False):
    wanted: str | None
    value: Any
    kind: str


class Kind(TypedDict):
    kind: str


def make(state):
    values = {"set": {1, 2}, "unstorable": threading.Lock()}
    return {"value": values[state["wanted"]], "wanted": None} if state.get("wanted") else {}


def inspect(state):
    return {"kind": {set: "set", dict: "plain"}.get(type(state.get("value")), "other")}


graph = StateGraph(Held).add_sequence([make, inspect]).add_edge(START, "make").compile()
brief = StateGraph(Held, output_schema=Kind).add_node(inspect).add_edge(START, "inspect").compile()
