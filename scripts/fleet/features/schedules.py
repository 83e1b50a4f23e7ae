"""Schedules in the front matter, and others that administrators add and remove. All tick every other second.

The checks go by each write to a schedule's row. None asks how late a tick was, which depends on the machine.
"""

import asyncio
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import pairwise

from ..accounts import OPERATOR, SCHEDULE, TENANT_ADMINS, signature_of
from ..balancer import RefusedError, UnavailableError, insist
from ..records import SECOND, Json, Records, Schedule, ScheduleWrite, now
from .conversations.app import ROUTE
from .feature import Feature, Visitor, repeated

CRON = "*/2 * * * * *"
PERIOD = 2 * SECOND
TICKS_PER_VISIT = 3
NOT_FOUND = 404

_AGENT = "---\n{}---\nYou keep time.\n"
_ENTRY = f'schedule: {{{{ cron: "{CRON}", {{}} }}}}\n'
_DECLARED = {
    "clock": f'input: {{ messages: [{{ role: user, content: "tick clock {signature_of(SCHEDULE)}" }}] }}',
    "shift": f'user: bob, tenant: acme, input: {{ text: "shift {signature_of("acme/bob")}" }}',
}

# It outlasts the period, so that ticks are skipped.
_WORKFLOW = """\
import asyncio

from traces import trace


async def workflow(input, ctx):
    await ctx.inject_message(role="assistant", content=input["text"])
    trace(ctx, "shift began", input["text"])
    await asyncio.sleep(2.5)
"""


@dataclass
class Tick:
    """A write that moved a schedule's time or named a new run, and the write before it."""

    before: ScheduleWrite
    after: ScheduleWrite

    @property
    def run(self) -> str | None:
        """The one that it started."""
        return self.after.last_run if self.after.last_run != self.before.last_run else None


async def visit(visitor: Visitor) -> None:
    if not visitor.afterwards:
        visitor.afterwards += [partial(_remove_added, visitor.acting_as(admin)) for admin in TENANT_ADMINS]
        visitor.afterwards.append(partial(_await_declared, visitor.acting_as(OPERATOR)))
    # Nobody else may add one that ticks so often.
    admin = visitor.acting_as(visitor.chance.choice(TENANT_ADMINS))
    added = await insist(partial(_add, admin))
    visitor.records.schedules[added["id"]] = Schedule()
    await _await_tick(admin, added["id"], _due_at(added) + (TICKS_PER_VISIT - 1) * PERIOD)
    await _remove_added(admin)


async def _add(admin: Visitor) -> Json:
    """A try whose answer is lost may add a schedule too, so no two tries name the same thread."""
    thread = admin.chance.choice([None, f"schedules-{uuid.uuid4()}"])
    input = {"messages": [{"role": "user", "content": f"tick added {admin.signature}"}]}
    body = {"route": ROUTE, "cron": CRON, "input": input, "thread_id": thread}
    added: Json = await admin.balancer.json("POST", "/api/schedules", body)
    return added


async def _remove_added(admin: Visitor) -> None:
    for id in (it["id"] for it in await _listed(admin) if it["source"] == "api"):
        try:
            await admin.json("DELETE", f"/api/schedules/{id}")
        except RefusedError as refusal:
            # An earlier try, whose response was lost, got there first.
            if refusal.status != NOT_FOUND:
                raise
        admin.records.schedules.setdefault(id, Schedule()).removed_at = now()


async def _await_declared(operator: Visitor) -> None:
    """Those in the front matter must still tick when the faults are over."""
    declared, since = [it["id"] for it in await _listed(operator) if it["source"] == "app"], now()
    if len(declared) != len(_DECLARED):
        operator.records.incidents.append(f"the app declares {len(_DECLARED)} schedules, but has {declared}")
    for id in declared:
        operator.records.schedules[id] = Schedule()
        await _await_tick(operator, id, since)


async def _await_tick(visitor: Visitor, id: str, since: int) -> None:
    """Waits for one that was due at that time or later."""

    async def look() -> None:
        await asyncio.sleep(0.5)
        shown = [it for it in await _listed(visitor) if it["id"] == id]
        if not shown or _due_at(shown[0]) < since + PERIOD or not shown[0]["last_run_id"]:
            raise UnavailableError(f"schedule {id} has not ticked since {since}: {shown}")

    await insist(look)


