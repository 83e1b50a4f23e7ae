"""`/api/runs`, and the run records and segments of every thread. Other features start their workflows from here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from ..balancer import UnavailableError, insist
from ..records import Entry, Json, Records, Thread
from .causes import losses
from .conversations.app import ROUTE
from .feature import Feature, Visitor

OVER = ("completed", "failed", "cancelled")
# A parked run that is not resumed was given up for new input.
STATUS_AFTER = {"completed": "completed", "handler_idle": "completed", "parked": "cancelled", "cancelled": "cancelled"}
MAX_LOSSES = 3
GIVEN_UP = re.compile(r"\b(3|three) times")
OUTCOME_UNKNOWN = "outcome unknown"


@dataclass
class Run:
    """A run that `/api/runs` acknowledged, and how it last showed it."""

    input: Json
    shown: Json

    @property
    def is_completed(self) -> bool:
        return bool(self.shown["status"] == "completed")


async def start(visitor: Visitor, thread: Thread, route: str, input: Json) -> Run:
    body = {"route": route, "input": input, "thread_id": thread.id, "if_busy": "enqueue"}
    run = Run(input, await visitor.json("POST", "/api/runs", body, key=f"{thread.id} {len(thread.noted(Run))}"))
    thread.notes.append(run)
    visitor.records.acknowledged += 1
    return run


async def await_end(visitor: Visitor, run: Run) -> None:
    async def look() -> None:
        run.shown = await visitor.balancer.json("GET", f"/api/runs/{run.shown['id']}?wait=1")
        if run.shown["status"] not in OVER:
            raise UnavailableError(f"the run on thread {run.shown['thread_id']} is {run.shown['status']}")

    await insist(look)


async def take_turn(visitor: Visitor, thread: Thread, route: str, text: str) -> Run:
    """Runs an agent on a user's message, to the run's end."""
    run = await start(visitor, thread, route, input_of(text))
    await await_end(visitor, run)
    return run


def input_of(text: str) -> Json:
    return {"messages": [{"role": "user", "content": text}]}


async def visit(visitor: Visitor) -> None:
    """Queues a few runs of an agent at once."""
    thread = visitor.name_thread()
    inputs = (input_of(f"chat {number} {thread.id} {visitor.signature}") for number in range(3))
    for run in [await start(visitor, thread, ROUTE, input) for input in inputs]:
        await await_end(visitor, run)


def queued_runs_answer_their_own_input(thread: Thread, _: Records) -> Iterator[str]:
    for run in thread.noted(Run):
        question, error = run.input["messages"][0]["content"], run.shown["error"]
        if not str(run.shown["output"]).endswith(question) and not (error and GIVEN_UP.search(error["message"])):
            yield f"the run for {question!r} is {run.shown}"


def acknowledged_runs_are_kept(thread: Thread, _: Records) -> Iterator[str]:
    """Once each and in order, and as their client was told that they ended."""
    ends, rewound = _last_ends(thread), _rewound_runs(thread)
    acknowledged = [run for run in thread.noted(Run) if run.shown["id"] not in rewound]
    if acknowledged and (ids := [run.shown["id"] for run in acknowledged]) != list(ends):
        yield f"the runs {ids} were acknowledged, but {list(ends)} ran"
    for shown in (run.shown for run in acknowledged if run.shown["status"] in OVER):
        end = ends.get(shown["id"])
        stored = end and (_status_after(end), end.error, end.body.get("output", shown["output"]))
        if stored != (shown["status"], shown["error"] and shown["error"]["message"], shown["output"]):
            yield f"a client was shown {shown}, but the run ended with {end}"


def every_run_ends_with_a_cause(thread: Thread, _: Records) -> Iterator[str]:
    ends, rewound = _last_ends(thread), _rewound_runs(thread)
    for run in (run for run in thread.runs if run["id"] not in rewound):
        end = ends.pop(run["id"], None)
        if run["status"] not in OVER or "ended_at" not in run:
            yield f"run {run['id']} has not ended: it is {run['status']}"
        elif not end or run["status"] != _status_after(end):
            yield f"run {run['id']} is {run['status']}, but its history ends with {end}"
        elif run["status"] == "failed" and run.get("failure") != end.body["outcome"]:
            yield f"run {run['id']} gives {run.get('failure')} as its cause, but failed with {end.error!r}"
    yield from (f"run {run} has no record" for run in ends)


def segments_do_not_interleave(thread: Thread, _: Records) -> Iterator[str]:
    running, seq = None, 0
    for entry in thread.copied + thread.history:
        # A rewind's entry stands for the positions that it has emptied.
        if (entry.body["from"] if entry.kind == "rewound" else entry.seq) != seq + 1:
            yield f"entry {entry.seq} is at position {seq + 1}"
            return
        seq = entry.seq
        if entry.kind == "run_started":
            if running:
                yield f"entry {seq} starts a segment inside segment {running}"
            running = entry.body["run"]
        elif entry.kind == "run_ended":
            if entry.body["run"] != running:
                yield f"entry {seq} ends segment {entry.body['run']}, which is not in flight"
            running = None
        elif not running and (entry.is_reply or entry.kind in ("call_started", "handled", "journaled")):
            yield f"entry {seq} is a run's work, outside any segment"


def runs_are_given_up_only_after_three_losses(thread: Thread, records: Records) -> Iterator[str]:
    for first, *_, end in thread.segments:
        if GIVEN_UP.search(end.error or "") and (count := losses(thread, first.at, end.at, records)) < MAX_LOSSES:
            yield f"entry {end.seq} says {end.error!r}, but faults explain {count} losses"


def unknown_outcomes_have_a_cause(thread: Thread, records: Records) -> Iterator[str]:
    starts = {entry.body["call"]: entry.at for entry in reversed(thread.entries("call_started"))}
    for entry in unknown_results(thread):
        call = entry.body["result"]["call"]
        if not _is_left_behind(entry, thread) and not losses(thread, starts.get(call, entry.at), entry.at, records):
            yield f"call {call} has an unknown outcome, though no fault hit its server or worker"


def workflows_outlive_faults(thread: Thread, _: Records) -> Iterator[str]:
    """For the features that run workflows. Theirs raise no error of their own, and nobody cancels them."""
    for segment in thread.segments:
        end, error = segment[-1], segment[-1].error or ""
        is_uncaught = OUTCOME_UNKNOWN in error and any(entry in segment for entry in unknown_results(thread))
        if end.outcome != "completed" and not GIVEN_UP.search(error) and not is_uncaught:
            yield f"entry {end.seq} ends the workflow as {end.body['outcome']}"


def runs_complete_unless_given_up(thread: Thread, _: Records) -> Iterator[str]:
    """For the features whose runs call no tool of the app's, and are not cancelled."""
    for member in thread.family():
        for run in member.runs:
            if run["status"] != "completed" and not is_given_up(run):
                yield f"run {run['id']} on {member.id} is {run['status']}: {run.get('failure')}"


