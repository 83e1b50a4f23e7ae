"""The agent that langgraph.json names. A refund waits for a person's approval."""

import os

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.chat_models import init_chat_model

from teashop.offline import OfflineModel
from teashop.tools import lookup_order, refund

graph = create_agent(
    init_chat_model(os.environ["MODEL"]) if "MODEL" in os.environ else OfflineModel(),
    tools=[lookup_order, refund],
    system_prompt="You help the customers of a tea shop. Look their order up, and refund what arrived broken.",
    middleware=[HumanInTheLoopMiddleware({"refund": True})],
)
