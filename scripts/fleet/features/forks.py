"""Forks a thread that has a file and state, often deletes it at the same time or afterwards, and goes on in the fork.

A request whose response is lost may leave a fork that no client knows of. Those must be whole too.
"""

import asyncio
import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from ..balancer import RefusedError, insist
from ..records import Json, Records, Thread, tag_of
from . import runs
from .feature import CLOSED, NOT_FOUND, Feature, Visitor

AGENT = "scribe"
ROUTE = f"/{AGENT}#agent"
TURNS = 2
FATES = ("deleted afterwards", "deleted meanwhile", "kept")


@dataclass
class Contents:
    """What a client read of a thread."""

    # The id and the text of each.
    messages: list[tuple[str, str]]
    file: str
    state: Json


@dataclass
class Fork:
    # What the fork is to begin with.
    expected: Contents
    path: str
    fate_of_source: str
    # None until a fork is acknowledged.
    id: str | None = None
    reads: list[Contents] = field(default_factory=list)
    # Of a turn in the fork.
    question: str | None = None
    reply: str | None = None


async def visit(visitor: Visitor) -> None:
    source, chance = await visitor.create_thread(AGENT), visitor.chance
    label = f"{source.id} {visitor.signature}"
    await _furnish(visitor, source, label)
    for number in range(TURNS):
        if not (await runs.take_turn(visitor, source, ROUTE, f"chat {number} {label}")).is_completed:
            return
    messages = await visitor.messages(source.id)
    # The first message has the file. Each turn has two more, and either of them names it.
    turn = chance.randrange(TURNS)
    named = chance.choice([None, *(message["id"] for message in messages[1 + 2 * turn :][:2])])
    kept = _ids_and_texts(messages[: 3 + 2 * turn] if named else messages)
    fork = Fork(Contents(kept, label, {"label": label}), messages[0]["attachments"][0]["path"], visitor.in_turn(FATES))
    source.notes.append(fork)

    forking = _fork(visitor, source, fork, {"message_id": named} if named else {})
    if fork.fate_of_source == "deleted meanwhile":
        await asyncio.gather(forking, _delete_soon(visitor, source))
    else:
        await forking
    if fork.fate_of_source == "deleted afterwards":
        await visitor.delete(source)
    if fork.id:
        await _read(visitor, fork, fork.id)
        fork.question = f"chat on {label}"
        run = await runs.take_turn(visitor, Thread(fork.id, visitor.feature, visitor.user), ROUTE, fork.question)
        fork.reply = run.shown["output"]
        # By then the source's deletion has long finished.
        visitor.afterwards.append(partial(_read, visitor, fork, fork.id))


async def _furnish(visitor: Visitor, source: Thread, label: str) -> None:
    file = {"name": "label.bin", "mimeType": "audio/wav", "data": base64.b64encode(label.encode()).decode()}
    message = {"role": "system", "content": f"file {label}", "attachments": [file]}
    await visitor.json("POST", f"/api/threads/{source.id}/messages", message, key=label)
    await visitor.json("PATCH", f"/api/threads/{source.id}/_state", {"label": label})


async def _fork(visitor: Visitor, source: Thread, fork: Fork, body: Json) -> None:
    try:
        fork.id = (await visitor.json("POST", f"/api/threads/{source.id}/_fork", body))["threadId"]
    except RefusedError as refusal:
        if fork.fate_of_source != "deleted meanwhile" or refusal.status not in (NOT_FOUND, CLOSED):
            raise


async def _delete_soon(visitor: Visitor, source: Thread) -> None:
    await asyncio.sleep(visitor.chance.uniform(0, 0.03))
    await visitor.delete(source)


async def _read(visitor: Visitor, fork: Fork, id: str) -> None:
    async def file() -> str:
        async with visitor.balancer.request("GET", f"/api/threads/{id}/fs{fork.path}") as response:
            return await response.text()

    messages, state = await visitor.messages(id), await visitor.json("GET", f"/api/threads/{id}/_state")
    # The fork's own turn is left out.
    own = next((place for place, it in enumerate(messages) if it["content"] == fork.question), len(messages))
    fork.reads.append(Contents(_ids_and_texts(messages[:own]), await insist(file), state["state"]))


def _ids_and_texts(messages: list[Json]) -> list[tuple[str, str]]:
    return [(message["id"], message["content"]) for message in messages]


def a_fork_is_an_exact_prefix(thread: Thread, _: Records) -> Iterator[str]:
    """Entry for entry, if the source is still there to compare it with."""
    for fork in thread.noted(Fork):
        for copy in thread.forks:
            messages = [(entry.body["id"], entry.text) for entry in copy.copied if entry.kind == "message"]
            if messages != fork.expected.messages:
                yield f"its fork {copy.id} began with {messages}, and not {fork.expected.messages}"
            elif copy.copied[-1].kind != "run_ended":
                yield f"its fork {copy.id} was cut inside a run"
            elif thread.owner and copy.copied != thread.history[: len(copy.copied)]:
                yield f"its fork {copy.id} began with other entries than its own"
            if copy.files != [fork.path]:
                yield f"its fork {copy.id} has the files {copy.files}, and not {fork.path}"


def a_fork_outlives_its_source(thread: Thread, _: Records) -> Iterator[str]:
    for fork in thread.noted(Fork):
        if fork.id and not any(copy.id == fork.id and not copy.is_being_deleted for copy in thread.forks):
            yield f"it was {fork.fate_of_source}, and its acknowledged fork {fork.id} is gone"
        for read in fork.reads:
            if read != fork.expected:
                yield f"it was {fork.fate_of_source}, and its fork read as {read}, and not {fork.expected}"


def a_fork_goes_on_by_itself(thread: Thread, records: Records) -> Iterator[str]:
    """Its model gets the copied turns and no later one, and nothing of its own turn reaches the source."""
    for fork in thread.noted(Fork):
        if fork.reply:
            # The server adds the file's name to the first message.
            right = [*(text for _, text in fork.expected.messages), fork.question][1:]
            if (given := records.attempts[tag_of(fork.reply)].given[1:]) != right:
                yield f"in its fork the model was given {given}, and not {right}"
        if fork.question in thread.texts:
            yield f"it holds {fork.question!r}, which was said in its fork"
        if bool(thread.owner) != (fork.fate_of_source == "kept"):
            yield f"it was {fork.fate_of_source}, but is {'still there' if thread.owner else 'gone'}"


def figures(thread: Thread) -> Iterator[tuple[str, str]]:
    for fork in thread.noted(Fork):
        for copy in thread.forks:
            yield "Forks", f"source {fork.fate_of_source}" if copy.id == fork.id else "with no response"
        if not fork.id:
            yield "Forks", "refused after a deletion"


FEATURE = Feature(
    "forks",
    clients=2,
    visit=visit,
    files={f"agents/{AGENT}/agent.md": "---\nclient_state: [label]\n---\nYou take notes.\n"},
    checks=[
        runs.runs_complete_unless_given_up,
        a_fork_is_an_exact_prefix,
        a_fork_outlives_its_source,
        a_fork_goes_on_by_itself,
    ],
    figures=figures,
)
