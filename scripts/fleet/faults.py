"""The faults of a run: a plan that follows from the seed, and its carrying out."""

import asyncio
import random
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import TextIO

from .records import now
from .rig import Rig, together


class Kind(Enum):
    KILL = "SIGKILL"
    FREEZE = "SIGSTOP"
    DRAIN = "SIGTERM"
    CUT = "connections cut"
    LOST_RESULTS = "results lost"
    PARTITION = "partition"
    FAST_RESTART = "database restart"
    IMMEDIATE_RESTART = "database crash"


# Faults are dealt from a shuffled deck, so that even a short run has every kind.
DECK = [*Kind, *[Kind.KILL, Kind.FREEZE] * 3, *[Kind.DRAIN, Kind.LOST_RESULTS] * 2, Kind.CUT, Kind.PARTITION]
SHUTDOWNS = {Kind.FAST_RESTART: "fast", Kind.IMMEDIATE_RESTART: "immediate"}


@dataclass
class Fault:
    kind: Kind
    # None is the database.
    replica: int | None
    pause_before: float
    seconds: float


def plan(chance: random.Random, count: int, replicas: int, lease: float) -> list[Fault]:
    kinds: list[Kind] = []
    while len(kinds) < count:
        kinds += chance.sample(DECK, len(DECK))
    faults, replica = [], 0
    for kind in kinds[:count]:
        replica = (replica + chance.randrange(1, replicas)) % replicas
        past_lease = kind in (Kind.FREEZE, Kind.PARTITION)
        seconds = lease + chance.uniform(0.5, 2) if past_lease else chance.uniform(0.1, 0.8)
        faults.append(Fault(kind, None if kind in SHUTDOWNS else replica, chance.uniform(0.2, 2), seconds))
    return faults


class Saboteur:
    """Faults overlap, but each replica and the database suffer one at a time."""

    def __init__(self, rig: Rig, log: TextIO) -> None:
        self.done = False
        self._rig, self._log = rig, log
        self._targets: defaultdict[int | None, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._begun: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)

    async def carry_out(self, faults: list[Fault], messages: int) -> None:
        """Keeps pace with the clients, so that the faults are spread over all their `messages`."""
        self._begun[-1].set()
        await together(*(self._in_turn(n, fault, messages * n // len(faults)) for n, fault in enumerate(faults)))
        self.done = True

    async def _in_turn(self, number: int, fault: Fault, after_messages: int) -> None:
        await self._begun[number - 1].wait()
        await asyncio.sleep(fault.pause_before)
        while self._rig.records.acknowledged < after_messages:
            await asyncio.sleep(0.1)
        async with self._targets[fault.replica]:
            self._begun[number].set()
            target = "postgres" if fault.replica is None else self._rig.replicas[fault.replica].name
            print(now(), target, fault.kind.value, f"{fault.seconds:.1f} s", sep="\t", file=self._log, flush=True)
            await self._inflict(fault)

    async def _inflict(self, fault: Fault) -> None:
        if fault.replica is None:
            await self._rig.cluster.stop(SHUTDOWNS[fault.kind])
            await asyncio.sleep(fault.seconds)
            await self._rig.cluster.start()
            return
        replica = self._rig.replicas[fault.replica]
        match fault.kind:
            case Kind.KILL | Kind.DRAIN:
                await (replica.kill() if fault.kind is Kind.KILL else replica.drain())
                await asyncio.sleep(fault.seconds)
                await replica.start()
            case Kind.FREEZE:
                await replica.freeze(fault.seconds)
            case Kind.CUT:
                replica.wire.cut()
            case Kind.LOST_RESULTS:
                await replica.wire.lose_results(fault.seconds)
            case Kind.PARTITION:
                await replica.wire.partition(fault.seconds)
