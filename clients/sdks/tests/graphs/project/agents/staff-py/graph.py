"""A graph in the app's own layout, which is not compiled."""

from langgraph.graph import START, MessagesState, StateGraph


def count(state):
    return {"messages": [("assistant", f"{len(state['messages'])} so far")]}


graph = StateGraph(MessagesState).add_node(count).add_edge(START, "count")
