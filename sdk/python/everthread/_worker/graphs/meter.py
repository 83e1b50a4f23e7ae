"""Tells the server of each call of a model, for its ledger and its budgets."""

from asyncio import CancelledError
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from ..._link import ContextError
from .encode import shown
from .line import Line

_current: ContextVar[BaseCallbackHandler | None] = ContextVar("meter", default=None)
register_configure_hook(_current, inheritable=True)


def start_meter(line: Line, task: Mapping[str, Any]) -> BaseCallbackHandler:
    """Meters the rest of this asyncio task, also a model that is called with callbacks of its own.

    The result belongs in the run's config, which is all that reaches a thread that users' code has started.
    """
    meter = _AskingMeter(line) if task.get("asks_for_models") else _Meter(line)
    _current.set(meter)
    return meter


class _Meter(BaseCallbackHandler):
    """It stops a model with `CancelledError`, because LangChain logs and swallows a callback's `Exception`."""

    # A handler that is not inline costs a task and a thread for each token.
    run_inline = True
    ignore_agent = ignore_chain = ignore_custom_event = ignore_retriever = ignore_retry = True

    def __init__(self, line: Line) -> None:
        self._line = line
        self._streamed: dict[UUID, int] = {}

    def on_chat_model_start(self, serialized: object, messages: list[list[BaseMessage]], **run: Any) -> Any:
        self._line.tell("model_started", self._start(messages, run), at_once=True)

    def on_llm_start(self, serialized: object, prompts: list[str], **run: Any) -> Any:
        self._line.tell("model_started", self._start(prompts, run), at_once=True)

    def on_llm_new_token(self, token: object, *, run_id: UUID, **_: Any) -> None:
        self._stop_if_cancelled()
        self._streamed[run_id] = self._streamed.get(run_id, 0) + _size(token)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, response)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, response: LLMResult | None = None, **_: Any) -> None:
        self._end(run_id, response or LLMResult(generations=[]))

    def _stop_if_cancelled(self) -> None:
        """A synchronous node's thread outlives the cancel of its run, and must not go on spending."""
        if self._line.is_cancelled:
            raise CancelledError

    def _start(self, prompt: object, run: dict[str, Any]) -> dict[str, Any]:
        self._stop_if_cancelled()
        labels = run.get("metadata") or {}
        provider, model = (str(labels[key]) if labels.get(key) else None for key in ("ls_provider", "ls_model_name"))
        return {"call": str(run["run_id"]), "provider": provider, "model": model, "bytes": _size(prompt)}

    def _end(self, run_id: UUID, response: LLMResult) -> None:
        outputs = [getattr(one, "message", one.text) for choices in response.generations for one in choices]
        reply = next((output for output in outputs if isinstance(output, AIMessage)), None)
        usage = (reply and reply.usage_metadata) or _reported_usage(response)
        size = max(_size(outputs), self._streamed.pop(run_id, 0))
        ended = {"call": str(run_id), "message": reply and reply.id, "usage": shown(usage), "bytes": size}
        self._line.tell("model_ended", ended, at_once=True)


class _AskingMeter(_Meter):
    """Waits for the server's leave. For a synchronous caller, LangChain runs these on an event loop of its own."""

    async def on_chat_model_start(self, serialized: object, messages: list[list[BaseMessage]], **run: Any) -> None:
        await self._ask(self._start(messages, run))

    async def on_llm_start(self, serialized: object, prompts: list[str], **run: Any) -> None:
        await self._ask(self._start(prompts, run))

    async def _ask(self, started: dict[str, Any]) -> None:
        try:
            await self._line.aask("model_started", started)
        except ContextError as refusal:
            raise CancelledError(str(refusal)) from None


def _reported_usage(response: LLMResult) -> dict[str, int] | None:
    """A model that is not a chat model has no `usage_metadata`, and often reports in OpenAI's words."""
    match response.llm_output:
        case {"token_usage": {"prompt_tokens": int(read), "completion_tokens": int(written)}}:
            return {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    return None


def _size(value: object) -> int:
    """Roughly the bytes of text in a prompt or a reply. Pictures and files are not text."""
    if isinstance(value, str):
        return len(value) if value.isascii() else len(value.encode(errors="replace"))
    if isinstance(value, list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return _size(value.get("text") or value.get("reasoning") or value.get("thinking"))
    if isinstance(value, BaseMessage):
        calls = vars(value).get("tool_calls")
        return _size(value.content) + (len(str(calls)) if calls else 0)
    return 0
