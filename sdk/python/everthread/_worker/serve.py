"""Takes requests from the server and hands each to the thread that should run it.

Imports run on the main thread, where libraries expect them. A second thread reads requests and never runs users' code,
so a cancel or a reply is always heard.
"""

import io
import os
import queue
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from . import imports
from .call import GRAPH_KINDS, Call, Entry
from .channel import Channel
from .checks import Checks
from .endpoint import Endpoint
from .errors import line_running, thrown, unloadable
from .functions import Handler, Workflow
from .hooks import Hooks
from .policy import Policy
from .threads import Threads
from .tool import Tool

_KINDS: dict[str, Callable[[str], Entry]] = {
    "tool": Tool,
    "handler": Handler,
    "workflow": Workflow,
    "endpoint": Endpoint,
    "policy": Policy,
    "hooks": Hooks,
}


class _Key(NamedTuple):
    kind: str
    file: str
    export: str | None
    """Which graph, chain or check of the file is meant. A probe names none."""


class Worker:
    def __init__(self) -> None:
        self._channel = Channel()
        self._threads = Threads()
        self._calls: dict[int, Call] = {}
        self._entries: dict[_Key, Entry] = {}
        self._to_import: queue.SimpleQueue[Call | None] = queue.SimpleQueue()

    def serve(self) -> None:
        self._channel.send("ready", 0, None)
        threading.Thread(target=self._listen, daemon=True).start()
        while call := self._to_import.get():
            key = _key(call.request)
            try:
                if key not in self._entries:
                    self._entries[key] = _load(key)
            except BaseException as error:
                call.answer("unloadable", unloadable(error, key.file))
            else:
                self._start(call, self._entries[key])

    def _listen(self) -> None:
        try:
            for kind, request_id, body in self._channel:
                if kind == "request" and body["op"] == "probe" and (entry := self._entries.get(_key(body))):
                    # Every call is preceded by one of these, so it is spared the making of a `Call`.
                    _when_responsive(entry, partial(self._channel.send, "result", request_id, None))
                elif kind == "request":
                    answer, ask = partial(self._answer, request_id), partial(self._channel.ask, request_id)
                    idle = partial(self._channel.send, "idle", request_id)
                    tell = partial(self._channel.tell, request_id)
                    self._calls[request_id] = Call(body, answer, ask, idle, tell, self._channel.flush)
                    self._route(self._calls[request_id])
                elif kind == "reply" and (call := self._calls.get(request_id)):
                    call.asks.reply(body)
                elif kind == "cancel" and (call := self._calls.get(request_id)):
                    call.cancel()
        finally:
            self._to_import.put(None)

    def _route(self, call: Call) -> None:
        key = _key(call.request)
        if call.request["op"] == "locate":
            call.answer("result", line_running(threading.main_thread(), key.file))
        elif entry := self._entries.get(key):
            self._start(call, entry)
        else:
            self._to_import.put(call)

    def _start(self, call: Call, entry: Entry) -> None:
        if call.request["op"] == "describe":
            call.settle(entry.describe)
            return
        if call.request["op"] == "probe":
            _when_responsive(entry, partial(call.answer, "result", None))
            return
        try:
            self._threads.run(partial(call.run, entry))
        except RuntimeError as out_of_threads:
            call.answer("threw", thrown(out_of_threads))

    def _answer(self, request_id: int, kind: str, body: object) -> None:
        self._channel.send(kind, request_id, body)
        self._calls.pop(request_id, None)


def _key(request: dict[str, Any]) -> _Key:
    kind = request["entry"]["kind"]
    export = (request.get("input", request) if kind in GRAPH_KINDS else request).get("export")
    return _Key(kind, _absolute(request["entry"]["file"]), export)


def _load(key: _Key) -> Entry:
    if key.kind in GRAPH_KINDS:
        from .graphs import exports

        return exports.load(*key)
    if key.kind == "check":
        return Checks(key.file, key.export)
    return _KINDS[key.kind](key.file)


@cache
def _absolute(file: str) -> str:
    return os.path.normpath(os.path.join(imports.ROOT, file))


def _when_responsive(entry: Entry, answer: Callable[[], None]) -> None:
    """Answers a probe. For `async` code the event loop does, if there is one yet, since it may be blocked."""
    soon = getattr(sys.modules.get(f"{__package__}.event_loop"), "soon", None) if entry.is_async else None
    if soon:
        soon(answer)
    else:
        answer()


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    # The programs that users' code starts should find the same packages, and leave no __pycache__ either.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if sys.prefix != sys.base_prefix:
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    imports.install()
    Worker().serve()
