"""`ctx` and its parts."""

import base64
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ._link import Answer, ContextError, Link, NoLink, wait
from ._records import Child, Effect, File, Message, MessagePage, Status, User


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


class Children:
    """`ctx.children`, which works with or without being called."""

    def __init__(self, fetch: Callable[[], Answer[list[Child]]]) -> None:
        self._fetch = fetch

    def __call__(self) -> Answer[list[Child]]:
        return self._fetch()

    def __await__(self) -> Generator[Any, None, list[Child]]:
        return self._fetch().__await__()

    def __iter__(self) -> Iterator[Child]:
        yield from self._fetch()


@dataclass(frozen=True, kw_only=True)
class Context:
    """A call's access to its thread. Take it as a parameter named `ctx`.

    In an `async` function, await its methods; one that is not awaited still happens. In a sync function they are plain
    calls that block. They raise `ContextError` when they fail.
    """

    thread_id: str
    agent_id: str
    call_id: str | None = None
    """Only a tool has one. It stays the same when an idempotent call runs again."""
    user: User
    """The thread's owner."""
    approved_by: str | None = None
    """Who approved this call, if it needed approval."""
    context: dict[str, Any] = field(default_factory=dict)
    signal: Signal = field(default_factory=Signal)
    _link: Link = field(default_factory=NoLink, repr=False, compare=False)
    _is_relative: bool = field(default=False, repr=False)

    def env(self, name: str) -> Answer[str]:
        """The value of a variable. An unknown name is an error."""
        return self._ask("env", {"name": name})

    def instance_env(self, name: str) -> Answer[str]:
        """The app's own value of a variable, which a thread cannot replace. An unknown name is an error."""
        return self._ask("instance_env", {"name": name})

    def get_messages(
        self,
        *,
        limit: int | None = None,
        offset: int | None = None,
        order: Literal["asc", "desc"] | None = None,
        include_silent: bool | None = None,
        max_depth: int | None = None,
    ) -> Answer[MessagePage]:
        """A page of the thread's messages, oldest first unless `order` is "desc"."""
        args = given(limit=limit, offset=offset, order=order, include_silent=include_silent, max_depth=max_depth)
        return self._ask("get_messages", args)

    def get_message(self, id: str) -> Answer[Message | None]:
        """One message, or `None` if the thread has none with that id."""
        return self._ask("get_message", {"id": id})

    def inject_message(
        self, role: str, content: str, *, silent: bool | None = None, metadata: Mapping[str, Any] | None = None
    ) -> Answer[Message]:
        """Adds a message to the thread now, and returns it."""
        args = {"role": role, "content": content, **given(silent=silent, metadata=metadata)}
        return self._ask("inject_message", args)

    def queue_message(
        self, role: str, content: str, *, silent: bool | None = None, metadata: Mapping[str, Any] | None = None
    ) -> Answer[str]:
        """Queues a message for the thread to act on, and returns its id."""
        args = {"role": role, "content": content, **given(silent=silent, metadata=metadata)}
        return self._ask("queue_message", args)

    def update_message(
        self, id: str, *, content: str | None = None, metadata: Mapping[str, Any] | None = None
    ) -> Answer[Message]:
        """Changes a message, and returns it as it is now."""
        return self._ask("update_message", {"id": id, **given(content=content, metadata=metadata)})

    def delete_message(self, id: str) -> Answer[bool]:
        """Deletes a message, and returns whether there was one."""
        return self._ask("delete_message", {"id": id})

    def emit(self, event: str, data: object = None) -> Answer[None]:
        """Sends an event to the clients that watch the thread."""
        return self._ask("emit", {"event": event, **given(data=data)})

    def get_value(self, key: str) -> Answer[Any]:
        """What `set_value` stored under `key`, or `None`."""
        return self._ask("get_value", {"key": key})

    def set_value(self, key: str, value: object) -> Answer[None]:
        """Stores JSON data with the thread."""
        return self._ask("set_value", {"key": key, "value": value})

    def get_state(self) -> Answer[dict[str, Any]]:
        """The thread's state, which its prompt and its clients see too."""
        return self._ask("get_state", {})

    def set_state(self, patch: object) -> Answer[None]:
        """Replaces the state's top-level keys with those of a dict, dataclass or model. `None` deletes a key."""
        return self._ask("set_state", {"patch": patch})

    def read_file(self, path: str) -> Answer[bytes | None]:
        """The content of one of the thread's files, or `None` if there is no such file."""
        return self._ask("read_file", {"path": path}, lambda file: file and base64.b64decode(file["data"]))

    def write_file(
        self, path: str, data: bytes | bytearray | memoryview | str, mime_type: str | None = None
    ) -> Answer[File]:
        """Writes one of the thread's files. Text is stored as UTF-8."""
        if not isinstance(data, bytes | bytearray | memoryview | str):
            raise ContextError(f"write_file takes bytes or text, not {type(data).__name__}")
        encoded = base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
        return self._ask("write_file", {"path": path, "data": encoded, **given(mime_type=mime_type)})

    def list_files(self, path: str | None = None) -> Answer[list[File]]:
        """The thread's files, or those under `path`."""
        return self._ask("list_files", given(path=path))

    def status(self) -> Answer[Status]:
        """What the thread is doing."""
        return self._ask("status", {})

    def terminate(self) -> Answer[None]:
        """Ends the thread for good. Its history stays readable."""
        return self._ask("terminate", {})

    def hand_over(self, roles: str | Sequence[str], reason: str) -> Answer[None]:
        """Hands the conversation to people who have one of `roles`, until they give it back."""
        return self._ask("hand_over", {"roles": role_list(roles), "reason": reason})

    def spawn(self, subagent: str, message: str) -> Answer[str]:
        """Starts a subagent in a child thread, and returns that thread's id."""
        return self._ask("spawn", {"subagent": subagent, "message": message})

    @property
    def children(self) -> Children:
        """The threads that this one spawned: `await ctx.children()`, or `await ctx.children`."""
        return Children(lambda: self._ask("children", {}))

    def get_child_thread(self, reference: str) -> "Answer[Context | None]":
        """A `ctx` for one of the children, or `None` if there is no such child."""
        return self._ask("get_child_thread", {"reference": reference}, self._relative)

    def get_parent_thread(self) -> "Answer[Context | None]":
        """A `ctx` for the thread that spawned this one, or `None` if none did."""
        return self._ask("get_parent_thread", {}, self._relative)

    def notify_parent(self, text: str) -> Answer[None]:
        """Sends a message to the thread that spawned this one."""
        return self._ask("notify_parent", {"text": text})

    def schedule_effect(self, tool: str, args: Mapping[str, Any] | None = None, delay_ms: float = 0) -> Answer[str]:
        """Has a tool called once after `delay_ms`, even across a restart. Returns the effect's id."""
        delay = round(delay_ms) if isinstance(delay_ms, float) else delay_ms
        return self._ask("schedule_effect", {"tool": tool, "args": {} if args is None else args, "delay_ms": delay})

    def get_scheduled_effects(self) -> Answer[list[Effect]]:
        """The effects that are still to come."""
        return self._ask("get_scheduled_effects", {})

    def remove_scheduled_effect(self, id: str) -> Answer[bool]:
        """Cancels an effect, and returns whether it was still to come."""
        return self._ask("remove_scheduled_effect", {"id": id})

    def _ask(self, method: str, args: dict[str, Any], convert: Callable[[Any], object] | None = None) -> Answer[Any]:
        future = self._link.ask(method, args, self.thread_id if self._is_relative else None)
        answer: Answer[Any] = wait(self._link, future, convert)
        return answer

    def _relative(self, identity: dict[str, Any] | None) -> "Context | None":
        if identity is None:
            return None
        return Context(**identity_fields(identity), signal=self.signal, _link=self._link, _is_relative=True)


def identity_fields(identity: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `Context` that come from the server."""
    return {**identity, "user": User(identity["user"] or {})}


def role_list(roles: str | Sequence[str] | None) -> Sequence[str] | None:
    return [roles] if isinstance(roles, str) else roles


def given(**arguments: object) -> dict[str, object]:
    """The optional arguments that were given. One that is left out changes nothing in a workflow's journal."""
    return {name: value for name, value in arguments.items() if value is not None}
