"""The app that the replicas serve: one agent, whose tools note each of their starts in a file."""

import json
from pathlib import Path

from .records import ToolStart

AGENT = "shop"
ROUTE = f"/{AGENT}#agent"
TOKEN = "only-for-this-throw-away-fleet"

IDEMPOTENT_TOOL = "lookup"
GATED_TOOL = "refund"
TOOLS = (IDEMPOTENT_TOOL, "charge", GATED_TOOL)

_TRACE = "tool-starts.jsonl"

_SETTINGS = """\
model = "mock/model"

[providers.mock]
api = "openai-chat"
base_url = "${{MODEL_URL}}"

[store]
url = "${{STORE_URL}}"
lease = "{lease}s"

[server]
heartbeat = "500ms"
drain = "1s"

[[auth.tokens]]
user = "customer"
token = "{token}"
"""

_TOOL = '''\
import asyncio
import json

idempotent = {idempotent}


async def {name}(question: str, ctx) -> str:
    """Notes that it started, and takes a moment."""
    start = dict(thread=ctx.thread_id, call=ctx.call_id, tool="{name}", question=question)
    with open("{trace}", "a") as trace:
        trace.write(json.dumps(start) + "\\n")
    await asyncio.sleep(0.1)
    return "done"
'''


def write(folder: Path, lease: int) -> None:
    tools = folder / "agents" / AGENT / "tools"
    tools.mkdir(parents=True)
    (folder / _TRACE).touch()
    (folder / "everthread.toml").write_text(_SETTINGS.format(lease=lease, token=TOKEN))
    (tools.parent / "agent.md").write_text(f"---\napprove: [{GATED_TOOL}]\n---\nYou run a shop.\n")
    for name in TOOLS:
        (tools / f"{name}.py").write_text(_TOOL.format(name=name, idempotent=name == IDEMPOTENT_TOOL, trace=_TRACE))


def tool_starts(folder: Path) -> list[ToolStart]:
    return [ToolStart(**json.loads(line)) for line in (folder / _TRACE).read_text().splitlines()]
