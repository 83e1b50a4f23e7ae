"""Measures what one turn costs the database, on one replica that has nothing else to do."""

import argparse
import asyncio
import random
import shutil
import sys
import time
from pathlib import Path

from .accounts import USERS
from .balancer import Balancer, new_session
from .cluster import Cluster
from .features import conversations
from .features.conversations.app import AGENT
from .features.conversations.surfaces import Surfaces
from .rig import new_folder, run_bounded, running

THREADS = 20
TURNS_PER_THREAD = 10
QUIET_SECONDS = 10
SETTINGS = {"shared_preload_libraries": "pg_stat_statements", "autovacuum": "off"}

_COUNTERS = """
SELECT (SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat%') AS statements,
       (SELECT coalesce(sum(calls), 0) FROM pg_stat_statements WHERE query LIKE '%.commit_group(%') AS commits,
       (SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables) AS "rows written",
       pg_current_wal_insert_lsn() - '0/0' AS "WAL bytes",
       (SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables) AS "bytes kept"
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/writes-per-turn", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the server (default: a debug build)")
    binary, folder = parser.parse_args().binary, new_folder()
    try:
        return run_bounded(run(folder, binary), 600)
    finally:
        shutil.rmtree(folder)


async def run(folder: Path, binary: Path) -> int:
    cluster, user = Cluster(folder / "postgres", SETTINGS), USERS[0]
    async with (
        running(folder, binary, cluster, conversations.FEATURE.files, replicas=1, lease=6, word_pause=0) as rig,
        new_session() as session,
    ):
        await cluster.execute("CREATE EXTENSION pg_stat_statements")
        balancer, meter = Balancer(session, rig.replicas, user, random.Random()), Meter(cluster)
        made = [await balancer.json("POST", "/api/threads", {"agent_id": AGENT}) for _ in range(THREADS)]
        threads = [Surfaces(balancer, rig.records, rig.records.add_thread(it["threadId"], "", user)) for it in made]
        await meter.calibrate()
        _show("An idle second", meter.idle_rate)
        for name, topic in (("A plain turn", "chat"), ("A turn with a tool", "charge")):
            for number in range(TURNS_PER_THREAD):
                for thread in threads:
                    await thread.send_streaming(f"{topic} {number}")
            turns = THREADS * TURNS_PER_THREAD
            _show(name, {counter: used / turns for counter, used in (await meter.lap()).items()})
    return 0


class Meter:
    """Tells how far the database's counters have moved, beyond what an idle replica moves them."""

    def __init__(self, cluster: Cluster) -> None:
        self.idle_rate: dict[str, float] = {}
        self._cluster = cluster

    async def calibrate(self) -> None:
        self._last = await self._read()
        seconds, moved = await self._advance()
        self.idle_rate = {counter: amount / seconds for counter, amount in moved.items()}

    async def lap(self) -> dict[str, float]:
        seconds, moved = await self._advance()
        return {counter: amount - self.idle_rate[counter] * seconds for counter, amount in moved.items()}

    async def _advance(self) -> tuple[float, dict[str, float]]:
        (then, before), (now, after) = self._last, await self._read()
        self._last = now, after
        return now - then, {counter: after[counter] - before[counter] for counter in after}

    async def _read(self) -> tuple[float, dict[str, float]]:
        # An idle connection reports its row counts up to ten seconds late.
        await asyncio.sleep(QUIET_SECONDS + 1)
        [counters] = await self._cluster.rows(_COUNTERS)
        return time.monotonic(), counters


def _show(name: str, counters: dict[str, float]) -> None:
    print(f"{name:<20}", ", ".join(f"{amount:.1f} {counter}" for counter, amount in counters.items()), flush=True)


if __name__ == "__main__":
    sys.exit(main())
