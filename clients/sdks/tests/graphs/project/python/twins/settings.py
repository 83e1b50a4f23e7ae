"""What a graph is told of its run, and a function that makes a graph from that."""

import os
from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph


@dataclass
class Context:
    tone: str = "plain"


class Seen(TypedDict, total=False):
    seen: dict[str, Any]


def look(state, config, runtime):
    configurable, user = config["configurable"], config["configurable"]["langgraph_auth_user"]
    seen = {key: configurable.get(key) for key in ("thread_id", "user_id", "run_id", "graph_id", "flavour")}
    seen |= {"identities": [user.identity, user["identity"]], "tone": runtime.context and runtime.context.tone}
    return {"seen": seen | {"greeting": os.environ["GREETING"], "tags": config.get("tags", [])}}


graph = StateGraph(Seen, context_schema=Context).add_node(look).add_edge(START, "look").compile()


async def make(config):
    configurable = config["configurable"]

    def report(state):
        return {"seen": {"user": configurable["langgraph_auth_user"].identity, "flavour": configurable.get("flavour")}}

    return StateGraph(Seen).add_node(report).add_edge(START, "report").compile()
