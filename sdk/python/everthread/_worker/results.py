"""Turns what users' code returns into plain JSON data, or says where that cannot be done."""

import dataclasses
import math
from collections import deque
from collections.abc import KeysView, Mapping, ValuesView
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .errors import MistakeError

# The server's limits.
_MAX_DEPTH = 100
_EXACT_INTEGERS = range(-(2**63), 2**64)


class _NotJsonError(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[str | int] = []


def plain(value: object, name: str = "result") -> Any:
    try:
        return _convert(value, set())
    except _NotJsonError as error:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.path[:8])
        raise MistakeError(f"not JSON: {name}{''.join(steps)} {error.problem}") from None


def _convert(value: Any, parents: set[int]) -> object:
    if isinstance(value, Enum):
        return _convert(value.value, parents)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if int(value) in _EXACT_INTEGERS else str(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise _NotJsonError("is NaN" if math.isnan(value) else "is infinite")
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)

    if id(value) in parents:
        raise _NotJsonError("contains itself")
    if len(parents) == _MAX_DEPTH:
        raise _NotJsonError(f"is nested more than {_MAX_DEPTH} levels deep")
    parents.add(id(value))
    converted = _container(value, parents)
    parents.remove(id(value))
    return converted


def _container(value: Any, parents: set[int]) -> object:
    if isinstance(value, Mapping):
        return {(name := _key(key)): _member(name, item, parents) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        # A set's own order changes from process to process.
        items = [_member(index, item, parents) for index, item in enumerate(value)]
        return sorted(items, key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    if isinstance(value, list | tuple | range | deque | KeysView | ValuesView):
        return [_member(index, item, parents) for index, item in enumerate(value)]
    if dataclasses.is_dataclass(type(value)):
        return {f.name: _member(f.name, getattr(value, f.name), parents) for f in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        return _convert(value.model_dump(mode="json"), parents)
    raise _NotJsonError(f"is of type {type(value).__name__}")


def _member(step: str | int, value: object, parents: set[int]) -> object:
    try:
        return _convert(value, parents)
    except _NotJsonError as error:
        error.path.insert(0, step)
        raise


def _key(key: object) -> str:
    name = _convert(key, set())
    if isinstance(name, list | dict):
        raise _NotJsonError(f"has a key of type {type(key).__name__}")
    if name is None or isinstance(name, bool):
        return {None: "null", True: "true", False: "false"}[name]
    return str(name)
