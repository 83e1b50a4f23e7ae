"""Everthread's own routes, as one user."""

import json
from collections.abc import Iterator
from typing import Any

import httpx

from .replies import Json
from .server import Server
from .wait import PATIENCE


class Api:
    def __init__(self, server: Server, key: str) -> None:
        self.server, self.key = server, key
        self.http = httpx.Client(headers={"authorization": f"Bearer {key}"}, timeout=PATIENCE + 10)

    def request(self, method: str, path: str, body: Json | None = None) -> httpx.Response:
        return self.http.request(method, self.server.url(path), json=body)

    def get(self, path: str) -> Any:
        return _value(self.request("GET", path))

    def post(self, path: str, body: Json | None = None) -> Any:
        return _value(self.request("POST", path, body))

    def delete(self, path: str) -> Any:
        return _value(self.request("DELETE", path))

    def events(self, path: str, body: Json) -> Iterator[tuple[str, Any]]:
        """Posts, and yields the name and the data of each server-sent event."""
        with self.http.stream("POST", self.server.url(path), json=body) as response:
            assert response.is_success, response.read()
            name = ""
            for line in response.iter_lines():
                field, _, value = line.partition(": ")
                if field == "event":
                    name = value
                elif field == "data":
                    yield name, json.loads(value)

    def start(self, route: str, input: Any, thread: str | None = None) -> Any:
        return self.post("/api/runs", {"route": route, "input": input, **({"thread_id": thread} if thread else {})})

    def settled(self, run: Json) -> Any:
        """The run, once it waits or is over."""
        return self.get(f"/api/runs/{run['id']}?wait={PATIENCE}")

    def run(self, route: str, input: Any, thread: str | None = None) -> Any:
        return self.settled(self.start(route, input, thread))

    def output(self, route: str, input: Any, thread: str | None = None) -> Any:
        """Of a run that must complete."""
        run = self.run(route, input, thread)
        assert run["status"] == "completed", run
        return run["output"]

    def answer(self, run: Json, payload: Any) -> None:
        """Answers the one question that the run has."""
        assert len(run["interrupts"]) == 1, run
        resume = {"interruptId": run["interrupts"][0]["interruptId"], "status": "resolved", "payload": payload}
        self.post(f"/api/threads/{run['thread_id']}/interrupts", {"resume": [resume]})

    def messages(self, thread: str) -> Any:
        return self.get(f"/api/threads/{thread}/messages")["messages"]

    def said(self, thread: str) -> list[tuple[str, str]]:
        return [(message["role"], message["content"] or "") for message in self.messages(thread)]


def _value(response: httpx.Response) -> Any:
    assert response.is_success, f"{response.request.url.path} got {response.status_code} {response.text}"
    return response.json() if response.content else None
