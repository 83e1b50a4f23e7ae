"""Streams turns of the graph with no server and no checkpointer, and prints the CPU seconds that one takes."""

import asyncio
import gc
import sys
import time

import uvloop
from chat_graph import graph


async def take_turns(until: float, question: str, answer: str) -> int:
    turns = 0
    while time.monotonic() < until:
        stream = graph.astream({"messages": [{"role": "user", "content": question}]}, stream_mode="messages")
        if "".join([chunk.content async for chunk, _ in stream]) != answer:
            sys.exit("a stream had the wrong text")
        turns += 1
    return turns


async def cpu_per_turn(clients: int, seconds: float, question: str, answer: str) -> float:
    before, until = time.process_time(), time.monotonic() + seconds
    turns = await asyncio.gather(*(take_turns(until, question, answer) for _ in range(clients)))
    return (time.process_time() - before) / sum(turns)


async def main(clients: str, seconds: str, question: str, answer: str) -> None:
    await cpu_per_turn(int(clients), float(seconds) / 4, question, answer)
    print(await cpu_per_turn(int(clients), float(seconds), question, answer))


# As in our workers, so that this is a share of what those use.
gc.freeze()
gc.set_threshold(50_000)
uvloop.run(main(*sys.argv[1:]))
