"""Writes a graph's data as tagged JSON.

Plain JSON data is itself. Anything else is `{"$": KIND, "v": VIEW, ...}`: the server shows clients the view, and the
rest is what `decode` needs. Whatever can hold a list keeps its structure, because the server stores equal parts once.
"""

import contextlib
import dataclasses
import json
import math
from base64 import b64encode
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from langchain_core.messages import BaseMessage
from pydantic import BaseModel, RootModel

from ..errors import MistakeError
from . import classes, opaque

# The server's limits. A tag counts as a level.
_MAX_DEPTH = 100
_EXACT_INTEGERS = range(-(2**63), 2**63)


class _TooDeepError(Exception):
    pass


def stored(value: object, channel: str) -> Any:
    """What `decode` turns into `value` again."""
    try:
        return _STORING.encode(value, 0)
    except _TooDeepError:
        problem = f"its {type(value).__name__} contains itself, or is nested too deeply"
    except opaque.UnstorableError as error:
        problem = f"it holds a value of type {error}"
    raise MistakeError(f"`{channel}` cannot be stored: {problem}")


def shown(value: object) -> Any:
    """For a value that is never read back. What has no JSON form is null."""
    try:
        return _SHOWING.encode(value, 0)
    except _TooDeepError:
        if not isinstance(value, dict):
            return None
        return {"$": "object", "v": {str(key): _shown_or_null(item) for key, item in value.items()}}


def _shown_or_null(value: object) -> Any:
    try:
        return _SHOWING.encode(value, 2)
    except _TooDeepError:
        return None


class _Encoder:
    def __init__(self, *, stores: bool) -> None:
        self._stores = stores

    def encode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str or value is None or kind is bool:
            return value
        if depth > _MAX_DEPTH:
            raise _TooDeepError
        if kind is dict:
            return self._mapping(value, depth)
        if kind is list:
            return self._items(value, depth + 1)
        if kind is int or kind is float:
            return _number(value)
        # Pydantic's `isinstance` is slow, and this runs for each token and each message of the state.
        if BaseMessage in kind.__mro__:
            return self._message(value, depth + 2)
        return self._instance(value, depth + 2) or self._builtin(value, depth)

    def _items(self, items: Iterable[object], depth: int) -> list[Any]:
        return [self.encode(item, depth) for item in items]

    def _fields(self, fields: Iterable[tuple[str, object]], depth: int) -> dict[str, Any]:
        return {name: self.encode(value, depth) for name, value in fields}

    def _mapping(self, value: Mapping[Any, object], depth: int) -> dict[str, Any]:
        fields = {key: self.encode(item, depth + 1) for key, item in value.items() if type(key) is str}
        if len(fields) == len(value):
            return {"$": "object", "v": fields} if "$" in fields else fields
        view, keys = {}, {}
        for key, item in value.items():
            name = key
            if type(key) is not str:
                encoded = self.encode(key, depth + 2)
                name = _key_name(encoded)
                while name in fields or name in view:
                    name += "'"
                keys[name] = encoded
            view[name] = fields[name] if name in fields else self.encode(item, depth + 2)
        return {"$": "dict", "v": view, "keys": list(map(list, keys.items()))}

    def _message(self, message: BaseMessage, depth: int) -> dict[str, Any]:
        empty = classes.empty_defaults(type(message))
        fields = {
            name: value if type(value) is str else self.encode(value, depth)
            for name, value in vars(message).items()
            if type(value) is not empty.get(name) or value
        }
        if extra := message.__pydantic_extra__:
            fields.update(self._fields(extra.items(), depth))
        if type(message) is classes.MESSAGES.get(fields["type"]):
            return {"$": "message", "v": fields}
        return {"$": "message", "v": fields, "class": classes.name_of(type(message))}

    def _instance(self, value: Any, depth: int) -> dict[str, Any] | None:
        """None unless the value is made again from its class and its fields."""
        kind = type(value)
        name = classes.name_of(kind)
        if isinstance(value, Enum):
            return {"$": "enum", "v": self.encode(value.value, depth), "class": name}
        if isinstance(value, BaseModel):
            return self._model(value, name, depth)
        if name == "langgraph.types:Send":
            send = {"$": "send", "v": {"node": value.node, "args": self.encode(value.arg, depth)}}
            timeout = getattr(value, "timeout", None)
            return {**send, "timeout": self.encode(timeout, depth)} if timeout else send
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return {"$": "namedtuple", "v": self._fields(value._asdict().items(), depth), "class": name}
        if dataclasses.is_dataclass(kind) and not isinstance(value, BaseException):
            fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(kind)}
            if name == "langgraph.types:Interrupt" and fields.get("response_schema") is None:
                fields.pop("response_schema", None)
            return {"$": "dataclass", "v": self._fields(fields.items(), depth), "class": name}
        return None

    def _model(self, model: BaseModel, name: str, depth: int) -> dict[str, Any] | None:
        if not classes.dumps_its_fields(type(model)):
            return None
        if isinstance(model, RootModel):
            return {"$": "root_model", "v": self.encode(model.root, depth), "class": name}
        declared = type(model).model_fields
        values = {field: value for field, value in vars(model).items() if field in declared} | (model.model_extra or {})
        try:
            fields = self._fields(values.items(), depth)
        except opaque.UnstorableError as in_field:
            # The annotation of the field may say how to write it.
            with contextlib.suppress(opaque.UnstorableError):
                return {"$": "opaque", "v": shown(opaque.view(model)), **opaque.pack(model)}
            raise in_field
        return {"$": "model", "v": fields, "class": name, "unset": sorted(values.keys() - model.model_fields_set)}

    def _builtin(self, value: Any, depth: int) -> Any:
        """A subclass comes back as its base, as it does from LangGraph's own checkpointers."""
        if isinstance(value, tuple):
            return {"$": "tuple", "v": self._items(value, depth + 2)}
        if isinstance(value, set | frozenset):
            # A set's own order changes from process to process.
            items = sorted(self._items(value, depth + 2), key=_sort_key)
            return {"$": "set" if isinstance(value, set) else "frozenset", "v": items}
        if isinstance(value, deque):
            return {"$": "deque", "v": self._items(value, depth + 2), "maxlen": value.maxlen}
        if isinstance(value, bytes | bytearray):
            return {"$": "bytes" if isinstance(value, bytes) else "bytearray", "v": b64encode(value).decode()}
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, list):
            return self._items(value, depth + 1)
        if isinstance(value, int | float):
            return _number(int(value) if isinstance(value, int) else float(value))
        if isinstance(value, BaseException):
            return repr(value) if self._stores else {"error": type(value).__name__, "message": str(value)}
        view = _SHOWING.encode(opaque.view(value), depth + 2)
        return {"$": "opaque", "v": view, **opaque.pack(value)} if self._stores else view


_STORING = _Encoder(stores=True)
_SHOWING = _Encoder(stores=False)


def _number(value: float) -> object:
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$": "float", "v": None, "text": repr(value)}
    if value in _EXACT_INTEGERS:
        return value
    # Python refuses to write thousands of decimal digits.
    return {"$": "int", "v": str(value) if value.bit_length() < 10_000 else None, "hex": hex(value)}


def _key_name(key: Any) -> str:
    view = key["v"] if isinstance(key, dict) and "$" in key else key
    return view if isinstance(view, str) else json.dumps(view)


def _sort_key(item: object) -> tuple[bool, float, str]:
    return (False, item, "") if isinstance(item, int | float) else (True, 0, json.dumps(item))
