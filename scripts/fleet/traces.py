"""Hears from the app's code what it does, without the server in between.

The code writes a line to a named pipe. Such a write is atomic, outlives its worker, and works on a full disk.
"""

import asyncio
import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .records import Records, Trace

PIPE_BYTES = 1 << 20

# Workers run in the app folder, and the pipe is beside that.
HELPERS = {
    "traces.py": """\
import json
import os
import time


def now():
    return time.time_ns() // 1000


def trace(ctx, event, label, value=None):
    user = "/".join(filter(None, [ctx.user.tenant, ctx.user.id]))
    who = dict(thread=ctx.thread_id, call=ctx.call_id, user=user)
    where = dict(at=now(), process=os.environ["PROCESS_NAME"], worker=os.getpid())
    with open("../traces", "w") as pipe:
        pipe.write(json.dumps(dict(event=event, label=label, value=value, **who, **where)) + "\\n")
""",
    "traces.mjs": """\
import { appendFileSync } from "node:fs";

export const now = () => Date.now() * 1000;

export function trace(ctx, event, label, value) {
  const user = [ctx.user.tenant, ctx.user.id].filter(Boolean).join("/");
  const who = { thread: ctx.threadId, call: ctx.callId, user };
  const where = { at: now(), process: process.env.PROCESS_NAME, worker: process.pid };
  appendFileSync("../traces", JSON.stringify({ event, label, value, ...who, ...where }) + "\\n");
}
""",
}


@contextmanager
def listening(folder: Path, records: Records) -> Iterator[None]:
    os.mkfifo(folder / "traces", 0o600)
    # Also open for writing, so that the pipe does not end whenever a worker closes it.
    pipe, unread = os.open(folder / "traces", os.O_RDWR | os.O_NONBLOCK), b""
    with suppress(PermissionError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def read() -> None:
        nonlocal unread
        *lines, unread = (unread + os.read(pipe, PIPE_BYTES)).split(b"\n")
        for line in lines:
            # A long run has hundreds of thousands of traces, which mostly repeat each other's texts.
            fields = json.loads(line)
            fields |= {name: sys.intern(value) for name, value in fields.items() if isinstance(value, str)}
            records.traces[fields["thread"]].append(Trace(**fields))

    asyncio.get_running_loop().add_reader(pipe, read)
    try:
        yield
    finally:
        asyncio.get_running_loop().remove_reader(pipe)
        os.close(pipe)
