"""Stands between a chat model and its provider.

It replaces the methods that each provider's class implements. All that LangChain does around them, such as callbacks
and streaming, stays as it is.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import wraps
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatGenerationChunk, ChatResult

from . import scope
from .model_call import ModelCall

_Method = Callable[..., Any]


def intercept() -> None:
    """Goes by the lookup of attributes, and so also covers a provider's class that is imported later."""
    look_up = BaseChatModel.__getattribute__

    def look_up_in_rehearsal(model: BaseChatModel, name: str) -> Any:
        real = look_up(model, name)
        if name not in _NAMES or not (line := scope.current.get()) or scope.is_in_model.get():
            return real
        if name in _TURNED_OFF:
            return _TURNED_OFF[name]

        # LangChain reads the signature to learn which arguments to pass.
        @wraps(real)
        def stand_in(messages: Any, *args: Any, **options: Any) -> Any:
            call = ModelCall(line, model, messages, options)
            return _STAND_INS[name](call, lambda: real(messages, *args, **options))

        return stand_in

    BaseChatModel.__getattribute__ = look_up_in_rehearsal  # type: ignore[method-assign, assignment]


def _generate(call: ModelCall, real: _Method) -> ChatResult:
    if given := call.ask():
        return given.whole()
    with call.listening() as heard, scope.holding(scope.is_in_model, True):
        result: ChatResult = real()
        heard += result.generations[:1]
    return result


async def _agenerate(call: ModelCall, real: _Method) -> ChatResult:
    if given := await call.aask():
        return given.whole()
    with call.listening() as heard, scope.holding(scope.is_in_model, True):
        result: ChatResult = await real()
        heard += result.generations[:1]
    return result


def _stream(call: ModelCall, real: _Method) -> Iterator[ChatGenerationChunk]:
    if given := call.ask():
        yield given.chunk()
        return
    with call.listening() as heard:
        chunks = real()
        while True:
            # Not held across the `yield`, where the reader's own code runs.
            with scope.holding(scope.is_in_model, True):
                chunk = next(chunks, None)
            if chunk is None:
                return
            heard.append(chunk)
            yield chunk


async def _astream(call: ModelCall, real: _Method) -> AsyncIterator[ChatGenerationChunk]:
    if given := await call.aask():
        yield given.chunk()
        return
    with call.listening() as heard:
        chunks = real()
        while True:
            with scope.holding(scope.is_in_model, True):
                chunk = await anext(chunks, None)
            if chunk is None:
                return
            heard.append(chunk)
            yield chunk


_STAND_INS: dict[str, Callable[[ModelCall, _Method], object]] = {
    "_generate": _generate,
    "_agenerate": _agenerate,
    "_stream": _stream,
    "_astream": _astream,
}
_TURNED_OFF = {
    # A cache would answer in the server's place, and keep scripted replies for later.
    "cache": False,
    # Without these, LangChain makes its events from `_stream`.
    "_stream_chat_model_events": None,
    "_astream_chat_model_events": None,
}
_NAMES = {*_STAND_INS, *_TURNED_OFF}
