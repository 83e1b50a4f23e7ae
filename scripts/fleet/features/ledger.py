"""The ledger and its report, against what the model reported. The client deletes a thread between two reports.

No two attempts report the same token counts, so each row of the ledger tells which attempt it is for.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..accounts import CALLERS, account, reaches
from ..records import SECOND, Attempt, Kind, Records, Thread, tag_of
from . import graphs, runs
from .causes import LOSES_A_SERVER, faults_on
from .conversations.app import ROUTE
from .deletions import Hoard
from .feature import Feature, Visitor
from .runs import Run

# For how long a server may hold a charge that it has not stored, as while its store is away.
UNSTORED_FOR = 30 * SECOND


@dataclass
class Readings:
    """The user's tokens before the thread's deletion and after it."""

    before: int
    after: int


async def visit(visitor: Visitor) -> None:
    thread = visitor.name_thread()
    await runs.take_turn(visitor, thread, ROUTE, f"chat {thread.id} {visitor.signature}")
    before = await _report(visitor)
    await visitor.delete(thread)
    thread.notes.append(Readings(before.get(visitor.user, 0), (await _report(visitor)).get(visitor.user, 0)))
    await asyncio.sleep(1)


async def read_last_reports(visitor: Visitor) -> None:
    for caller in CALLERS:
        visitor.records.usage_reports[caller] = await _report(visitor.acting_as(caller))


async def _report(visitor: Visitor) -> dict[str, int]:
    """The tokens that are not estimates, by account."""
    groups = (await visitor.json("GET", "/api/usage?group_by=tenant,user"))["groups"]
    return {account(it["tenant"], it["user"]): it["total_tokens"] - it["estimated_tokens"] for it in groups}


def charges_are_what_the_model_reported(records: Records) -> Iterator[str]:
    """So the ledger never has more."""
    attempts = {attempt.tokens: attempt for attempt in records.attempts.values() if attempt.tokens}
    for tokens, payers in records.charges.items():
        if not (attempt := attempts.get(tokens)):
            yield f"{payers} paid for {tokens} tokens, which the model never reported"
        elif payers != [attempt.user]:
            yield f"{attempt.user} made attempt {attempt.tag} on {attempt.process}, but {payers} paid for it"
    uncounted = Counter(it.user for it in records.attempts.values() if it.tokens not in records.charges)
    for payer, estimates in records.estimates.items():
        if estimates > uncounted[payer]:
            yield f"{payer} paid {estimates} estimates for {uncounted[payer]} attempts that were not counted"


def stored_replies_are_charged(thread: Thread, records: Records) -> Iterator[str]:
    """No fault is an excuse, since a reply and its charge are one commit."""
    for reply in thread.replies:
        if reply.finish == "complete" and _is_uncharged(records.attempts.get(reply.tag), records):
            yield f"entry {reply.seq} holds attempt {reply.tag}, which is not in the ledger"


def only_lost_attempts_go_uncharged(records: Records) -> Iterator[str]:
    for attempt in records.attempts.values():
        if _is_uncharged(attempt, records) and not _excuse(attempt, records):
            yield f"attempt {attempt.tag} on {attempt.process} is not in the ledger, and nothing cut it off"


def reports_add_up_to_the_ledger(records: Records) -> Iterator[str]:
    """For each caller, of the accounts that they reach and of no others."""
    sums: defaultdict[str, int] = defaultdict(int, dict.fromkeys(records.estimates, 0))
    for tokens, payers in records.charges.items():
        for payer in payers:
            sums[payer] += sum(tokens)
    for caller in CALLERS if sums else records.usage_reports:
        expected = {payer: tokens for payer, tokens in sums.items() if reaches(caller, payer)}
        if (report := records.usage_reports.get(caller)) != expected:
            yield f"{caller} was told {report}, but the ledger has {expected}"


def deleting_changes_nothing(thread: Thread, records: Records) -> Iterator[str]:
    for readings in thread.noted(Readings):
        if readings.after < readings.before:
            yield f"{thread.user} had {readings.before} tokens before its deletion, and {readings.after} after it"
    for tag in (tag_of(run.shown["output"]) for run in thread.noted(Run) if run.is_completed):
        if _is_uncharged(records.attempts.get(tag), records):
            yield f"its answer was attempt {tag}, which is not in the ledger"


def _is_uncharged(attempt: Attempt | None, records: Records) -> bool:
    return bool(attempt and attempt.tokens and attempt.tokens not in records.charges)


def _excuse(attempt: Attempt, records: Records) -> str | None:
    """What can have kept a server from reading the counts that the model had sent, or from storing them."""
    faults = faults_on([attempt.process], attempt.asked_at, attempt.asked_at + UNSTORED_FOR, records)
    if any(fault.kind in LOSES_A_SERVER for fault in faults):
        return "lost with a server"
    thread = records.threads.get(attempt.thread)
    # A graph calls its model from its worker.
    if thread and thread.feature == graphs.NAME and any(fault.kind is Kind.WORKER_KILL for fault in faults):
        return "lost with a graph's worker"
    if thread and (thread.diary.may_be_cancelled or any(it.deletion != "kept" for it in thread.noted(Hoard))):
        return "lost to a cancel or a deletion"
    return None


def figures(records: Records) -> Iterator[tuple[str, str]]:
    for attempt in records.attempts.values():
        if _is_uncharged(attempt, records):
            yield "Model attempts", _excuse(attempt, records) or "lost"
        else:
            yield "Model attempts", "charged" if attempt.tokens else "cut off before their counts"
    yield from (("Estimated charges", payer) for payer in records.estimates.elements())


FEATURE = Feature(
    "ledger",
    clients=1,
    visit=visit,
    last_visit=read_last_reports,
    checks=[deleting_changes_nothing],
    checks_of_any_thread=[stored_replies_are_charged],
    checks_of_store=[
        charges_are_what_the_model_reported,
        only_lost_attempts_go_uncharged,
        reports_add_up_to_the_ledger,
    ],
    figures_of_store=figures,
)
