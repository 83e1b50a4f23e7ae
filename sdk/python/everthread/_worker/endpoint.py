"""A file loaded as an endpoint, and HTTP's two messages as they cross the channel."""

import base64
from collections.abc import Mapping
from typing import Any

from .._http import Headers, Request, Response
from .._records import Thread, User
from . import imports
from .call import Call
from .errors import MistakeError
from .functions import Function
from .results import plain

_HTTP_FIELDS = ("method", "path", "headers", "query", "params", "body")
_FIELDS = (*_HTTP_FIELDS, "user", "route_id", "action", "thread", "approving", "schedule")


class Endpoint:
    def __init__(self, file: str) -> None:
        self._function = Function(imports.load(file), "endpoint", "request, ctx")
        self.is_async = self._function.is_async

    def describe(self) -> None:
        return None

    def invoke(self, call: Call) -> object:
        return self._function(request_of(call.request["input"]), ctx=call.context())

    def result(self, value: object) -> object:
        if not isinstance(value, Response):
            return {"status": 200, "headers": [], "json": plain(value)}
        if not (isinstance(value.status, int) and 200 <= value.status <= 599):
            raise MistakeError(f"a Response's status is a number from 200 to 599, not {value.status!r}")
        return {"status": int(value.status), "headers": _headers(value.headers), **_body(value.body)}


def request_of(sent: dict[str, Any]) -> Request:
    request = Request(dict.fromkeys(_FIELDS) | sent)
    if (encoded := request.pop("body_base64", None)) is not None:
        request["body"] = base64.b64decode(encoded)
    for name, kind in ("headers", Headers), ("user", User), ("thread", Thread):
        if request[name] is not None:
            request[name] = kind(request[name])
    return request


def _headers(headers: Any) -> list[list[str]]:
    pairs = []
    for pair in headers.items() if isinstance(headers, Mapping) else headers or ():
        match pair:
            case (str(name), str() | int() as value):
                pairs.append([name, str(value)])
            case _:
                raise MistakeError(f"a Response's header is a name and a text, not {pair!r}")
    return pairs


def _body(body: object) -> dict[str, object]:
    if body is None:
        return {}
    if isinstance(body, str):
        return {"text": body}
    if isinstance(body, bytes | bytearray | memoryview):
        return {"base64": base64.b64encode(body).decode()}
    return {"json": plain(body, "body")}
