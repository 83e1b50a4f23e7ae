"""Gives its number back: at once, or after sleeping or working until a given time."""

import asyncio
import time
from typing import TypedDict

from everthread import WorkflowContext


class Input(TypedDict):
    n: int
    wait: str
    until: int  # Microseconds since the Unix epoch.


async def workflow(input: Input, ctx: WorkflowContext) -> int:
    if input["wait"] == "sleep":
        await ctx.sleep_until(input["until"])
    elif input["wait"] == "work":
        await ctx.step("work", lambda: asyncio.sleep(input["until"] / 1e6 - time.time()))
    return input["n"]
