"""One agent on Agno's AgentOS, which keeps its sessions in SQLite."""

import os

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS

SCRIPT = os.environ["BENCH_SCRIPT"]


# Async, which spares Agno a thread for each call.
async def lookup_order(order_id: str) -> str:
    """Find an order by its id."""
    return f"{order_id} has shipped"


agent = Agent(
    id="support",
    model=OpenAIChat(id=SCRIPT, base_url=os.environ["BENCH_MODEL_URL"], api_key="none"),
    instructions=os.environ["BENCH_PROMPT"],
    tools=[lookup_order] if SCRIPT == "tool" else [],
    db=SqliteDb(db_file="data/agno.db"),
    add_history_to_context=True,
    telemetry=False,
)
app = AgentOS(agents=[agent], telemetry=False, tracing=False).get_app()
