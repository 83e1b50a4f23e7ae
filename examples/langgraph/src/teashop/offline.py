"""Stands in for a model, so that the example needs no key."""

from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class OfflineModel(BaseChatModel):
    """Told of something broken, it looks the order up and refunds it."""

    @property
    def _llm_type(self) -> str:
        return "offline"

    def bind_tools(self, *args: Any, **kwargs: Any) -> "OfflineModel":
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=_reply_to(messages[-1]))])


def _reply_to(message: BaseMessage) -> AIMessage:
    match message:
        case ToolMessage(name="lookup_order"):
            return _call("refund", order_id="A-1001", amount=89)
        case ToolMessage(status="success"):
            return AIMessage(f"I am sorry about the teapot. {message.text}")
        case ToolMessage():
            return AIMessage("I am sorry, but the refund was not approved.")
    return _call("lookup_order") if "broken" in message.text else AIMessage('Try "My teapot is broken".')


def _call(tool: str, **args: Any) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": f"call_{uuid4().hex}", "name": tool, "args": args}])