def is_given_up(run: Json) -> bool:
    """`run` is a stored record."""
    return bool(run["status"] == "failed" and GIVEN_UP.search(str(run.get("failure"))))


def unknown_results(thread: Thread) -> list[Entry]:
    return [entry for entry in thread.history if entry.body.get("result", {}).get("status") == "unknown"]


def _is_left_behind(result: Entry, thread: Thread) -> bool:
    """Whether a workflow's end cut this call off, because another branch did not catch its own unknown outcome."""
    return any(
        segment[-2:-1] == [result]
        and OUTCOME_UNKNOWN in (segment[-1].error or "")
        and any(entry in segment[:-2] for entry in unknown_results(thread))
        for segment in thread.segments
    )


def _last_ends(thread: Thread) -> dict[str, Entry | None]:
    """The end of each run's last segment, in the order in which the runs began. A run's first segment has its id."""
    ends: dict[str, Entry | None] = {}
    run = ""
    for entry in thread.history:
        if entry.kind == "run_started":
            run = run if entry.body.get("resumes") else entry.body["run"]
            ends[run] = None
        elif entry.kind == "run_ended":
            ends[run] = entry
    return ends


def _rewound_runs(thread: Thread) -> set[str]:
    """Those that had ended before a rewind, and of which only the record is left."""
    last_rewind = max((entry.at for entry in thread.entries("rewound")), default=0)
    ended = {run["id"] for run in thread.runs if run["status"] in OVER and run.get("ended_at", inf) <= last_rewind}
    return ended - _last_ends(thread).keys()


def _status_after(end: Entry) -> str:
    return STATUS_AFTER.get(end.outcome, "failed")


FEATURE = Feature(
    "runs",
    clients=1,
    visit=visit,
    checks=[queued_runs_answer_their_own_input],
    checks_of_any_thread=[
        acknowledged_runs_are_kept,
        every_run_ends_with_a_cause,
        segments_do_not_interleave,
        runs_are_given_up_only_after_three_losses,
        unknown_outcomes_have_a_cause,
    ],
)
