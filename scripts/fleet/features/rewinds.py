"""Edits and regenerates the turns of a conversation, and reads and searches it meanwhile and afterwards.

Both name a message that they remove, so a request that is repeated, or arrives late, can take effect only once.
Each text begins with a word of its own, which is what the client searches for.
"""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..balancer import RefusedError, UnavailableError, insist
from ..records import Json, Records, Thread, tag_of
from . import runs
from .conversations.app import ROUTE
from .feature import Feature, Visitor
from .runs import Run

TURNS_PER_THREAD = 8
# The first two hold the whole conversation, and the others parts of it.
WHOLE_READS = ("/threads/{}/state", "/threads/{}/turns")
OTHER_READS = ("/api/threads?q={}", "/api/runs?thread_id={}")


@dataclass
class Turn:
    """A run that the client brought about, and what it read once that had completed."""

    # `message`, `edit` or `regenerate`.
    kind: str
    # The conversation's texts that are to stay before it.
    kept: list[str]
    question: str
    # The run's output.
    reply: str | None = None
    is_acknowledged: bool = True
    # The thread's messages, as they were read beside the request.
    meanwhile: list[str] | None = None
    # Those that each read held, of all the texts that the thread has ever had.
    reads: dict[str, list[str]] = field(default_factory=dict)
    # Whether a search for each word found the thread.
    searches: dict[str, bool] = field(default_factory=dict)

    @property
    def prompt(self) -> list[str]:
        return [*self.kept, self.question]

    @property
    def conversation(self) -> list[str]:
        return [*self.prompt, self.reply] if self.reply else self.prompt


async def visit(visitor: Visitor) -> None:
    thread, chance = visitor.name_thread(), visitor.chance
    messages: list[Json] = []
    for number in range(TURNS_PER_THREAD):
        text = f"draft{thread.id.rpartition('-')[2]}x{number} {thread.id} {visitor.signature}"
        kind = chance.choice(["message", "edit", "regenerate"]) if messages else "message"
        before = thread.noted(Turn)[-1].conversation if messages else []
        if kind == "message":
            thread.notes.append(turn := Turn(kind, before, text))
            run = await runs.take_turn(visitor, thread, ROUTE, text)
        else:
            place = chance.randrange(0, len(before), 2)
            thread.notes.append(turn := Turn(kind, before[:place], text if kind == "edit" else before[place]))
            run = await _rewind(visitor, thread, turn, messages[place if kind == "edit" else place + 1]["id"])
        if not run.is_completed:
            break
        turn.reply, messages = run.shown["output"], await visitor.messages(thread.id)
        turn.reads["messages"] = [message["content"] for message in messages]
        await _look(visitor, thread, turn, before)
        if visitor.is_over() or turn.reads["messages"] != turn.conversation:
            break


async def _rewind(visitor: Visitor, thread: Thread, turn: Turn, message: str) -> Run:
    async def request() -> Json | None:
        body = {"content": turn.question} if turn.kind == "edit" else None
        try:
            return dict(await visitor.balancer.json("POST", f"{path}/messages/{message}/{turn.kind}", body))
        except RefusedError as refusal:
            # With either, an earlier try whose response was lost got there first.
            if refusal.code == "run_in_flight":
                raise UnavailableError(refusal) from refusal
            if refusal.code != "message_not_found":
                raise
            return None

    async def read() -> None:
        await asyncio.sleep(visitor.chance.uniform(0, 0.03))
        turn.meanwhile = [it["content"] or "" for it in await visitor.messages(thread.id)]

    path = f"/api/threads/{thread.id}"
    # The search indexes the last turn while the rewind removes it.
    shown, *_ = await asyncio.gather(insist(request), read(), _is_found(visitor, thread, tag_of(turn.question)))
    turn.is_acknowledged = shown is not None
    run = Run({}, shown or (await visitor.json("GET", f"/api/runs?thread_id={thread.id}&limit=1"))["runs"][0])
    thread.notes.append(run)
    visitor.records.acknowledged += turn.is_acknowledged
    await runs.await_end(visitor, run)
    return run