async def _listed(visitor: Visitor) -> list[Json]:
    return list((await visitor.json("GET", "/api/schedules"))["schedules"])


def _due_at(shown: Json) -> int:
    return round(datetime.fromisoformat(shown["next_at"].replace("Z", "+00:00")).timestamp() * SECOND)


def a_tick_starts_one_run(records: Records) -> Iterator[str]:
    for id, schedule in records.schedules.items():
        ticks = _ticks(schedule)
        started, stored = [tick.run for tick in ticks if tick.run], {run["id"] for run in schedule.runs}
        yield from (f"{id} has the run {run}, which no tick started" for run in sorted(stored - set(started)))
        yield from (f"{id} started the run {run}, which is not stored" for run in sorted(set(started) - stored))
        for due_at in repeated(str(tick.before.due_at) for tick in ticks):
            yield f"{id} made its tick of {due_at} twice"
        for tick in ticks:
            if tick.after.due_at <= tick.before.due_at:
                yield f"{id} is due at {tick.after.due_at} after its tick of {tick.before.due_at}"


def no_tick_is_lost(records: Records) -> Iterator[str]:
    """A tick stands for all that have come due by then. It may be skipped only for the run before it."""
    for id, schedule in records.schedules.items():
        if not schedule.writes:
            yield f"{id} was shown to a client, but never stored"
        for write in schedule.writes:
            if write.due_at > (write.at // PERIOD + 1) * PERIOD:
                yield f"{id} passed over a tick: at {write.at} it was put off until {write.due_at}"
        for tick in (tick for tick in _ticks(schedule) if not tick.run):
            if tick.after.error:
                yield f"{id} failed its tick of {tick.before.due_at}: {tick.after.error}"
            # The server looks at that run after its claim, so one that had ended by the claim is no reason.
            elif not (tick.before.is_held and tick.before.last_status == "running"):
                yield f"{id} skipped its tick of {tick.before.due_at}, but its last run was {tick.before.last_status}"


def runs_start_only_when_due(records: Records) -> Iterator[str]:
    for id, schedule in records.schedules.items():
        runs = {run["id"]: run for run in schedule.runs}
        for tick in _ticks(schedule):
            if tick.before.due_at % PERIOD:
                yield f"{id} ticked for {tick.before.due_at}, which is not in its timetable"
            if not (run := runs.get(tick.run)):
                continue
            if run["created_at"] < tick.before.due_at:
                yield f"{id} started {run['id']} at {run['created_at']}, and was not due before {tick.before.due_at}"
            if schedule.removed_at and run["created_at"] > schedule.removed_at:
                yield f"{id} started {run['id']} after its removal was acknowledged"
            if (last := runs.get(tick.before.last_run)) and last.get("ended_at", now()) > run["created_at"]:
                yield f"{id} started {run['id']} while {last['id']} was running"


def removed_schedules_are_gone(records: Records) -> Iterator[str]:
    """By the end the clients have removed theirs, and the app declares none."""
    yield from (f"{id} is still stored" for id, schedule in records.schedules.items() if schedule.is_stored)


def _ticks(schedule: Schedule) -> list[Tick]:
    pairs = (Tick(before, after) for before, after in pairwise(schedule.writes))
    return [tick for tick in pairs if tick.run or tick.after.due_at != tick.before.due_at]


def figures(records: Records) -> Iterator[tuple[str, str]]:
    for schedule in records.schedules.values():
        for tick in _ticks(schedule):
            yield "Ticks", "started a run" if tick.run else "skipped"
            yield from [("Ticks", "merged into a late one")] * ((tick.after.due_at - tick.before.due_at) // PERIOD - 1)


FEATURE = Feature(
    "schedules",
    clients=1,
    visit=visit,
    files={
        **{f"agents/{name}/agent.md": _AGENT.format("") for name in _DECLARED},
        "agents/shift/workflow.py": _WORKFLOW,
    },
    files_under_faults={f"agents/{name}/agent.md": _AGENT.format(_ENTRY.format(it)) for name, it in _DECLARED.items()},
    checks_of_store=[a_tick_starts_one_run, no_tick_is_lost, runs_start_only_when_due, removed_schedules_are_gone],
    figures_of_store=figures,
)
