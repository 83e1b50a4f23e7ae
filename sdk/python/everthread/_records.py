"""The data that `ctx` and requests carry. At run time each of these is a dict."""

from typing import Any, Literal, TypedDict


class Record(dict[str, Any]):
    """A dict whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"a {type(self).__name__.lower()} has no {name!r}") from None


class User(Record):
    """Someone who is signed in. `user.id` and `user["id"]` are the same."""

    id: str
    tenant: str | None
    roles: list[str]
    admin: bool
    claims: dict[str, Any]
    """Only in the policy: a token's claims, or those that `authenticate` returned."""

    def __missing__(self, name: str) -> None:
        """The server sends no `tenant` for a user who has none."""
        if name != "tenant":
            raise KeyError(name)


class Thread(Record):
    """The thread that `thread_access` decides about. `thread.owner` and `thread["owner"]` are the same."""

    id: str
    owner: str
    user_id: str | None
    tenant: str | None
    route: str
    agent_id: str
    tags: list[str]
    parent: str | None
    handover: dict[str, Any] | None
    """`roles`, `reason` and `since`, while the thread is handed over."""
    metadata: dict[str, Any]


class _FeedbackOptions(TypedDict, total=False):
    comment: str


class Feedback(_FeedbackOptions):
    """How a user rated a message."""

    score: Literal[1, -1]


class _MessageOptions(TypedDict, total=False):
    author: str | None
    """The id of the user who sent it."""
    feedback: Feedback | None
    finish_reason: Literal["stop", "length", "content_filter", "cancelled", "error"] | None
    """Why a model's reply ended."""


class Message(_MessageOptions):
    """A message of a thread, as the Thread Client API gives it."""

    id: str
    role: str
    content: str | None
    name: str | None
    tool_calls: str | None
    """JSON text of a list of `{id, type, function: {name, arguments}}`."""
    tool_call_id: str | None
    tool_status: str | None
    status: str
    attachments: list[dict[str, Any]] | None
    reasoning_content: str | None
    reasoning_details: str | None
    prompt: str | None
    created_at: int
    """Microseconds since the Unix epoch."""
    parent_id: str | None
    depth: int
    silent: bool
    metadata: dict[str, Any]
    subagent_id: str | None
    subagent_relationship: str | None
    subagent_name: str | None
    subagent_title: str | None
    subagent_description: str | None
    subagent_status: str | None
    subagent_thread_name: str | None
    subagent_spawn_group_id: str | None
    subagent_blocking: bool | None


class MessagePage(TypedDict):
    """Some of a thread's messages, and how many there are."""

    messages: list[Message]
    total: int
    hasMore: bool


class File(TypedDict):
    """A file of a thread. `size` is in bytes."""

    path: str
    name: str
    mimeType: str
    size: int


class Status(TypedDict):
    """What a thread is doing."""

    state: str
    since: Any
    reason: str | None


class Child(TypedDict):
    """A thread that this one spawned. `get_child_thread` takes its `reference`."""

    reference: str
    relationship: str
    name: str
    title: str | None
    description: str | None
    status: str
    createdAt: int


class Effect(TypedDict):
    """A call of the tool `name` that is still to come."""

    id: str
    name: str
    args: dict[str, Any]
    scheduledAt: int
    createdAt: int
