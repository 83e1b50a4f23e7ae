"""Reads back what `encode` stored. Only checkpoints come through here, and never what a client sent."""

import dataclasses
from base64 import b64decode
from collections import deque
from collections.abc import Callable
from enum import Enum
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Send
from pydantic import BaseModel, RootModel

from . import classes, opaque

_Tagged = dict[str, Any]


def decode(data: Any) -> Any:
    if type(data) is dict:
        return _KINDS[data["$"]](data) if "$" in data else _fields(data)
    return [decode(item) for item in data] if type(data) is list else data


def _fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value if type(value) is str else decode(value) for name, value in fields.items()}


def _dict(tagged: _Tagged) -> object:
    keys = dict(tagged["keys"])
    return {decode(keys.get(name, name)): decode(value) for name, value in tagged["v"].items()}


def _message(tagged: _Tagged) -> object:
    fields = _fields(tagged["v"])
    kind = classes.find(tagged["class"]) if "class" in tagged else None
    if not (kind and issubclass(kind, BaseMessage)):
        kind = classes.MESSAGES.get(fields["type"], BaseMessage)
    defaults = {name: empty() for name, empty in classes.empty_defaults(kind).items()}
    return kind.model_construct(**defaults | fields)


def _send(tagged: _Tagged) -> object:
    options = {"timeout": decode(tagged["timeout"])} if "timeout" in tagged else {}
    return Send(tagged["v"]["node"], decode(tagged["v"]["args"]), **options)


def _instance(tagged: _Tagged) -> object:
    """As with LangGraph's own checkpointers, the data comes back bare if its class has gone or no longer takes it."""
    kind: Any = classes.find(tagged["class"]) or object
    data = decode(tagged["v"]) if tagged["$"] in ("enum", "root_model") else _fields(tagged["v"])
    try:
        if issubclass(kind, Enum):
            return kind(data)
        if issubclass(kind, RootModel):
            return kind.model_construct(data)
        if issubclass(kind, BaseModel):
            # It was validated when it was made, and a validator may not bear running twice.
            return kind.model_construct(data.keys() - tagged.get("unset", ()), **data)
        if dataclasses.is_dataclass(kind):
            return _dataclass(kind, data)
        return kind(**data) if issubclass(kind, tuple) else data
    except (AttributeError, TypeError, ValueError):
        return data


def _dataclass(kind: Any, values: dict[str, Any]) -> object:
    fields = [field for field in dataclasses.fields(kind) if field.name in values]
    instance = kind(**{field.name: values[field.name] for field in fields if field.init})
    # This sets what `__init__` does not take, and undoes what a second `__post_init__` did to the rest.
    for field in fields:
        object.__setattr__(instance, field.name, values[field.name])
    return instance


_KINDS: dict[str, Callable[[_Tagged], object]] = {
    "object": lambda tagged: _fields(tagged["v"]),
    "dict": _dict,
    "tuple": lambda tagged: tuple(decode(tagged["v"])),
    "set": lambda tagged: set(decode(tagged["v"])),
    "frozenset": lambda tagged: frozenset(decode(tagged["v"])),
    "deque": lambda tagged: deque(decode(tagged["v"]), tagged["maxlen"]),
    "bytes": lambda tagged: b64decode(tagged["v"]),
    "bytearray": lambda tagged: bytearray(b64decode(tagged["v"])),
    "int": lambda tagged: int(tagged["hex"], 16),
    "float": lambda tagged: float(tagged["text"]),
    "message": _message,
    "send": _send,
    "enum": _instance,
    "model": _instance,
    "root_model": _instance,
    "dataclass": _instance,
    "namedtuple": _instance,
    "opaque": opaque.unpack,
}
