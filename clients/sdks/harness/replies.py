"""What the scripted model can answer. A reply that succeeds is the choices of a Chat Completions stream."""

import json
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .wait import PATIENCE

Json = dict[str, Any]

# What every reply that succeeds has used.
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


class Say:
    """Streams "w0 ", "w1 " and so on, or the given words.

    After `pause_after` words, it sets `paused` and waits for `release()`.
    """

    def __init__(
        self, words: int | list[str] = 3, pause_after: int | None = None, reasoning: Sequence[str] = ()
    ) -> None:
        self._words = [f"w{i} " for i in range(words)] if isinstance(words, int) else words
        self._pause_after, self._reasoning = pause_after, reasoning
        self._released = threading.Event()
        self.paused = threading.Event()
        self.text = "".join(self._words)

    def release(self) -> None:
        self._released.set()

    def __iter__(self) -> Iterator[Json]:
        yield _choice({"role": "assistant", "content": ""})
        for thought in self._reasoning:
            yield _choice({"reasoning_content": thought})
        for i, word in enumerate(self._words):
            if i == self._pause_after:
                self.paused.set()
                # It never goes on by itself, or a server that holds words back until the end would pass.
                if not self._released.wait(PATIENCE):
                    return
            yield _choice({"content": word})
        yield _choice({}, "stop")


class Slow(Say):
    """Six words, with a pause after "w0 w1 w2 ". A test releases it on seeing those, which shows that they streamed."""

    def __init__(self) -> None:
        super().__init__(words=6, pause_after=3)


class Call:
    """Calls tools, each given as (name, arguments). The arguments are split over two chunks."""

    def __init__(self, *calls: tuple[str, Json]) -> None:
        self._calls = calls
        self.ids = [f"call_{uuid.uuid4().hex[:12]}" for _ in calls]

    def __iter__(self) -> Iterator[Json]:
        yield _choice({"role": "assistant", "content": None})
        for i, (name, arguments) in enumerate(self._calls):
            text = json.dumps(arguments)
            function = {"name": name, "arguments": text[:1]}
            yield _choice({"tool_calls": [{"index": i, "id": self.ids[i], "type": "function", "function": function}]})
            yield _choice({"tool_calls": [{"index": i, "function": {"arguments": text[1:]}}]})
        yield _choice({}, "tool_calls")


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"


Reply = Iterable[Json] | Fail


def streamed(choices: Iterable[Json]) -> Iterator[bytes]:
    """The events of a stream. A reply that stops short of its finish reason gets no usage and no end mark."""
    head = _head("chat.completion.chunk")
    for choice in choices:
        yield _event({**head, "choices": [choice]})
        if choice["finish_reason"]:
            yield _event({**head, "choices": [], "usage": USAGE}) + b"data: [DONE]\n\n"


def whole(choices: Iterable[Json]) -> Json:
    """The body for a request that does not stream."""
    text, finish = "", None
    calls: list[Json] = []
    for choice in choices:
        text += choice["delta"].get("content") or ""
        finish = choice["finish_reason"]
        for call in choice["delta"].get("tool_calls", []):
            if "id" in call:
                calls.append(call)
            else:
                calls[-1]["function"]["arguments"] += call["function"]["arguments"]
    message = {"role": "assistant", "content": text, **({"tool_calls": calls} if calls else {})}
    only = {"index": 0, "message": message, "finish_reason": finish}
    return {**_head("chat.completion"), "choices": [only], "usage": USAGE}


def _choice(delta: Json, finish: str | None = None) -> Json:
    return {"index": 0, "delta": delta, "finish_reason": finish}


def _head(kind: str) -> Json:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": 0, "model": "m"}


def _event(chunk: Json) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()
