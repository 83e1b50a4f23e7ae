"""Uses servers while they, their workers and their store fail, and then checks that every promise was kept."""

import argparse
import asyncio
import json
import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from . import app, checker, faults, stored
from .accounts import OPERATOR, USERS
from .balancer import Balancer, new_session
from .cluster import Cluster
from .features import FEATURES
from .features.feature import Feature, Visitor
from .records import Fault, Json, Kind, now
from .report import Report, tally
from .rig import Rig, Store, new_folder, run_bounded, running, together
from .sqlite import SqliteFile

REPLICAS = 3
LEASE = 2
WORD_PAUSE = 0.025
MESSAGES_PER_FAULT = 15
# How long the work that the last fault left behind may take.
SETTLING = 120
VIOLATIONS_SHOWN = 20


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the server (default: a debug build)")
    parser.add_argument("--store", choices=["postgres", "sqlite"], default="postgres", help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000), help="fixes the faults")
    parser.add_argument("--faults", type=int, default=200, help="how many to inflict (default: %(default)s)")
    parser.add_argument("--messages", type=int, help=f"the least to send (default: {MESSAGES_PER_FAULT} a fault)")
    parser.add_argument("--time-limit", type=float, help="in seconds (default: 600, and 4 for each fault)")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"there is no file {options.binary}")
    messages = MESSAGES_PER_FAULT * options.faults if options.messages is None else options.messages

    folder = new_folder()
    store = SqliteFile(folder / "sqlite") if options.store == "sqlite" else Cluster(folder / "postgres", {})
    print(f"Seed {options.seed}. Logs and records are in {folder}, and stay there unless the run passes.", flush=True)
    work = run(folder, options.binary, store, options.seed, options.faults, messages)
    status = run_bounded(work, options.time_limit or 600 + 4 * options.faults)
    if status == 0:
        shutil.rmtree(folder)
    return status


async def run(folder: Path, binary: Path, store: Store, seed: int, fault_count: int, messages: int) -> int:
    started = time.monotonic()
    replicas, deck = (REPLICAS, faults.POSTGRES_DECK) if isinstance(store, Cluster) else (1, faults.SQLITE_DECK)
    plan = faults.plan(random.Random(seed), deck, fault_count, replicas, LEASE)
    files = {name: text for feature in FEATURES for name, text in feature.files.items()}
    under_faults = {name: text for feature in FEATURES for name, text in feature.files_under_faults.items()}
    app.link(folder / "app", {name: target for feature in FEATURES for name, target in feature.links.items()})
    async with running(
        folder, binary, store, files, replicas=replicas, lease=LEASE, word_pause=WORD_PAUSE, has_webhook=True
    ) as rig:
        await stored.audit(store)
        await deploy(rig, folder, under_faults)
        with (folder / "faults.tsv").open("w") as log:
            await work_through(rig, faults.Saboteur(rig, log), plan, seed, messages)
        await deploy(rig, folder, {name: files[name] for name in under_faults})
        await settle(store)
        await together(*(replica.drain() for replica in rig.replicas))
        await make_last_visits(rig)
        found = await judge(rig, folder)
    if found:
        (folder / "violations.txt").write_text("\n".join(found) + "\n")
        print(*found[:VIOLATIONS_SHOWN], sep="\n")
        print("By check:", tally(Counter(line.partition(":")[0] for line in found)))
    print(f"{len(found)} violations in {time.monotonic() - started:.0f} s")
    return 1 if found else 0


async def work_through(
    rig: Rig, saboteur: faults.Saboteur, plan: list[faults.Planned], seed: int, messages: int
) -> None:
    def is_over() -> bool:
        return saboteur.done and rig.records.acknowledged >= messages

    async def keep_visiting(feature: Feature, user: str, chance: random.Random) -> None:
        visitor = Visitor(
            feature.name, user, Balancer(session, rig.replicas, user, chance), rig.records, chance, is_over
        )
        while not is_over():
            await noting_incidents(visitor, partial(feature.visit, visitor))
        # Requests that clients gave up on may still be on their way through a replica that just woke.
        await asyncio.sleep(LEASE)
        for work in visitor.afterwards:
            await noting_incidents(visitor, work)

    async with new_session() as session:
        features = [feature for feature in FEATURES for _ in range(feature.clients)]
        clients = (
            keep_visiting(feature, USERS[number % len(USERS)], random.Random(f"{seed} {number}"))
            for number, feature in enumerate(features)
        )
        await together(saboteur.carry_out(plan, messages), *clients)


async def deploy(rig: Rig, folder: Path, files: dict[str, str]) -> None:
    """Starts each replica anew with these files. One that kept the old ones could put its schedules back."""
    app.write_files(folder / "app", files)
    for replica in rig.replicas:
        rig.records.faults.append(fault := Fault(Kind.DEPLOY, replica.process_name, now()))
        await replica.drain()
        await replica.start()
        fault.ended = now()


async def make_last_visits(rig: Rig) -> None:
    """All the servers have stopped, so none has anything left to store while these read."""
    replica, chance = rig.replicas[0], random.Random()
    await replica.start()
    async with new_session() as session:
        balancer = Balancer(session, [replica], OPERATOR, chance)
        for feature in FEATURES:
            visitor = Visitor(feature.name, OPERATOR, balancer, rig.records, chance, lambda: True)
            await noting_incidents(visitor, partial(feature.last_visit, visitor))
    await replica.drain()


async def noting_incidents(visitor: Visitor, work: Callable[[], Awaitable[None]]) -> None:
    try:
        await work()
    # An answer of a shape that the client does not expect must not cost a long run its verdict.
    except Exception as error:
        visitor.records.incidents.append(f"{visitor.feature}: {error!r}")
        await asyncio.sleep(0.5)


async def settle(store: Store) -> None:
    """Waits for the runs, deletions and deliveries that no client waits for. The checks name those that do not end."""
    deadline = time.monotonic() + SETTLING
    while not await stored.is_at_rest(store) and time.monotonic() < deadline:
        await asyncio.sleep(0.5)


async def judge(rig: Rig, folder: Path) -> list[str]:
    """Prints the report, and keeps the evidence about each thread that has a violation."""
    for read in (stored.read_into, stored.read_schedules, stored.read_ledger):
        await read(rig.records, rig.store)
    report, found = Report(rig.records), checker.violations_elsewhere(rig.records)
    with (folder / "evidence.jsonl").open("w") as evidence:
        async for thread in stored.threads(rig.records, rig.store):
            report.add(thread)
            if violations := checker.violations_on(thread, rig.records):
                found += violations
                print(json.dumps(asdict(thread)), file=evidence)
    if found:
        (folder / "attempts.jsonl").write_text(_lines(map(asdict, rig.records.attempts.values())))
        arrivals = ({"thread": id, **asdict(it)} for id, some in rig.records.arrivals.items() for it in some)
        (folder / "deliveries.jsonl").write_text(_lines(arrivals))
    print(report)
    return found


def _lines(rows: Iterable[Json]) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
