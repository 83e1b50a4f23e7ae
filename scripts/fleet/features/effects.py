"""A workflow that schedules effects, idempotent and not, and takes one of them back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from ..balancer import eventually
from ..records import SECOND, Kind, Records, Thread, Trace, now
from . import runs
from .causes import LOSES_A_SERVER, faults_on
from .feature import Feature, Visitor
from .runs import Run

IDEMPOTENT_TOOL = "sync"
TOOLS = (IDEMPOTENT_TOOL, "mail")
# The longer outlasts a lease.
SECONDS = (0.2, 0.2, 0.2, 3.5)
# How long an effect may still take after the last fault, or after it was scheduled.
PATIENCE = 45

_WORKFLOW = """\
from traces import now, trace


async def workflow(input, ctx):
    since = await ctx.step("clock", now)
    for effect in input["effects"]:
        args = {"label": effect["label"], "seconds": effect["seconds"]}
        await ctx.schedule_effect(effect["tool"], args, effect["delay_ms"])
        trace(ctx, "scheduled", effect["label"], since + effect["delay_ms"] * 1000)
    withdrawn = await ctx.schedule_effect("mail", {"label": "withdrawn", "seconds": 0}, 500)
    if await ctx.remove_scheduled_effect(withdrawn):
        trace(ctx, "removed", "withdrawn")
"""

_TOOL = '''\
import asyncio

from traces import trace

idempotent = {idempotent}


async def {name}(label: str, seconds: float, ctx) -> None:
    """Notes its start and its end."""
    trace(ctx, "effect began", label)
    await asyncio.sleep(seconds)
    trace(ctx, "effect ended", label)
'''


@dataclass
class Effect:
    label: str
    is_idempotent: bool
    # It cannot be due before this. None unless the workflow was told that it is stored.
    due: int | None
    starts: list[Trace]
    has_ended: bool


async def visit(visitor: Visitor) -> None:
    thread, chance = visitor.name_thread(), visitor.chance
    effects = [
        {"label": f"{tool} {n}", "tool": tool, "delay_ms": chance.choice([0, 500]), "seconds": chance.choice(SECONDS)}
        for n, tool in enumerate(TOOLS * 3)
    ]
    await runs.await_end(visitor, await runs.start(visitor, thread, "/planner#workflow", {"effects": effects}))
    visitor.afterwards.append(partial(_await_effects, thread, visitor.records))
    await eventually(lambda: all(effect.starts for effect in _effects(thread)), 3)


async def _await_effects(thread: Thread, records: Records) -> None:
    """Gives the effects time to end, and one that the last faults cut off time to run again."""
    times = [fault.ended or 0 for fault in records.faults] + [trace.at for trace in thread.traces]
    seconds = PATIENCE - (now() - max(times, default=0)) / SECOND
    await eventually(lambda: not any(idempotent_effects_run_at_least_once(thread, records)), seconds)


def effects_start_at_most_once(thread: Thread, _: Records) -> Iterator[str]:
    for effect in _effects(thread):
        if len({start.call for start in effect.starts}) > 1:
            yield f"{effect.label!r} was scheduled twice"
        elif len(effect.starts) > 1 and not effect.is_idempotent:
            yield f"{effect.label!r} started twice"
    if thread.traced("removed") and thread.traced("effect began", "withdrawn"):
        yield "an effect ran though it was removed in time"


def effects_do_not_start_early(thread: Thread, _: Records) -> Iterator[str]:
    for effect in _effects(thread):
        if effect.due and effect.starts and effect.starts[0].at < effect.due:
            yield f"{effect.label!r} started at {effect.starts[0].at}, and was not due before {effect.due}"


def idempotent_effects_are_jobs(thread: Thread, _: Records) -> Iterator[str]:
    """Without its job, nothing would start one again that dies with its server."""
    claimed = {claim.label for claim in thread.job_claims}
    for effect in _effects(thread):
        if effect.is_idempotent and effect.starts and effect.label not in claimed:
            yield f"{effect.label!r} started, but no server claimed a job for it"


def idempotent_effects_run_at_least_once(thread: Thread, records: Records) -> Iterator[str]:
    for effect in _effects(thread):
        if not effect.is_idempotent or not effect.due or effect.has_ended:
            continue
        if _is_given_up(effect, thread, records):
            continue
        if not effect.starts:
            yield f"{effect.label!r} never started"
        # One whose worker alone dies has failed like any call.
        elif len(effect.starts) == 1 and effect.starts[0].worker not in _killed_workers(records):
            yield f"{effect.label!r} was cut off on {effect.starts[0].process}, and did not run again"


def idempotent_effects_repeat_only_after_a_fault(thread: Thread, records: Records) -> Iterator[str]:
    for effect in _effects(thread):
        if effect.is_idempotent and len(starts := effect.starts) > 1:
            # A replica that froze before it began may begin after the one that took its place.
            faults = faults_on({start.process for start in starts}, effect.due or starts[0].at, starts[-1].at, records)
            workers = {start.worker for start in starts}
            if not any(fault.worker is None or fault.worker in workers for fault in faults):
                yield f"{effect.label!r} started {[(start.at, start.process) for start in starts]} with no fault"


def _is_given_up(effect: Effect, thread: Thread, records: Records) -> bool:
    """Whether it lost three servers, which may each have gone before the tool began."""
    claims = [claim for claim in thread.job_claims if claim.label == effect.label]
    hits = (
        faults_on([held.process] if held.process else [], held.at, taken.at, records)
        for held, taken in pairwise(claims)
    )
    return sum(any(fault.kind in LOSES_A_SERVER for fault in faults) for faults in hits) >= 3


def _killed_workers(records: Records) -> set[int | None]:
    return {fault.worker for fault in records.faults if fault.kind is Kind.WORKER_KILL}


def _effects(thread: Thread) -> Iterator[Effect]:
    for asked in (effect for run in thread.noted(Run) for effect in run.input["effects"]):
        label = asked["label"]
        due = next((trace.value for trace in thread.traced("scheduled", label)), None)
        starts = sorted(thread.traced("effect began", label), key=lambda start: start.at)
        yield Effect(label, asked["tool"] == IDEMPOTENT_TOOL, due, starts, bool(thread.traced("effect ended", label)))


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for effect in _effects(thread):
        if len(effect.starts) > 1:
            yield "Effects", "repeated"
        else:
            yield "Effects", "finished" if effect.has_ended else "cut off" if effect.starts else "not started"


FEATURE = Feature(
    "effects",
    clients=2,
    visit=visit,
    files={
        "agents/planner/workflow.py": _WORKFLOW,
        **{f"agents/planner/tools/{it}.py": _TOOL.format(name=it, idempotent=it == IDEMPOTENT_TOOL) for it in TOOLS},
    },
    checks=[
        runs.workflows_outlive_faults,
        effects_start_at_most_once,
        effects_do_not_start_early,
        idempotent_effects_are_jobs,
        idempotent_effects_run_at_least_once,
        idempotent_effects_repeat_only_after_a_fault,
    ],
    figures=figures,
)
