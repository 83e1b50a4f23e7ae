"""The one event loop that all `async` code shares. Imported on first use, because asyncio is slow to import."""

import asyncio
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

# The default of a few threads a core would make calls that use `asyncio.to_thread` wait for each other.
_MAX_HELPER_THREADS = 10_000

_loop = asyncio.new_event_loop()
_loop.set_default_executor(ThreadPoolExecutor(_MAX_HELPER_THREADS))
# The loop itself holds its tasks only weakly.
_tasks: set[asyncio.Future[object]] = set()


def run(work: Awaitable[object], done: Callable[[Callable[[], object]], None]) -> Callable[[], object]:
    """Starts `work` from any thread, and returns a function that cancels it.

    When it has really ended, `done` gets a function that returns its result or raises its error.
    """
    task: asyncio.Future[object]

    def start() -> None:
        nonlocal task
        task = asyncio.ensure_future(work, loop=_loop)
        _tasks.add(task)
        task.add_done_callback(_tasks.discard)
        task.add_done_callback(lambda ended: done(ended.result))

    def cancel() -> None:
        task.cancel()

    _loop.call_soon_threadsafe(start)
    return lambda: _loop.call_soon_threadsafe(cancel)


def _run_forever() -> None:
    while True:
        try:
            _loop.run_forever()
        except BaseException:
            # asyncio lets a task's SystemExit stop the loop. The other tasks must go on.
            traceback.print_exc()


threading.Thread(target=_run_forever, daemon=True).start()
