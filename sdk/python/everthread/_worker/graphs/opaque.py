"""Values whose structure the server need not see: dates, decimals, arrays and the like. LangGraph serializes them."""

import re
from base64 import b64decode, b64encode
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from uuid import UUID

if TYPE_CHECKING:
    from langgraph.checkpoint.serde.base import SerializerProtocol

_SHOWN_AS_TEXT = (UUID, PurePath, tzinfo, IPv4Address, IPv4Network, IPv6Address, IPv6Network)


class UnstorableError(Exception):
    """Its text is the name of the type."""


def pack(value: object) -> dict[str, str]:
    try:
        form, data = _serializer().dumps_typed(value)
    except Exception as error:
        raise UnstorableError(type(value).__name__) from error
    return {"form": form, "data": b64encode(data).decode()}


def unpack(tagged: dict[str, Any]) -> Any:
    return _serializer().loads_typed((tagged["form"], b64decode(tagged["data"])))


def view(value: Any) -> object:
    """What LangGraph's server shows of `value`, which is null for a secret and for what it does not know."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return float(value) if value.is_finite() else None
    if isinstance(value, re.Pattern):
        return value.pattern
    if isinstance(value, _SHOWN_AS_TEXT):
        return str(value)
    method = next((name for name in ("model_dump", "dict", "tolist") if hasattr(type(value), name)), None)
    try:
        return getattr(value, method)() if method else None
    except Exception:
        return None


@cache
def _serializer() -> "SerializerProtocol":
    """Imported late, because an app that has only chains may not have LangGraph. It never uses pickle."""
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    return JsonPlusSerializer()
