"""What each witness of a run wrote down. Times are microseconds since the Unix epoch, as in the store.

A user or an owner is an account, as `accounts.py` writes it.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar

Json = dict[str, Any]
# Of input and of output.
Tokens = tuple[int, int]
T = TypeVar("T")

SECOND = 1_000_000


def now() -> int:
    return time.time_ns() // 1000


class Kind(Enum):
    KILL = "SIGKILL"
    FREEZE = "SIGSTOP"
    DRAIN = "SIGTERM"
    WORKER_KILL = "worker killed"
    WORKER_FREEZE = "worker stalled"
    CUT = "connections cut"
    LOST_RESULTS = "results lost"
    PARTITION = "partition"
    FAST_RESTART = "database restart"
    IMMEDIATE_RESTART = "database crash"
    FULL_DISK = "full disk"
    FULL_DISK_KILL = "SIGKILL on a full disk"
    # A SIGTERM and a new start with other files, before the faults and after them.
    DEPLOY = "deploy"
    # Seen by the database, and not inflicted. On a busy machine it needs no fault.
    LAPSE = "lease renewed late"


@dataclass(slots=True)
class Fault:
    """A fault as it happened, until its target was in order again."""

    kind: Kind
    # The server process that it hit. None is the database, and so all of them.
    process: str | None
    began: int
    ended: int | None = None
    # The id of the worker process that it hit, if it hit no more than that.
    worker: int | None = None


@dataclass(slots=True)
class Sent:
    """A message that a server acknowledged. No two have the same text."""

    text: str
    surface: str
    id: str | None = None


@dataclass(slots=True)
class Sighting:
    """The text of one reply as a viewer saw it. `whole` if the server said that this was all of it."""

    text: str
    surface: str
    whole: bool


@dataclass(slots=True)
class Diary:
    """What the one client of a thread did and was told."""

    sent: list[Sent] = field(default_factory=list)
    seen: list[Sighting] = field(default_factory=list)
    # The acknowledged answers, by prompt.
    answers: dict[str, str] = field(default_factory=dict)
    acknowledged_cancels: int = 0
    # The client asked for a cancel, or used AG-UI, where a lost connection is one.
    may_be_cancelled: bool = False
    last_answer: str | None = None


@dataclass(slots=True)
class Attempt:
    """One request to the model. Its answer starts with `tag`, which is also the id of its tool call."""

    tag: str
    process: str
    asked_at: int
    question: str
    text: str
    # Who signed the conversation, and the thread that it names.
    user: str = ""
    thread: str = ""
    # What the model reported, if it got that far.
    tokens: Tokens | None = None
    # The texts of the messages that the model was given, less the agent's prompt.
    given: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Arrival:
    """One request to the app's webhook."""

    # Its `webhook-id`.
    id: str
    id_in_body: str
    type: str
    # The id of the run or the interrupt that it tells of.
    subject: str
    owner: str
    # Of its body.
    digest: str
    is_signed: bool
    is_accepted: bool = True


@dataclass(slots=True)
class ScheduleWrite:
    """A schedule's row as one write left it."""

    at: int
    due_at: int
    # A server has claimed it, to make its tick.
    is_held: bool
    last_run: str | None
    # That run's, at the time of the write.
    last_status: str | None
    error: str | None = None


@dataclass
class Schedule:
    """All the evidence about one schedule."""

    # When a client learnt that it was gone.
    removed_at: int | None = None

    # The rest is read from the store at the end.
    writes: list[ScheduleWrite] = field(default_factory=list)
    # The records of the runs that name it in their metadata.
    runs: list[Json] = field(default_factory=list)
    is_stored: bool = False


@dataclass(slots=True)
class Trace:
    """A line that the app's code wrote as it ran."""

    thread: str
    event: str
    # Tells one piece of work from another: a message's text, or a call's argument.
    label: str
    at: int
    user: str
    process: str
    worker: int
    call: str | None = None
    value: Any = None


@dataclass(slots=True)
class Claim:
    """A server process's taking hold of a thread's run, as the database saw it. It covers the entries after `seq`."""

    process: str
    seq: int
    at: int
    is_takeover: bool


@dataclass(slots=True)
class JobClaim:
    """The same for the job of one of a thread's effects."""

    label: str
    # None where there is only one server.
    process: str | None
    at: int


