"""Sets a fleet up, and takes it down again whatever happens."""

import asyncio
import signal
import tempfile
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import app
from .cluster import Cluster
from .model import Model
from .proxy import Proxy
from .receiver import Receiver
from .records import Records
from .replica import Replica
from .sqlite import SqliteFile
from .traces import listening

Store = Cluster | SqliteFile


@dataclass
class Rig:
    store: Store
    replicas: list[Replica]
    # Each replica's, in the same order. SQLite has none.
    wires: list[Proxy]
    records: Records


def new_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="everthread-fleet-"))
    # The cluster's user, who may not be ours, has to pass through.
    folder.chmod(0o711)
    return folder


@asynccontextmanager
async def running(
    folder: Path,
    binary: Path,
    store: Store,
    files: dict[str, str],
    *,
    replicas: int,
    lease: int,
    word_pause: float,
    has_webhook: bool = False,
) -> AsyncIterator[Rig]:
    """`files` are the app's. The logs stay in `folder`."""
    rig = Rig(store, [], [], Records())
    model, receiver = Model(rig.records.attempts, word_pause), Receiver(rig.records)
    async with AsyncExitStack() as stack:
        await receiver.start()
        stack.push_async_callback(receiver.close)
        webhook = receiver.url if has_webhook else None
        app.write(folder / "app", files, lease if isinstance(store, Cluster) else None, webhook)
        stack.enter_context(listening(folder, rig.records))
        if isinstance(store, Cluster):
            stack.push_async_callback(store.stop)
            await store.create()
        await model.start()
        stack.push_async_callback(model.close)
        for number in range(1, replicas + 1):
            if isinstance(store, Cluster):
                rig.wires.append(wire := Proxy(store.socket))
                await wire.start()
                stack.callback(wire.close)
                store_url = f"postgres://postgres@127.0.0.1:{wire.port}/postgres?sslmode=disable"
            else:
                store_url = f"sqlite:{store.path}"
            replica = Replica(f"replica{number}", binary, folder / "app", model.url, store_url, rig.records.incidents)
            stack.push_async_callback(replica.kill)
            rig.replicas.append(replica)
        await together(*(replica.start() for replica in rig.replicas))
        yield rig


async def together(*work: Coroutine[Any, Any, None]) -> None:
    """Like `asyncio.gather`, but when one fails the others have ended before the failure is raised."""
    tasks = [asyncio.create_task(part) for part in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def run_bounded(work: Coroutine[Any, Any, int], seconds: float) -> int:
    """Returns the exit status of `work`, which a signal or the time limit cancels so that it can clean up."""

    async def bounded() -> int:
        task = asyncio.create_task(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await asyncio.wait_for(task, seconds)

    try:
        return asyncio.run(bounded())
    except asyncio.TimeoutError:
        raise SystemExit(f"Not done within the limit of {seconds:.0f} s") from None
    except asyncio.CancelledError:
        raise SystemExit("Interrupted") from None
