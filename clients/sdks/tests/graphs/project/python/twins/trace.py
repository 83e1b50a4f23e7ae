"""What lets a test count the runs of a node, hold it, and make it fail."""

import asyncio
import operator
import os
from pathlib import Path
from typing import Annotated, TypedDict

from langgraph.config import get_config


class Logged(TypedDict, total=False):
    log: Annotated[list[str], operator.add]
    topic: str


async def trace(name):
    label = f"{get_config()['configurable']['thread_id']}:{name}"
    with open("effects.log", "a") as log:
        log.write(f"{label} {os.getpid()}\n")
    while Path(f"hold-{label}").exists():
        await asyncio.sleep(0.02)
    if Path(f"fail-{label}").exists():
        raise ValueError(f"{name} has failed")


def step(name):
    """A node that adds its name to the log."""

    async def node(state):
        await trace(name)
        return {"log": [name]}

    return node
