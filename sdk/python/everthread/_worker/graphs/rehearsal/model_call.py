"""What the shim and the server say to each other about one call of a chat model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, message_chunk_to_message
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from ...errors import summary
from ..encode import shown
from ..line import Line
from .options import output_of, tools_of
from .outages import is_outage


class GivenReply:
    """The server's reply, in the shapes that a provider's class returns."""

    def __init__(self, message: dict[str, Any], options: dict[str, Any]) -> None:
        self._calls = message.get("tool_calls") or []
        # OpenAI's client parses the reply for a pydantic class, and `with_structured_output` reads only that.
        is_parsed = isinstance(options.get("response_format"), type) and not self._calls
        self._fields: dict[str, Any] = {
            "content": message["content"],
            "additional_kwargs": {"parsed": json.loads(message["content"])} if is_parsed else {},
            "response_metadata": {"finish_reason": "tool_calls" if self._calls else "stop"},
        }

    def whole(self) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(**self._fields, tool_calls=self._calls))])

    def chunk(self) -> ChatGenerationChunk:
        calls = [
            tool_call_chunk(id=call["id"], name=call["name"], args=json.dumps(call["args"]), index=index)
            for index, call in enumerate(self._calls)
        ]
        message = AIMessageChunk(**self._fields, tool_call_chunks=calls, chunk_position="last")
        return ChatGenerationChunk(message=message)


class ModelCall:
    def __init__(self, line: Line, model: BaseChatModel, messages: list[BaseMessage], options: dict[str, Any]) -> None:
        self._line = line
        self._options = {name: value for name, value in options.items() if name != "run_manager"}
        self._number: int | None = None
        labels = model._get_ls_params(**self._options)
        self._request = {
            "provider": labels.get("ls_provider"),
            "model": labels.get("ls_model_name"),
            "messages": shown(messages),
            "tools": shown(tools_of(options)),
            "output": shown(output_of(options)),
        }

    def ask(self) -> GivenReply | None:
        """None if the real model is to be called."""
        return self._read(self._line.ask("model_call", self._request))

    async def aask(self) -> GivenReply | None:
        return self._read(await self._line.aask("model_call", self._request))

    @contextmanager
    def listening(self) -> Iterator[list[ChatGeneration]]:
        """Tells the server how the real call ends. The list is for its reply, whole or in chunks."""
        heard: list[Any] = []
        try:
            yield heard
        except Exception as error:
            self._tell(error=summary(error), is_outage=is_outage(error))
            raise
        except GeneratorExit:
            # The graph has read as much of the stream as it wants.
            self._tell_reply(heard)
            raise
        self._tell_reply(heard)

    def _read(self, reply: dict[str, Any]) -> GivenReply | None:
        self._number = reply.get("call")
        return GivenReply(reply["message"], self._options) if "message" in reply else None

    def _tell_reply(self, heard: list[Any]) -> None:
        if not heard:
            self._tell(error="the model gave no reply", is_outage=False)
            return
        whole = heard[0] + heard[1:] if heard[1:] else heard[0]
        self._tell(message=shown(message_chunk_to_message(whole.message)))

    def _tell(self, **outcome: object) -> None:
        self._line.tell("model_heard", {"call": self._number, **outcome}, at_once=True)
