"""What a case's `check` is given. At run time each of these is a dict."""

from typing import Any

from ._records import Record


class TurnCall(Record):
    """A call of a tool."""

    name: str
    args: dict[str, Any]
    ran_with: dict[str, Any] | None
    """What the tool or its mock got, if it ran. A hook or an approver may have changed the arguments."""
    status: str | None
    result: Any


class TurnMessage(Record):
    """The text of a message."""

    role: str
    text: str


class Turn(Record):
    """What happened in one turn of a case. `turn.text` and `turn["text"]` are the same."""

    status: str
    error: str | None
    text: str
    output: Any
    calls: list[TurnCall]
    asks: list[str]
    messages: list[TurnMessage]
