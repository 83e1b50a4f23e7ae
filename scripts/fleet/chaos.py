"""Talks to three replicas while they and their database fail, and then checks that every promise was kept."""

import argparse
import asyncio
import json
import random
import shutil
import sys
import time
from dataclasses import asdict
from pathlib import Path

from . import app, checker, faults, report, stored
from .balancer import Balancer, new_session
from .clients import Client
from .records import Records
from .rig import Rig, new_folder, run_bounded, running, together

REPLICAS = 3
LEASE = 2
CLIENTS = 40
WORD_PAUSE = 0.025
VIOLATIONS_SHOWN = 20


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the server (default: a debug build)")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000), help="fixes the faults")
    parser.add_argument("--faults", type=int, default=200, help="how many to inflict (default: %(default)s)")
    parser.add_argument("--messages", type=int, default=10_000, help="the least to send (default: %(default)s)")
    parser.add_argument("--time-limit", type=float, default=1200, help="in seconds (default: %(default)s)")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"there is no file {options.binary}")

    folder = new_folder()
    print(f"Seed {options.seed}. Logs and records are in {folder}, and stay there unless the run passes.", flush=True)
    status = run_bounded(
        run(folder, options.binary, options.seed, options.faults, options.messages), options.time_limit
    )
    if status == 0:
        shutil.rmtree(folder)
    return status


async def run(folder: Path, binary: Path, seed: int, fault_count: int, messages: int) -> int:
    started = time.monotonic()
    plan = faults.plan(random.Random(seed), fault_count, REPLICAS, LEASE)
    async with running(folder, binary, replicas=REPLICAS, lease=LEASE, word_pause=WORD_PAUSE, settings={}) as rig:
        await stored.audit_claims(rig.cluster)
        with (folder / "faults.tsv").open("w") as log:
            await talk_through(rig, faults.Saboteur(rig, log), plan, seed, messages)
        await stored.read_into(rig.records, rig.cluster)
    for start in app.tool_starts(rig.app):
        rig.records.threads[start.thread].tool_starts.append(start)
    print(report.summary(rig.records, plan))
    return judge(rig.records, folder, time.monotonic() - started)


async def talk_through(rig: Rig, saboteur: faults.Saboteur, plan: list[faults.Fault], seed: int, messages: int) -> None:
    def is_over() -> bool:
        return saboteur.done and rig.records.acknowledged >= messages

    async def talk(chance: random.Random) -> None:
        balancer, clients = Balancer(session, rig.replicas, chance), []
        while not is_over():
            clients.append(await Client.on_new_thread(balancer, rig.records, chance))
            await clients[-1].converse(is_over)
        # Requests that clients gave up on may still be on their way through a replica that just woke.
        await asyncio.sleep(LEASE)
        for client in clients:
            await client.ask_last_question()

    async with new_session() as session:
        talks = (talk(random.Random(f"{seed} {number}")) for number in range(CLIENTS))
        await together(saboteur.carry_out(plan, messages), *talks)


def judge(records: Records, folder: Path, seconds: float) -> int:
    found = checker.violations(records)
    print(*found[:VIOLATIONS_SHOWN], f"{len(found)} violations in {seconds:.0f} s", sep="\n")
    if found:
        (folder / "violations.txt").write_text("\n".join(found) + "\n")
        (folder / "records.json").write_text(json.dumps(asdict(records)))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
