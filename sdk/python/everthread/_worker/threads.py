"""Threads for synchronous code: as many as there are calls, kept for a while to be used again."""

import queue
import threading
from collections.abc import Callable

_IDLE_SECONDS = 60


class Threads:
    """Unlike `ThreadPoolExecutor`, this shrinks after a burst and does not hold up the process's exit."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def run(self, job: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._work, daemon=True).start()
        self._jobs.put(job)

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS)()
            except queue.Empty:
                # If no thread counts as idle, a job has just been promised to this one.
                if self._idle.acquire(blocking=False):
                    return
            else:
                self._idle.release()
