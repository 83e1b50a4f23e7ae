"""`ctx` and its parts."""

import threading
from dataclasses import dataclass, field
from typing import Any


class User(dict[str, Any]):
    """The thread's owner. `user.id` and `user["id"]` are the same."""

    id: str
    roles: list[str]
    admin: bool

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"a user has no {name!r}") from None


class Signal:
    """Tells a synchronous function that its call was cancelled. An `async` one gets `CancelledError` as well."""

    def __init__(self, event: threading.Event | None = None) -> None:
        self._event = event or threading.Event()

    @property
    def aborted(self) -> bool:
        """Whether the call was cancelled."""
        return self._event.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        """Blocks until the call is cancelled or `timeout` seconds have passed, and returns `aborted`."""
        return self._event.wait(timeout)


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a call knows about its thread. Take it as a parameter named `ctx`."""

    thread_id: str
    agent_id: str
    call_id: str
    """Stays the same when an idempotent call runs again."""
    user: User
    approved_by: str | None = None
    """Who approved this call, if it needed approval."""
    context: dict[str, Any] = field(default_factory=dict)
    signal: Signal = field(default_factory=Signal)
