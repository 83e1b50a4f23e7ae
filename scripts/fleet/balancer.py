"""Sends each request to a replica picked at random, with no health checks."""

import asyncio
import random
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import aiohttp

from .accounts import token_of
from .records import Json
from .replica import Replica

T = TypeVar("T")
Socket = AsyncIterable[Any]

# One client gives up on a frozen replica and leaves its request there. The other is still listening when it wakes.
PATIENCE = (1.5, 15)
GIVE_UP_AFTER = 90
BROKEN = (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError, asyncio.TimeoutError)


class UnavailableError(Exception):
    """The request may or may not have had its effect."""


class DeclinedError(UnavailableError):
    """The answer was 503, and this holds its body."""


class RefusedError(Exception):
    def __init__(self, request: str, status: int, body: Json) -> None:
        super().__init__(f"{request} got {status} {body}")
        self.status = status
        self.code: str | None = body["error"].get("details", body["error"]).get("code")


class StuckError(Exception):
    """Trying again has not helped for longer than any fault lasts."""


def new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


class Balancer:
    """Sends as `user`."""

    def __init__(
        self, session: aiohttp.ClientSession, replicas: list[Replica], user: str, chance: random.Random
    ) -> None:
        self._session, self._replicas, self._chance = session, replicas, chance
        self._credential = {"authorization": f"Bearer {token_of(user)}"}

    def acting_as(self, user: str) -> "Balancer":
        return Balancer(self._session, self._replicas, user, self._chance)

    @asynccontextmanager
    async def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        key: str | None = None,
        hang_up_after: float | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Yields only a 2xx response."""
        headers = self._credential | ({"idempotency-key": key} if key else {})
        timeout = aiohttp.ClientTimeout(
            hang_up_after, sock_connect=PATIENCE[0], sock_read=self._chance.choice(PATIENCE)
        )
        url = self._pick() + path
        try:
            async with self._session.request(method, url, json=body, headers=headers, timeout=timeout) as response:
                if response.status == 503:
                    raise DeclinedError(await response.text())
                if not response.ok:
                    raise RefusedError(f"{method} {path}", response.status, await response.json())
                yield response
        except BROKEN as error:
            raise UnavailableError(f"{method} {path}: {error!r}") from error

    async def json(self, method: str, path: str, body: Json | None = None, key: str | None = None) -> Any:
        async with self.request(method, path, body, key) as response:
            return await response.json()

    @asynccontextmanager
    async def socket(self, path: str) -> AsyncIterator[Socket]:
        """One replica issues the ticket, and any takes it."""
        ticket = (await self.json("POST", "/api/auth/websocket-ticket", {"pathname": path}))["ticket"]
        try:
            async with self._session.ws_connect(f"{self._pick()}{path}?catchUp=true&ticket={ticket}") as socket:
                yield socket
        except (aiohttp.ClientError, asyncio.TimeoutError) as error:
            raise UnavailableError(repr(error)) from error

    def _pick(self) -> str:
        urls = [replica.url for replica in self._replicas if replica.url]
        if not urls:
            raise UnavailableError("no replica is up")
        return self._chance.choice(urls)


async def insist(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeats `attempt` for as long as it is `UnavailableError`."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + GIVE_UP_AFTER
    while True:
        try:
            return await attempt()
        except UnavailableError as error:
            if clock() > deadline:
                raise StuckError(f"no success in {GIVE_UP_AFTER} s: {error}") from error
            await asyncio.sleep(0.1)


async def eventually(condition: Callable[[], object], seconds: float) -> bool:
    """Waits until `condition` holds, for at most `seconds`. Returns whether it does."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    while not condition():
        if clock() > deadline:
            return False
        await asyncio.sleep(0.1)
    return True
