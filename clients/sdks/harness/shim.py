"""A worker's shim with no server. The test speaks the frames of crates/workers/src/protocol.rs in its place."""

import itertools
import json
import socket
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .server import ENVIRONMENT
from .wait import PATIENCE

SDK = Path(__file__).parents[3] / "sdk"
COMMANDS = {"py": [sys.executable, f"{SDK}/python/everthread_worker.py"], "js": ["node", f"{SDK}/node/worker/main.js"]}


@dataclass
class Answer:
    kind: str = ""
    body: Any = None
    asked: dict[str, list[Any]] = field(default_factory=dict)
    """The arguments of the request's asks and tells, by their method."""


class Shim:
    def __init__(self, language: str, folder: Path, variables: Mapping[str, str]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            # A shim expects its socket as descriptor 3.
            command = ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", *COMMANDS[language]]
            environment = {**ENVIRONMENT, **variables}
            self._process = subprocess.Popen(command, cwd=folder, env=environment, stdin=theirs.fileno())
            ours.settimeout(3 * PATIENCE)
            self._frames = ours.makefile("rwb")
        self._ids = itertools.count(1)
        assert self._frames.readline().startswith(b"ready")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._frames.close()

    def request(self, body: object, **reply: object) -> Answer:
        """Each ask gets `reply`, which is a `value` or an `error`."""
        id, answer = next(self._ids), Answer()
        self._send("request", id, body)
        while True:
            kind, _, rest = self._frames.readline().decode().split(" ", 2)
            if kind != "ask":
                answer.kind, answer.body = kind, json.loads(rest)
                return answer
            number, _, text = rest.partition(" ")
            ask = json.loads(text)
            answer.asked.setdefault(ask["method"], []).append(ask["args"])
            if number != "0":
                assert reply, f"nothing should be asked, and yet: {ask}"
                self._send("reply", id, {"n": int(number), **reply})

    def _send(self, kind: str, id: int, body: object) -> None:
        self._frames.write(f"{kind} {id} {json.dumps(body)}\n".encode())
        self._frames.flush()
