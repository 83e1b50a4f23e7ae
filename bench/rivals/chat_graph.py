"""The smallest graph that answers a thread, for Aegra and Everthread to serve."""

import os

from langchain_core.messages import BaseMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import SecretStr

PROMPT = SystemMessage(os.environ["BENCH_PROMPT"])

# Made once, so that its connections are kept.
model = ChatOpenAI(model=os.environ["BENCH_SCRIPT"], base_url=os.environ["BENCH_MODEL_URL"], api_key=SecretStr("none"))


async def answer(state: MessagesState) -> dict[str, list[BaseMessage]]:
    return {"messages": [await model.ainvoke([PROMPT, *state["messages"]])]}


graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
