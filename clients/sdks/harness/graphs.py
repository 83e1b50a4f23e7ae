"""The LangGraph project in tests/graphs/project, and a thread of one of its graphs through `langgraph_sdk`."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from langgraph_sdk.client import SyncLangGraphClient
from langgraph_sdk.schema import StreamPart

from . import app
from .server import Server
from .wait import eventually

# Each graph's id ends in one of these.
LANGUAGES = ("py", "js")
PROJECT = {**app.read(Path(__file__).parents[1] / "tests/graphs/project"), "everthread.toml": app.USERS}


def project_with(*names: str) -> dict[str, str]:
    """The project with only these graphs, so that its server has less to import."""
    listing = json.loads(PROJECT["langgraph.json"])
    listing["graphs"] = {id: path for id, path in listing["graphs"].items() if id.rpartition("-")[0] in names}
    files = {name: text for name, text in PROJECT.items() if not name.startswith("agents/")}
    return {**files, "langgraph.json": json.dumps(listing)}


class Thread:
    def __init__(self, server: Server, client: SyncLangGraphClient, graph: str, id: str | None = None) -> None:
        self.server, self.client, self.graph, self.route = server, client, graph, f"/{graph}#graph"
        self.id = id or client.threads.create()["thread_id"]

    def run(self, input: Any = None, **options: Any) -> Any:
        return self.client.runs.wait(self.id, self.graph, input=input, **options)

    def resume(self, answer: Any, **options: Any) -> Any:
        return self.run(command={"resume": answer}, **options)

    def start(self, input: Any = None, **options: Any) -> str:
        """Gives the run's id."""
        return self.client.runs.create(self.id, self.graph, input=input, **options)["run_id"]

    def join(self, run: str) -> Any:
        return self.client.runs.join(self.id, run)

    def stream(self, input: Any = None, **options: Any) -> Iterator[StreamPart]:
        """Without the part that names the run."""
        parts: Iterator[StreamPart] = self.client.runs.stream(self.id, self.graph, input=input, **options)
        return (part for part in parts if part.event != "metadata")

    def state(self, **options: Any) -> Any:
        return self.client.threads.get_state(self.id, **options)

    def history(self, **options: Any) -> Any:
        return self.client.threads.get_history(self.id, **{"limit": 100, **options})

    def update(self, values: Any, **options: Any) -> Any:
        return self.client.threads.update_state(self.id, values, **options)

    def status(self) -> str:
        return self.client.threads.get(self.id)["status"]

    def ran(self, *nodes: str) -> list[int]:
        """How many times each of these has started."""
        return [self.server.effects(f"{self.id}:{node}") for node in nodes]

    def reaches(self, node: str) -> None:
        eventually(lambda: self.ran(node) != [0])

    def holding(self, node: str) -> AbstractContextManager[None]:
        """The node waits meanwhile, after it has started."""
        return self.server.flag(f"hold-{self.id}:{node}")

    def failing(self, node: str) -> AbstractContextManager[None]:
        return self.server.flag(f"fail-{self.id}:{node}")

    def kill_worker(self, node: str) -> None:
        self.server.kill_worker(f"{self.id}:{node}")
