"""Asks for a user's data as their namesakes in other tenants, and as each tenant's administrator."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass

from ..accounts import TENANT_ADMINS, USERS, account, id_of, reaches, signers_of, tenant_of
from ..records import Json, Records, Thread
from . import users
from .conversations.app import AGENT
from .feature import Feature, Visitor
from .users import REFUSALS, TRIES_PER_THREAD


@dataclass
class Request:
    """For one thread or run."""

    caller: str
    owner: str
    request: str
    status: int


@dataclass
class Listing:
    caller: str
    request: str
    # Of the rows and words in the answer.
    owners: list[str]


async def visit(visitor: Visitor) -> None:
    own = await visitor.create_thread(AGENT)
    for _ in range(TRIES_PER_THREAD):
        await asyncio.sleep(0.2)
        if visitor.is_over():
            break
        if other := users.pick_thread(visitor, lambda _: True):
            namesakes = [user for user in USERS if id_of(user) == id_of(other.user) and user != other.user]
            caller = visitor.acting_as(visitor.chance.choice([*namesakes, *TENANT_ADMINS]))
            own.notes += [*await _ask(caller, other), await _list(caller, other)]


async def _ask(caller: Visitor, other: Thread) -> list[Request]:
    if not reaches(caller.user, other.user):
        tried = await users.try_as_stranger(caller, other)
    # Nobody deletes a thread that takes messages. Reading it shows that the administrator is one.
    elif other.diary.sent:
        tried = await users.try_request(caller, "GET", f"/api/threads/{other.id}", None)
    else:
        return []
    return [Request(caller.user, other.user, tried.request, tried.status)]


async def _list(caller: Visitor, other: Thread) -> Listing:
    user, tenant = f"user_id={id_of(other.user)}&", f"tenant={tenant_of(other.user)}&"
    lists = ["threads?", "runs?", "schedules?", "usage?group_by=tenant,user&"]
    queries = [it + narrowing for it in lists for narrowing in ("", user, tenant, user + tenant)]
    queries += ["interrupts?", "interrupts?", f"threads?q={other.id}&", f"runs?thread_id={other.id}&"]
    path = f"/api/{caller.chance.choice(queries)}limit=10"
    return Listing(caller.user, f"GET {path}", owners_in(await caller.json("GET", path), caller.records))


def owners_in(page: Json, records: Records) -> list[str]:
    """By what the rows say of themselves, by who made their threads, and by the words in them."""
    owners = signers_of([json.dumps(page)])
    for row in (row for rows in page.values() if isinstance(rows, list) for row in rows):
        if user := row.get("user_id") or row.get("user"):
            owners.add(account(row.get("tenant"), user))
        ids = (row.get(key) for key in ("id", "thread_id", "threadId"))
        owners |= {records.threads[id].user for id in ids if id in records.threads}
    return sorted(owners)


def requests_stay_within_a_tenant(thread: Thread, _: Records) -> Iterator[str]:
    for it in thread.noted(Request):
        if it.status not in ((200,) if reaches(it.caller, it.owner) else REFUSALS):
            yield f"{it.caller} got {it.status} for {it.request}, which is {it.owner}'s"


def listings_stay_within_a_tenant(thread: Thread, _: Records) -> Iterator[str]:
    for listing in thread.noted(Listing):
        if others := [owner for owner in listing.owners if not reaches(listing.caller, owner)]:
            yield f"{listing.request} showed {listing.caller} what belongs to {others}"


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    yield from (("Tenants' requests", f"status {it.status}") for it in thread.noted(Request))
    yield from (("Tenants' listings", "with rows" if it.owners else "empty") for it in thread.noted(Listing))


FEATURE = Feature(
    "tenants",
    clients=1,
    visit=visit,
    checks=[requests_stay_within_a_tenant, listings_stay_within_a_tenant],
    figures=figures,
)
