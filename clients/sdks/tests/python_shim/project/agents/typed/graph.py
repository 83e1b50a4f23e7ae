"""A state of the file's own classes."""

import operator
from dataclasses import dataclass
from typing import Annotated, Any

from langgraph.graph import START, StateGraph
from pydantic import BaseModel


@dataclass
class Cup:
    size: int


class State(BaseModel):
    size: int = 1
    # With `Any`, only the checkpointer can make cups of these again.
    cups: Annotated[list[Any], operator.add] = []


def pour(state):
    return {"cups": [Cup(state.size + sum(cup.size for cup in state.cups))]}


graph = StateGraph(State).add_node(pour).add_edge(START, "pour")
