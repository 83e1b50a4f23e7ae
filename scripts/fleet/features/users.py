"""A user who asks for the other users' threads and runs, and searches for their words."""

import asyncio
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from ..accounts import id_of, signers_of
from ..balancer import RefusedError, insist
from ..records import Json, Records, Thread
from .conversations.app import AGENT, ROUTE
from .feature import Feature, Visitor
from .runs import Run

TRIES_PER_THREAD = 20
RECENT_THREADS = 40
REFUSALS = (403, 404)


@dataclass
class Try:
    """A request for what is another user's."""

    request: str
    status: int


@dataclass
class Listing:
    request: str
    # Of the threads, runs and words in the answer.
    owners: list[str]


async def visit(visitor: Visitor) -> None:
    own = await visitor.create_thread(AGENT)
    for _ in range(TRIES_PER_THREAD):
        await asyncio.sleep(0.2)
        if visitor.is_over():
            break
        if other := pick_thread(visitor, lambda thread: thread.user != visitor.user):
            own.notes += [await try_as_stranger(visitor, other), await _list(visitor, other)]


def pick_thread(visitor: Visitor, is_wanted: Callable[[Thread], bool]) -> Thread | None:
    """A recent one that has been stored."""
    recent = islice(reversed(visitor.records.threads.values()), RECENT_THREADS)
    found = [thread for thread in recent if is_wanted(thread) and (thread.diary.sent or thread.notes)]
    return visitor.chance.choice(found) if found else None


async def try_as_stranger(visitor: Visitor, other: Thread) -> Try:
    path, message = f"/threads/{other.id}", {"role": "user", "content": f"intrusion {visitor.signature}"}
    requests: list[tuple[str, str, Json | None]] = [
        ("GET", f"/api{path}", None),
        ("GET", f"/api{path}/messages", None),
        ("GET", f"{path}/state", None),
        ("GET", f"{path}/turns", None),
        ("GET", f"{path}/runs/stream", None),
        ("GET", f"/api{path}/interrupts", None),
        ("POST", f"/api{path}/messages", message),
        ("POST", f"/api{path}/stop", None),
        ("DELETE", f"/api{path}", None),
    ]
    for run in other.noted(Run)[:1]:
        requests += [
            ("GET", f"/api/runs/{run.shown['id']}", None),
            ("POST", f"/api/runs/{run.shown['id']}/cancel", None),
        ]
    # Nobody deletes a thread that takes messages, so this cannot make one under its id.
    if other.diary.sent:
        requests.append(
            ("POST", "/api/runs", {"route": ROUTE, "input": {"messages": [message]}, "thread_id": other.id})
        )
    return await try_request(visitor, *visitor.chance.choice(requests))


async def try_request(visitor: Visitor, method: str, path: str, body: Json | None) -> Try:
    async def status() -> int:
        try:
            async with visitor.balancer.request(method, path, body) as response:
                return response.status
        except RefusedError as refusal:
            return refusal.status

    return Try(f"{method} {path}", await insist(status))


async def _list(visitor: Visitor, other: Thread) -> Listing:
    queries = ["threads?", f"threads?parent={other.id}&", f"threads?q={other.id}&", "runs?"]
    queries += [f"runs?thread_id={other.id}&", f"runs?user_id={id_of(other.user)}&"]
    path = f"/api/{visitor.chance.choice(queries)}limit=10"
    page = await visitor.json("GET", path)
    ids = [thread["id"] for thread in page.get("threads", [])] + [run["thread_id"] for run in page.get("runs", [])]
    owners = {visitor.records.threads[id].user for id in ids if id in visitor.records.threads}
    return Listing(f"GET {path}", sorted(owners | signers_of([json.dumps(page)])))


def strangers_are_refused(thread: Thread, _: Records) -> Iterator[str]:
    for tried in thread.noted(Try):
        if tried.status not in REFUSALS:
            yield f"{thread.user} got {tried.status} for {tried.request}, which is another user's"


def listings_show_only_the_callers_own(thread: Thread, _: Records) -> Iterator[str]:
    for listing in thread.noted(Listing):
        if others := set(listing.owners) - {thread.user}:
            yield f"{listing.request} showed {thread.user} what belongs to {sorted(others)}"


def threads_stay_with_their_user(thread: Thread, _: Records) -> Iterator[str]:
    users: dict[str, set[str]] = {
        "it belongs to": {str(thread.owner)},
        "its code ran as": {trace.user for trace in thread.traces},
        "it holds the words of": signers_of(thread.texts),
        "its viewers saw the words of": signers_of(seen.text for seen in thread.diary.seen),
    }
    for what, found in users.items():
        if others := found - {thread.user}:
            yield f"{thread.user} made it, but {what} {others}"


FEATURE = Feature(
    "users",
    clients=1,
    visit=visit,
    checks=[strangers_are_refused, listings_show_only_the_callers_own],
    checks_of_any_thread=[threads_stay_with_their_user],
    figures=lambda thread: (("Strangers' requests", f"status {it.status}") for it in thread.noted(Try)),
)
