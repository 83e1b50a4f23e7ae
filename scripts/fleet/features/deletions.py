"""Deletes threads that have descendants, files, values and effects, often while they are still at work."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..balancer import RefusedError, UnavailableError, insist
from ..records import Records, Thread
from . import runs
from .feature import CLOSED, NOT_FOUND, Feature, Visitor

# All that such a thread and its descendants hold has a word of this form, which no other thread has.
MARKED_WORD = "marked[0-9]{8}"

_WORKFLOW = """\
async def workflow(input, ctx):
    word = input["word"]
    await ctx.inject_message(role="assistant", content=word)
    await ctx.set_value(word, word)
    await ctx.write_file(f"/{word}.txt", f"{word} " * 1000)
    await ctx.schedule_effect("remind", {"word": word}, 86_400_000)
    for _ in range(3):
        await ctx.spawn("keeper", f"{word} {input['label']}")
"""

_HANDLER = """\
async def handler(message, ctx):
    # The other messages are its child's reports.
    if not message["silent"]:
        await ctx.spawn("helper", message["content"])
"""

_SUBAGENT = "---\ndescription: Helps.\nbackground: true\n{}---\n{}"


@dataclass
class Hoard:
    word: str
    # `kept`, `acknowledged`, or `begun` if the server showed that without acknowledging it. `unknown` until then.
    deletion: str = "unknown"
    is_readable_after_deletion: bool = False


async def visit(visitor: Visitor) -> None:
    thread, chance = visitor.name_thread(), visitor.chance
    thread.notes.append(hoard := Hoard(f"marked{len(visitor.records.threads):08}"))
    input = {"word": hoard.word, "label": f"{thread.id} {visitor.signature}"}
    run = await runs.start(visitor, thread, "/hoard#workflow", input)
    if chance.random() < 0.5:
        await runs.await_end(visitor, run)
    await asyncio.sleep(chance.uniform(0, 0.6))
    # The threads that are kept show that the search for words works.
    if chance.random() < 0.1:
        hoard.deletion = "kept"
        return
    hoard.deletion = await insist(partial(_delete, visitor, thread))
    if hoard.deletion == "acknowledged":
        hoard.is_readable_after_deletion = not await _is_refused(visitor, "GET", f"/api/threads/{thread.id}")


async def _delete(visitor: Visitor, thread: Thread) -> str:
    """Never repeats a deletion that has begun, since that must finish by itself."""
    path = f"/api/threads/{thread.id}"
    hang_up_after = visitor.chance.choice([None, visitor.chance.uniform(0.005, 0.1)])
    try:
        async with visitor.balancer.request("DELETE", path, hang_up_after=hang_up_after):
            return "acknowledged"
    except RefusedError as refusal:
        if refusal.status != NOT_FOUND:
            raise
    except UnavailableError:
        if not await _is_refused(visitor, "POST", f"{path}/messages"):
            raise
    return "begun"


async def _is_refused(visitor: Visitor, method: str, path: str) -> bool:
    try:
        await visitor.json(method, path, {"role": "system", "content": "still here?"} if method == "POST" else None)
    except RefusedError as refusal:
        if refusal.status not in (NOT_FOUND, CLOSED):
            raise
        return True
    return False


def deletions_finish(thread: Thread, _: Records) -> Iterator[str]:
    for hoard in _deleted(thread):
        if left := [member.id for member in thread.family() if member.owner]:
            yield f"its deletion was {hoard.deletion}, but {left} are still there"
        if hoard.is_readable_after_deletion:
            yield "it could be read after its deletion was acknowledged"


def deletions_leave_no_words(thread: Thread, records: Records) -> Iterator[str]:
    for hoard in _deleted(thread):
        if not thread.owner and (places := records.marked_words.get(hoard.word)):
            yield f"it is deleted, but {hoard.word} is still in {', '.join(places)}"


def other_threads_are_kept(thread: Thread, records: Records) -> Iterator[str]:
    for hoard in thread.noted(Hoard):
        if hoard.deletion == "kept":
            if (
                not thread.owner
                or thread.is_being_deleted
                or "table entries" not in records.marked_words.get(hoard.word, [])
            ):
                yield f"nobody deleted it, but it or its word {hoard.word} is gone"
            yield from runs.workflows_outlive_faults(thread, records)


def no_row_outlives_its_thread(records: Records) -> Iterator[str]:
    for table, threads in records.orphans.items():
        if threads:
            yield f"table {table} has rows of {len(threads)} threads that are gone, such as {threads[0]}"


def _deleted(thread: Thread) -> list[Hoard]:
    return [hoard for hoard in thread.noted(Hoard) if hoard.deletion in ("acknowledged", "begun")]


FEATURE = Feature(
    "deletions",
    clients=2,
    visit=visit,
    files={
        "agents/hoard/workflow.py": _WORKFLOW,
        "agents/hoard/tools/remind.py": 'def remind(word: str) -> None:\n    """Is never due."""\n',
        "agents/hoard/subagents/keeper/agent.md": _SUBAGENT.format("side_a: handler\n", ""),
        "agents/hoard/subagents/keeper/handler.py": _HANDLER,
        "agents/hoard/subagents/keeper/subagents/helper/agent.md": _SUBAGENT.format("", "You help.\n"),
    },
    checks=[deletions_finish, deletions_leave_no_words, other_threads_are_kept],
    checks_of_store=[no_row_outlives_its_thread],
    figures=lambda thread: (("Deletions", hoard.deletion) for hoard in thread.noted(Hoard)),
)
