"""Three nodes in a row."""

from langgraph.config import get_stream_writer
from langgraph.graph import START, StateGraph

from twins.trace import Logged, step


def third(state):
    get_stream_writer()({"progress": 3})
    return {"log": [f"third on {state.get('topic', 'nothing')}"]}


builder = StateGraph(Logged).add_sequence([("first", step("first")), ("second", step("second")), third])
builder.add_edge(START, "first")

graph = builder.compile()
gated = builder.compile(interrupt_before=["second"])
