"""What each witness of a run wrote down. Times are microseconds since the Unix epoch, as in the store."""

import time
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


def now() -> int:
    return time.time_ns() // 1000


@dataclass
class Sent:
    """A message that a server acknowledged. No two have the same text."""

    text: str
    surface: str
    id: str | None = None


@dataclass
class Sighting:
    """The text of one reply as a viewer saw it. `whole` if the server said that this was all of it."""

    text: str
    surface: str
    whole: bool


@dataclass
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


@dataclass
class Attempt:
    """One request to the model. Its answer starts with `tag`, which is also the id of its tool call."""

    tag: str
    process: str
    asked_at: int
    question: str
    text: str


@dataclass
class ToolStart:
    """A line that a tool wrote as it began."""

    thread: str
    call: str
    tool: str
    question: str


@dataclass
class Claim:
    """A replica's taking hold of a thread's run, as the database saw it. It covers the entries after `seq`."""

    replica: str
    seq: int
    at: int
    is_takeover: bool


@dataclass
class Entry:
    """A row of a thread's history."""

    seq: int
    kind: str
    body: Json

    @property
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
        """Of a run's end: `completed`, `parked`, `cancelled`, `failed: lost` and so on."""
        outcome = self.body["outcome"]
        if isinstance(outcome, str):
            return outcome
        return f"failed: {outcome['failed']['cause']}" if "failed" in outcome else str(next(iter(outcome)))


@dataclass
class Thread:
    """All the evidence about one thread."""

    id: str
    diary: Diary = field(default_factory=Diary)
    tool_starts: list[ToolStart] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)

    def entries(self, kind: str) -> list[Entry]:
        return [entry for entry in self.history if entry.kind == kind]

    @property
    def replies(self) -> list[Entry]:
        """Those that hold words. A reply that was cut off before its first has none."""
        return [entry for entry in self.history if entry.is_reply and entry.text]


@dataclass
class Records:
    threads: dict[str, Thread] = field(default_factory=dict)
    attempts: dict[str, Attempt] = field(default_factory=dict)
    # What no fault excuses: a status that the protocols do not allow, or a server that exits unasked.
    incidents: list[str] = field(default_factory=list)

    @property
    def acknowledged(self) -> int:
        return sum(len(thread.diary.sent) for thread in self.threads.values())


def tag_of(text: str) -> str:
    return text.partition(" ")[0]
