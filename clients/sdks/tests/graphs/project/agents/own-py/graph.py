"""A graph that is compiled with a checkpointer of its own."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph


def count(state):
    return {"messages": [("assistant", f"{len(state['messages'])} so far")]}


graph = StateGraph(MessagesState).add_node(count).add_edge(START, "count").compile(InMemorySaver())
