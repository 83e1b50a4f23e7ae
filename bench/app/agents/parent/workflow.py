"""Starts many children, and collects what they give."""

import asyncio
from typing import TypedDict

from everthread import WorkflowContext


class Input(TypedDict):
    count: int
    wait: str
    interval: int  # Microseconds from one child's end to the next one's.


async def workflow(input: Input, ctx: WorkflowContext) -> list[int]:
    began = await ctx.now()
    children = ({"n": n, "wait": input["wait"], "until": began + n * input["interval"]} for n in range(input["count"]))
    runs = await asyncio.gather(*(ctx.start("/child#workflow", child) for child in children))
    return list(await asyncio.gather(*map(ctx.result, runs)))
