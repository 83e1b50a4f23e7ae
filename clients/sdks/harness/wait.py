"""Waiting for what another process does."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Seconds after which a wait has failed. No test passes because this time ran out.
PATIENCE = 30


def eventually(check: Callable[[], T | None]) -> T:
    """Waits for a check to hold, and gives its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not true after {PATIENCE} s"
        time.sleep(0.03)
    return value
