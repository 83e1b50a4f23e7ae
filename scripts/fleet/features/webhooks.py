"""The events of every feature's threads, as the app's webhook got them. It needs no client of its own."""

from collections import defaultdict
from collections.abc import Iterator

from ..records import Arrival, Records, Thread
from .feature import Feature
from .runs import OVER, Run

# Its type, and the id of its run or its interrupt.
Event = tuple[str, str]


def events_on(thread: Thread) -> set[Event]:
    """Those that the store's rows stand for. An interrupt that stays open is stored anew with each park."""
    return {
        *((f"run.{run['status']}", run["id"]) for run in thread.runs if run["status"] in OVER),
        *(("interrupt.raised", entry.body["id"]) for entry in thread.entries("prompted")),
        *(("interrupt.answered", entry.body["answer"]["prompt"]) for entry in thread.entries("decided")),
    }


def every_event_is_delivered(thread: Thread, records: Records) -> Iterator[str]:
    for type, subject in sorted(events_on(thread) - _accepted(thread, records)):
        yield f"{type} of {subject} was never delivered"


def events_tell_what_is_stored(thread: Thread, records: Records) -> Iterator[str]:
    stored = events_on(thread)
    for arrival in records.arrivals[thread.id]:
        if (arrival.type, arrival.subject) not in stored:
            yield f"{arrival.type} of {arrival.subject} arrived, but the store knows nothing of it"
        elif arrival.owner != thread.user:
            yield f"{arrival.type} of {arrival.subject} names {arrival.owner}, but {thread.user} made the thread"


def events_outlive_their_thread(records: Records) -> Iterator[str]:
    """Goes by the endings that clients were shown, since a deleted thread has no rows."""
    for thread in records.threads.values():
        for shown in (run.shown for run in thread.noted(Run) if run.shown["status"] in OVER):
            if (f"run.{shown['status']}", shown["id"]) not in _accepted(thread, records):
                yield f"a client saw run {shown['id']} on thread {thread.id} end, but that was never delivered"


def deliveries_are_repeated_until_accepted(records: Records) -> Iterator[str]:
    for id, arrivals in _by_id(records).items():
        if not any(arrival.is_accepted for arrival in arrivals):
            yield f"{id} was turned down {len(arrivals)} times, and did not come again"


def an_event_has_one_id(records: Records) -> Iterator[str]:
    ids: defaultdict[Event, set[str]] = defaultdict(set)
    for id, arrivals in _by_id(records).items():
        for arrival in arrivals:
            ids[arrival.type, arrival.subject] |= {id, arrival.id_in_body}
        if len({arrival.digest for arrival in arrivals}) > 1:
            yield f"{id} came with different bodies"
    for (type, subject), found in ids.items():
        if len(found) > 1:
            yield f"{type} of {subject} came as {sorted(found)}"


def deliveries_are_signed(records: Records) -> Iterator[str]:
    for id, arrivals in _by_id(records).items():
        if not all(arrival.is_signed for arrival in arrivals):
            yield f"{id} came with a wrong signature"


def _accepted(thread: Thread, records: Records) -> set[Event]:
    return {(arrival.type, arrival.subject) for arrival in records.arrivals[thread.id] if arrival.is_accepted}


def _by_id(records: Records) -> dict[str, list[Arrival]]:
    by_id = defaultdict(list)
    for arrivals in records.arrivals.values():
        for arrival in arrivals:
            by_id[arrival.id].append(arrival)
    return by_id


def figures(records: Records) -> Iterator[tuple[str, str]]:
    for arrivals in _by_id(records).values():
        yield "Events", arrivals[0].type
        answers = ["accepted" if arrival.is_accepted else "turned down" for arrival in arrivals]
        for number, answer in enumerate(answers):
            yield "Deliveries", "after one was accepted" if "accepted" in answers[:number] else answer


FEATURE = Feature(
    "webhooks",
    checks_of_any_thread=[every_event_is_delivered, events_tell_what_is_stored],
    checks_of_store=[
        events_outlive_their_thread,
        deliveries_are_repeated_until_accepted,
        an_event_has_one_id,
        deliveries_are_signed,
    ],
    figures_of_store=figures,
)
