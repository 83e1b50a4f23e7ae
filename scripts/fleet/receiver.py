"""The app's webhook. It notes each request, and now and then turns one down or hangs up on it."""

import base64
import hashlib
import hmac
import json
import random
from collections import Counter
from collections.abc import Mapping

from aiohttp import web

from .accounts import account
from .records import Arrival, Records

_KEY = b"only-for-this-throw-away-fleet"
SECRET = f"whsec_{base64.b64encode(_KEY).decode()}"
FAILURE_RATE = 0.1
# The wait doubles with each attempt, so more failures would only make the run's end longer.
MAX_FAILURES = 2


class Receiver:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._failures: Counter[str] = Counter()

    async def start(self) -> None:
        app = web.Application()
        app.router.add_post("/events", self._receive)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/events"

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _receive(self, request: web.Request) -> web.Response:
        try:
            body = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        try:
            thread, arrival = read(request.headers, body)
        except (KeyError, TypeError, ValueError) as error:
            self._records.incidents.append(f"the webhook cannot read {body!r}: {error!r}")
            return web.Response(status=204)
        self._records.arrivals[thread].append(arrival)
        if self._failures[arrival.id] < MAX_FAILURES and random.random() < FAILURE_RATE:
            self._failures[arrival.id] += 1
            arrival.is_accepted = False
            if request.transport and random.random() < 0.5:
                request.transport.abort()
        return web.Response(status=204 if arrival.is_accepted else 500)


def read(headers: Mapping[str, str], body: bytes) -> tuple[str, Arrival]:
    """Also gives the thread on which the event happened. The signature is that of Standard Webhooks."""
    id, event = headers["webhook-id"], json.loads(body)
    signed = hmac.digest(_KEY, f"{id}.{headers['webhook-timestamp']}.".encode() + body, "sha256")
    is_signed = f"v1,{base64.b64encode(signed).decode()}" in headers["webhook-signature"].split()
    data, is_run = event["data"], event["type"].startswith("run.")
    thread, subject = (data["thread_id"], data["id"]) if is_run else (data["threadId"], data["interruptId"])
    owner, digest = account(data.get("tenant"), data["user_id"]), hashlib.sha256(body).hexdigest()[:16]
    return thread, Arrival(id, event["id"], event["type"], subject, owner, digest, is_signed)
