"""What hooks are given, and what they may return. At run time each of these is a dict."""

from typing import Any, Literal, TypedDict


class ModelMessage(TypedDict):
    """The text of one message that a model is about to be sent."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str


class ModelRequest(TypedDict):
    """The first argument of `before_model`."""

    system: str
    messages: list[ModelMessage]
    purpose: Literal["reply", "summary", "title"]


class BeforeModel(TypedDict, total=False):
    """What `before_model` may return."""

    system: str
    messages: list[ModelMessage]
    """As many as it was given, with the same roles."""
    reply: str
    """Answers without the model."""


class _Call(TypedDict):
    id: str
    name: str
    args: dict[str, Any]


class ToolCall(_Call, total=False):
    """The first argument of `before_tool` and `after_tool`."""

    failed: bool
    """Present in `after_tool` if the tool failed. The result is then the text of its error."""


class BeforeTool(TypedDict, total=False):
    """What `before_tool` may return."""

    args: dict[str, Any]
    deny: str
    """The reason, which the model reads."""
    ask: str
    """The message of an interrupt that no allow rule answers."""
    by: str | list[str] | None
    """The roles that answer `ask`. Without any, the thread's owner does."""


class AfterTool(TypedDict, total=False):
    """What `after_tool` may return."""

    result: Any


class Event(TypedDict):
    """The first argument of `on_event`. An event that comes again has the same `id`."""

    id: str
    type: str
    """Such as `run.completed`, `interrupt.raised`, `handover.requested` or `feedback.given`."""
    timestamp: str
    data: dict[str, Any]
