"""A `Command` that sends each word of the topic to a task of its own."""

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send

from twins.trace import Logged, step, trace


def plan(state):
    return Command(update={"log": ["plan"]}, goto=[Send("work", {"topic": word}) for word in state["topic"].split()])


async def work(state):
    await trace(state["topic"])
    return {"log": [state["topic"]]}


builder = StateGraph(Logged).add_node(plan, destinations=("work",)).add_node(work).add_node("join", step("join"))
graph = builder.add_edge(START, "plan").add_edge("work", "join").compile()
