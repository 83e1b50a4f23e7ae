"""What a feature gives the chaos run, and what its client is given."""

import random
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from ..accounts import signature_of
from ..balancer import Balancer, RefusedError, insist
from ..records import Json, Records, Sent, Thread

T = TypeVar("T")
# Yields a line for each violation.
Check = Callable[[Thread, Records], Iterator[str]]

NOT_FOUND, CONFLICT, CLOSED = 404, 409, 423
_TURNS: defaultdict[str, Iterator[int]] = defaultdict(count)


@dataclass
class Visitor:
    """One client, which acts as one user."""

    feature: str
    user: str
    balancer: Balancer
    records: Records
    chance: random.Random
    is_over: Callable[[], bool]
    # What to do once the faults are over.
    afterwards: list[Callable[[], Awaitable[None]]] = field(default_factory=list)

    @property
    def signature(self) -> str:
        """Put this into what the user says, so that it is recognised if another user gets to see it."""
        return signature_of(self.user)

    def acting_as(self, user: str) -> "Visitor":
        return replace(self, user=user, balancer=self.balancer.acting_as(user))

    def in_turn(self, options: Sequence[T]) -> T:
        """Gives the feature's clients each option in turn, so that even a short run has them all."""
        return options[next(_TURNS[self.feature]) % len(options)]

    async def json(self, method: str, path: str, body: Json | None = None, key: str | None = None) -> Any:
        """Repeats the request until it is answered."""
        return await insist(partial(self.balancer.json, method, path, body, key))

    async def create_thread(self, agent: str) -> Thread:
        made = await self.json("POST", "/api/threads", {"agent_id": agent})
        return self.records.add_thread(made["threadId"], self.feature, self.user)

    def name_thread(self) -> Thread:
        """A thread that its first run will make."""
        return self.records.add_thread(f"{self.feature}-{len(self.records.threads)}", self.feature, self.user)

    async def send(self, thread: Thread, text: str) -> None:
        message = {"role": "user", "content": text}
        receipt = await self.json("POST", f"/api/threads/{thread.id}/messages", message, key=text)
        self.records.acknowledge(thread, Sent(text, "/api", receipt["messageId"]))

    async def messages(self, thread: str) -> list[Json]:
        return list((await self.json("GET", f"/api/threads/{thread}/messages"))["messages"])

    async def delete(self, thread: Thread) -> None:
        try:
            await self.json("DELETE", f"/api/threads/{thread.id}")
        except RefusedError as refusal:
            # An earlier try, whose response was lost, got there first.
            if refusal.status != NOT_FOUND:
                raise


async def _stay_away(_: Visitor) -> None:
    pass


@dataclass(frozen=True)
class Feature:
    name: str
    # How many clients call `visit` again and again, for as long as the faults last.
    clients: int = 0
    # One piece of work, on a new thread. A refusal that it does not catch is an incident.
    visit: Callable[[Visitor], Awaitable[None]] = _stay_away
    # Called once, when all work has ended, on a server that has just started. It only reads.
    last_visit: Callable[[Visitor], Awaitable[None]] = _stay_away
    # By their path in the app folder.
    files: dict[str, str] = field(default_factory=dict)
    # Likewise, with what each leads to.
    links: dict[str, Path] = field(default_factory=dict)
    # These take the place of some of `files` from before the first fault until the clients are done.
    files_under_faults: dict[str, str] = field(default_factory=dict)
    # For each thread that `visit` made.
    checks: Sequence[Check] = ()
    # For each stored thread of any feature, child threads included.
    checks_of_any_thread: Sequence[Check] = ()
    checks_of_store: Sequence[Callable[[Records], Iterator[str]]] = ()
    # What the report counts on each thread that `visit` made, as pairs of a row and a value.
    figures: Callable[[Thread], Iterable[tuple[str, str]]] = lambda _: ()
    figures_of_store: Callable[[Records], Iterable[tuple[str, str]]] = lambda _: ()


def repeated(values: Iterable[str]) -> list[str]:
    return [value for value, times in Counter(values).items() if times > 1]