@dataclass
class Entry:
    """A row of a thread's history. A record that is no object, such as a position, is under `value` in `body`."""

    seq: int
    kind: str
    body: Json
    at: int = 0

    @cached_property
    def text(self) -> str:
        return "".join(part.get("text", "") for part in self.body.get("parts", []))

    @property
    def tag(self) -> str:
        return tag_of(self.text)

    @property
    def is_question(self) -> bool:
        return self.body.get("role") == "user"

    @property
    def is_reply(self) -> bool:
        return "reply" in self.body

    @property
    def finish(self) -> str | None:
        """Of a reply: `complete`, `cancelled` or `failed`."""
        return str(self.body["reply"]["finish"]) if self.is_reply else None

    @property
    def calls(self) -> list[str]:
        return [part["call"]["id"] for part in self.body.get("parts", []) if "call" in part]

    @property
    def outcome(self) -> str:
        """Of a segment's end: `completed`, `parked`, `cancelled`, `failed: lost` and so on."""
        outcome = self.body["outcome"]
        if isinstance(outcome, str):
            return outcome
        return f"failed: {outcome['failed']['cause']}" if "failed" in outcome else str(next(iter(outcome)))

    @property
    def error(self) -> str | None:
        """Of a segment's end: what it failed with."""
        return str(self.body["outcome"]["failed"]["message"]) if self.outcome.startswith("failed") else None


@dataclass
class Thread:
    """All the evidence about one thread."""

    id: str
    # Of the client that made it, or its ancestor.
    feature: str
    user: str
    diary: Diary = field(default_factory=Diary)
    # What else the client noted, in types of its feature's own.
    notes: list[object] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)

    # The rest is read from the store at the end. `owner` is None if the thread is not there.
    owner: str | None = None
    is_being_deleted: bool = False
    claims: list[Claim] = field(default_factory=list)
    job_claims: list[JobClaim] = field(default_factory=list)
    # The entries that a fork began with. Its `history` is what came after them.
    copied: list[Entry] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)
    runs: list[Json] = field(default_factory=list)
    # The paths of its files.
    files: list[str] = field(default_factory=list)
    children: list["Thread"] = field(default_factory=list)
    forks: list["Thread"] = field(default_factory=list)

    def noted(self, kind: type[T]) -> list[T]:
        return [note for note in self.notes if isinstance(note, kind)]

    def traced(self, event: str, label: str | None = None) -> list[Trace]:
        return [trace for trace in self.traces if trace.event == event and label in (None, trace.label)]

    def entries(self, kind: str) -> list[Entry]:
        return [entry for entry in self.history if entry.kind == kind]

    def family(self) -> Iterator["Thread"]:
        yield self
        for descendant in self.children + self.forks:
            yield from descendant.family()

    @property
    def texts(self) -> list[str]:
        return [entry.text for entry in self.history if entry.text]

    @property
    def replies(self) -> list[Entry]:
        """Those that hold words. A reply that was cut off before its first has none."""
        return [entry for entry in self.history if entry.is_reply and entry.text]

    @property
    def segments(self) -> list[list[Entry]]:
        """Those that have ended, each from its start to its end."""
        segments, start = [], None
        for position, entry in enumerate(self.history):
            if entry.kind == "run_started":
                start = position
            elif entry.kind == "run_ended" and start is not None:
                segments.append(self.history[start : position + 1])
                start = None
        return segments


@dataclass
class Records:
    # The threads that clients and schedules made, without their descendants.
    threads: dict[str, Thread] = field(default_factory=dict)
    # By thread. Code may run before a client has heard of its thread.
    traces: defaultdict[str, list[Trace]] = field(default_factory=lambda: defaultdict(list))
    attempts: dict[str, Attempt] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    # What no fault excuses: a status that the protocols do not allow, or a server that exits unasked.
    incidents: list[str] = field(default_factory=list)
    # How many messages and runs the servers have acknowledged.
    acknowledged: int = 0
    # The tables and files in which each marked word was found at the end.
    marked_words: dict[str, list[str]] = field(default_factory=dict)
    # The threads that are gone, but that rows still belong to, by table.
    orphans: dict[str, list[str]] = field(default_factory=dict)
    # By the thread that they tell of.
    arrivals: defaultdict[str, list[Arrival]] = field(default_factory=lambda: defaultdict(list))
    schedules: dict[str, Schedule] = field(default_factory=dict)
    # The account of each row in the ledger that has these counts.
    charges: dict[Tokens, list[str]] = field(default_factory=dict)
    # How many of each account's rows are estimates instead.
    estimates: Counter[str] = field(default_factory=Counter)
    # What `/api/usage` told each caller at the end: the tokens that are not estimates, by account.
    usage_reports: dict[str, dict[str, int]] = field(default_factory=dict)

    def add_thread(self, id: str, feature: str, user: str) -> Thread:
        self.threads[id] = Thread(id, feature, user, traces=self.traces[id])
        return self.threads[id]

    def acknowledge(self, thread: Thread, sent: Sent) -> None:
        thread.diary.sent.append(sent)
        self.acknowledged += 1


def tag_of(text: str) -> str:
    return text.partition(" ")[0]