async def _look(visitor: Visitor, thread: Thread, turn: Turn, before: list[str]) -> None:
    """Does not search after a message, which leaves that turn for the next search to index."""
    read = visitor.chance.choice([*WHOLE_READS, *OTHER_READS])
    page = json.dumps(await visitor.json("GET", read.format(thread.id)))
    turn.reads[read] = sorted({text for it in thread.noted(Turn) for text in it.conversation if text in page})
    if removed := [text for text in before if text not in turn.conversation]:
        for word in (tag_of(visitor.chance.choice(texts)) for texts in (removed, turn.conversation)):
            turn.searches[word] = await _is_found(visitor, thread, word)


async def _is_found(visitor: Visitor, thread: Thread, word: str) -> bool:
    return any(it["id"] == thread.id for it in (await visitor.json("GET", f"/api/threads?search={word}"))["threads"])


def a_rewind_is_whole(thread: Thread, _: Records) -> Iterator[str]:
    """Each has one run of its own, and the history is what the last one left."""
    turns, shown = thread.noted(Turn), [run.shown["id"] for run in thread.noted(Run)]
    if shown != (stored := [run["id"] for run in thread.runs]) or len(turns) != len(stored):
        yield f"its {len(turns)} turns were shown as the runs {shown}, but it has {stored}"
    for last in turns[-1:]:
        if (thread.texts if last.reply else thread.texts[: len(last.prompt)]) != last.conversation:
            yield f"after the last {last.kind} it should hold {last.conversation}, but holds {thread.texts}"


def no_read_sees_half_a_rewind(thread: Thread, _: Records) -> Iterator[str]:
    for earlier, turn in pairwise(thread.noted(Turn)):
        if turn.meanwhile is not None and turn.meanwhile != earlier.conversation:
            prompt, rest = turn.meanwhile[: len(turn.prompt)], turn.meanwhile[len(turn.prompt) :]
            if prompt != turn.prompt or len(rest) > 1 or set(rest) & set(earlier.conversation):
                yield f"a read beside the {turn.kind} of {turn.question!r} gave {turn.meanwhile}"


def reads_hold_nothing_rewound(thread: Thread, _: Records) -> Iterator[str]:
    """And a read of the whole conversation lacks nothing else."""
    for turn in thread.noted(Turn):
        for read, texts in turn.reads.items():
            if rewound := set(texts) - set(turn.conversation):
                yield f"{read} held {sorted(rewound)}, which is not in the conversation"
            elif read not in OTHER_READS and sorted(texts) != sorted(turn.conversation):
                yield f"{read} held {texts}, and not {turn.conversation}"


def searches_find_only_what_is_there(thread: Thread, _: Records) -> Iterator[str]:
    for turn in thread.noted(Turn):
        for word, is_found in turn.searches.items():
            if is_found != (word in map(tag_of, turn.conversation)):
                yield f"a search for {word} {'found' if is_found else 'missed'} it when it held {turn.conversation}"


def the_model_gets_nothing_rewound(thread: Thread, records: Records) -> Iterator[str]:
    for turn in thread.noted(Turn):
        if turn.reply and (given := records.attempts[tag_of(turn.reply)].given) != turn.prompt:
            yield f"for {turn.reply!r} the model was given {given}, and not {turn.prompt}"


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for turn in thread.noted(Turn):
        if turn.kind != "message":
            yield "Rewinds", turn.kind if turn.is_acknowledged else f"{turn.kind} with no response"
        yield from (("Searches", "found" if is_found else "not found") for is_found in turn.searches.values())


FEATURE = Feature(
    "rewinds",
    clients=2,
    visit=visit,
    checks=[
        runs.runs_complete_unless_given_up,
        a_rewind_is_whole,
        no_read_sees_half_a_rewind,
        reads_hold_nothing_rewound,
        searches_find_only_what_is_there,
        the_model_gets_nothing_rewound,
    ],
    figures=figures,
)
