"""The user of one thread. Each message is sent until it is acknowledged, and only then the next."""

import asyncio
from contextlib import suppress
from functools import partial

from ...balancer import RefusedError, UnavailableError, insist
from ...records import Thread
from ..feature import Visitor
from .app import AGENT, GATED_TOOL, TOOLS
from .surfaces import Answer, Send, Surfaces

MESSAGES_PER_THREAD = 20
TOPICS = ("chat", "chat", "chat", *TOOLS)
LAST_QUESTION = "still-there"


async def visit(visitor: Visitor) -> None:
    client = Client(visitor, await visitor.create_thread(AGENT))
    visitor.afterwards.append(client.ask_last_question)
    await client.converse()


class Client:
    def __init__(self, visitor: Visitor, thread: Thread) -> None:
        self._visitor, self._thread, self._chance = visitor, thread, visitor.chance
        self._surfaces = surfaces = Surfaces(visitor.balancer, visitor.records, thread)
        self._ways_to_send: list[Send] = [*[surfaces.send_queued] * 2, surfaces.send_streaming, surfaces.send_waiting]
        self._ways_to_answer: list[Answer] = [surfaces.answer_queued, surfaces.answer_streaming]
        # The other threads give no cause for a cancel, so that one on them is the server's doing.
        self._is_rough = self._chance.random() < 0.6
        if self._is_rough:
            self._ways_to_send += [surfaces.send_ag_ui] * 2
            self._ways_to_answer.append(surfaces.answer_ag_ui)

    async def converse(self) -> None:
        watching = asyncio.create_task(self._keep_watching())
        try:
            for number in range(MESSAGES_PER_THREAD):
                if self._visitor.is_over():
                    break
                await self._take_turn(self._chance.choice(TOPICS), number)
        finally:
            watching.cancel()
            await asyncio.gather(watching, return_exceptions=True)

    async def ask_last_question(self) -> None:
        """Runs that faults left behind must end without help, so this cancels nothing."""
        question = f"{LAST_QUESTION} {self._thread.id} {self._visitor.signature}"

        async def ask(text: str) -> None:
            self._thread.diary.last_answer = await self._surfaces.ask(text)

        await insist(partial(self._send, ask, question))

    async def _take_turn(self, topic: str, number: int) -> None:
        send = self._chance.choice(self._ways_to_send)
        await insist(partial(self._send, send, f"{topic} {number} {self._thread.id} {self._visitor.signature}"))
        await asyncio.sleep(self._chance.uniform(0, 0.3))
        if self._is_rough and self._chance.random() < 0.15:
            await insist(self._chance.choice([self._surfaces.cancel, self._surfaces.stop]))
        # Otherwise the next message finds the thread busy, or talks past its prompt.
        if self._chance.random() < (0.9 if topic == GATED_TOOL else 0.3):
            await insist(self._surfaces.reattach)
            await insist(self._answer_prompts)

    async def _send(self, send: Send, text: str) -> None:
        try:
            await send(text)
        except RefusedError as refusal:
            if refusal.code == "run_in_flight":
                await self._surfaces.reattach()
            elif refusal.code == "resume_required":
                await self._answer_prompts()
            else:
                raise
            raise UnavailableError(refusal) from refusal

    async def _answer_prompts(self) -> None:
        for prompt in await self._surfaces.prompts():
            try:
                await self._chance.choice(self._ways_to_answer)(prompt, self._chance.choice(["once", "once", "deny"]))
            except RefusedError as refusal:
                # An earlier try, whose response was lost, got there first.
                if refusal.status != 409:
                    raise

    async def _keep_watching(self) -> None:
        while True:
            try:
                with suppress(UnavailableError):
                    await self._surfaces.watch()
            except RefusedError as refusal:
                self._visitor.records.incidents.append(f"thread {self._thread.id}: {refusal}")
            await asyncio.sleep(0.2)
