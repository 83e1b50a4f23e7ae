"""The socket to the server. `crates/workers/src/protocol.rs` describes the frames."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from typing import Any

_DESCRIPTOR = 3
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(_DESCRIPTOR, False)
        self._writing = threading.Lock()
        self._tells: list[str] = []

    def __iter__(self) -> Iterator[tuple[str, int, Any]]:
        """Yields each frame's kind, id and body until the server closes its end."""
        with contextlib.suppress(ConnectionError), open(_DESCRIPTOR, "rb", 1 << 16, closefd=False) as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    kind, request_id, body = line.decode().split(" ", 2)
                    yield kind, int(request_id), json.loads(body)

    def send(self, kind: str, request_id: int, body: object) -> None:
        """Sends one frame, from any thread. `body` is plain JSON data."""
        self._write(f"{kind} {request_id} {_encode(body)}\n")

    def ask(self, request_id: int, number: int, body: object) -> None:
        self._write(f"ask {request_id} {number} {_encode(body)}\n")

    def tell(self, request_id: int, body: object) -> None:
        """Queues an ask that gets no reply. It is written by `flush`, or ahead of the next frame."""
        frame = f"ask {request_id} 0 {_encode(body)}\n"
        with self._writing:
            self._tells.append(frame)

    def flush(self) -> None:
        self._write("")

    def _write(self, frame: str) -> None:
        with self._writing, contextlib.suppress(ConnectionError):
            unwritten = memoryview("".join([*self._tells, frame]).encode())
            self._tells.clear()
            while unwritten:
                unwritten = unwritten[os.write(_DESCRIPTOR, unwritten) :]
