"""Finds the faults that could explain what happened to a piece of work."""

from collections.abc import Collection

from ..records import SECOND, Fault, Kind, Records, Thread

# A server acts on a fault a moment after it has ended.
SLACK = SECOND

ENDS_A_PROCESS = {Kind.KILL, Kind.FULL_DISK_KILL, Kind.DRAIN, Kind.DEPLOY, Kind.WORKER_KILL}
OUTLASTS_A_LEASE = {Kind.FREEZE, Kind.PARTITION}
LOSES_A_SERVER = (ENDS_A_PROCESS | OUTLASTS_A_LEASE | {Kind.LAPSE}) - {Kind.WORKER_KILL}


def faults_on(processes: Collection[str], since: int, until: int, records: Records) -> list[Fault]:
    """Those in that time that hit one of the server processes, or their database. No processes stands for all."""
    return [
        fault
        for fault in records.faults
        if fault.began <= until
        and (fault.ended is None or since <= fault.ended + SLACK)
        and (not processes or fault.process is None or fault.process in processes)
    ]


def losses(thread: Thread, since: int, until: int, records: Records) -> int:
    """How often the thread's run can have lost its server or its worker in that time."""
    earlier = [claim for claim in thread.claims if claim.at <= since][-1:]
    holders = {claim.process for claim in earlier + [it for it in thread.claims if since < it.at <= until]}
    kinds = [fault.kind for fault in faults_on(holders, since, until, records)]
    # A freeze or a partition is on record a second time, as the late renewal that follows it.
    lapses = max(kinds.count(Kind.LAPSE), sum(kind in OUTLASTS_A_LEASE for kind in kinds))
    return lapses + sum(kind in ENDS_A_PROCESS for kind in kinds)


def had_lost_the_run(process: str, by: int, thread: Thread, records: Records) -> bool:
    """A replica that was frozen or cut off goes on with its copy of the code until its next write is refused."""
    return any(
        held.process == process and taken.is_takeover and taken.at <= by and losses(thread, held.at, taken.at, records)
        for held, taken in zip(thread.claims, thread.claims[1:], strict=False)
    )
