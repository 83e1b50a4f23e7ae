"""Turns that the tests of every protocol play on the default app."""

import uuid

from .model import Model, Script
from .replies import Call, Say

ADD = ("add", {"a": 40, "b": 2})
ANSWER = Say().text
# The parameters of `weather`, the tool that a client lends.
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def unique() -> str:
    return uuid.uuid4().hex[:12]


def guarded(model: Model) -> tuple[Script, str]:
    """A script that calls the tool that needs approval, and that call's label for `Server.effects`."""
    label = unique()
    return model.script(Call(("gated", {"label": label})), Say()), label


def borrowing(model: Model) -> Script:
    """A script that calls the client's `weather` tool, under whatever name the model was given for it."""

    def call(_attempt: int) -> Call:
        names = [tool["function"]["name"] for tool in script.requests[-1]["tools"]]
        [name] = [name for name in names if name.endswith("weather")]
        return Call((name, {"city": "Oslo"}))

    script = model.script(call, Say())
    return script
