"""What an endpoint or a policy is given, and what an endpoint may return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._records import Record, Thread, User


class Headers(dict[str, str]):
    """Names are kept in lower case, and looked up in any."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(name.lower())

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and super().__contains__(name.lower())

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.lower(), default)


class Request(Record):
    """An HTTP request. `request.params` and `request["params"]` are the same, and a field that is absent is `None`."""

    method: str
    path: str
    headers: Headers
    query: dict[str, str]
    params: dict[str, str]
    """What stood in place of `[name]` in the endpoint's path."""
    body: Any
    """Parsed JSON, or text, or bytes if it is not UTF-8."""
    user: User | None
    route_id: str | None
    """For `middleware`: the route that is called."""
    action: str | None
    """For `thread_access`: what the caller wants to do."""
    thread: Thread | None
    """For `thread_access`: the thread, if it exists."""
    approving: bool | None
    """For `thread_access`: whether the caller is asked about as an approver, who may need no other access."""
    schedule: dict[str, Any] | None
    """For the policy, at the tick of a schedule: its `id`, and the `context` that was stored with it."""


@dataclass
class Response:
    """An endpoint's answer, when it is more than JSON with status 200.

    A string is sent as text, bytes as they are, `None` as no body and anything else as JSON. To repeat a header, give
    `headers` as a list of pairs.
    """

    body: Any = None
    status: int = 200
    headers: Mapping[str, str] | Sequence[tuple[str, str]] | None = None
