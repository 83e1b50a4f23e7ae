"""LangChain's agent, with one tool that needs approval and one that does not. "Ask: " makes a tool call the model."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.graph import START, MessagesState, StateGraph

from twins.chat import model
from twins.trace import trace


async def work(label: str) -> str:
    """Leave a trace."""
    await trace(label)
    if label.startswith("Ask: "):
        await model.ainvoke(label)
    return f"did {label}"


async def gated(label: str) -> str:
    """Leave a trace, once that is approved."""
    return await work(label)


graph = create_agent(model, [work, gated], middleware=[HumanInTheLoopMiddleware({"gated": True})])


def sign(state):
    return {"messages": [("assistant", "Signed.")]}


# The agent as a subgraph that shares `messages`.
team = StateGraph(MessagesState).add_sequence([("agent", graph), sign]).add_edge(START, "agent").compile()
