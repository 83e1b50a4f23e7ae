"""A scripted Chat Completions server on loopback. It refuses a broken history, as real providers do."""

import json
import re
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .replies import Fail, Json, Reply, Say, streamed, whole

# A function is given the number of times that its step was asked for before.
Step = Reply | Callable[[int], Reply]

SCRIPT_NAME = re.compile(r"script-[0-9a-f]{12}")


class Script(str):
    """The text for a user to send. Step n answers the nth model call after it, and `Say()` any later one."""

    def __init__(self, _name: str) -> None:
        self.steps: Sequence[Step] = ()
        self.requests: list[Json] = []
        self._attempts: Counter[int] = Counter()

    def reply(self, request: Json, n: int) -> Reply:
        self.requests.append(request)
        step = self.steps[n] if n < len(self.steps) else Say()
        self._attempts[n] += 1
        return step(self._attempts[n] - 1) if callable(step) else step

    def history(self) -> list[tuple[str, str]]:
        """The role and text of each message in the latest request."""
        return [(message["role"], _text(message)) for message in self.requests[-1]["messages"]]

    def seen(self) -> list[tuple[str, str]]:
        """The history without the system prompt."""
        return [(role, text) for role, text in self.history() if role not in ("system", "developer")]

    def roles(self) -> list[str]:
        return [role for role, _ in self.seen()]

    def results(self) -> list[str]:
        return [text for role, text in self.history() if role == "tool"]


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._scripts: dict[str, Script] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def script(self, *steps: Step) -> Script:
        script = Script(f"script-{uuid.uuid4().hex[:12]}")
        script.steps = steps
        self._scripts[script] = script
        return script

    def reply(self, request: Json) -> Reply:
        """Follows the script that a user named last."""
        messages = request["messages"]
        if fault := _history_fault(messages):
            return Fail(400, fault)
        replies = 0
        for message in reversed(messages):
            if message["role"] == "user" and (names := SCRIPT_NAME.findall(_text(message))):
                return self._scripts[names[-1]].reply(request, replies)
            replies += message["role"] == "assistant"
        return Say()


class _Handler(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A cancelled run or a killed server hangs up in mid-reply.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.reply(request)
        if isinstance(reply, Fail):
            self._json(reply.status, {"error": {"type": "invalid_request_error", "message": reply.message}})
        elif not request.get("stream"):
            self._json(200, whole(reply))
        else:
            self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
            for piece in streamed(reply):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _json(self, status: int, value: Json) -> None:
        body = json.dumps(value).encode()
        self._head(status, {"content-type": "application/json", "content-length": str(len(body))})
        self.wfile.write(body)

    def _head(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _history_fault(messages: list[Json]) -> str | None:
    unanswered: set[str] = set()
    used: set[str] = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "a tool result answers no call"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        calls = message.get("tool_calls") or []
        if message["role"] == "assistant" and not calls and not _text(message):
            return "an assistant message is empty"
        for call in calls:
            if not call["id"] or call["id"] in used:
                return "a call's id is blank or repeated"
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return "a call's arguments are not JSON"
            used.add(call["id"])
            unanswered.add(call["id"])
    return "a tool call has no result" if unanswered else None
