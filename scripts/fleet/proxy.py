"""The wire between one replica and the database, with the ways in which a wire fails."""

import asyncio
from contextlib import suppress
from pathlib import Path


class Proxy:
    def __init__(self, database: Path) -> None:
        self._database = database
        self._writers: set[asyncio.StreamWriter] = set()
        self._queries_pass, self._results_pass = asyncio.Event(), asyncio.Event()
        self._mend()

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port: int = self._server.sockets[0].getsockname()[1]

    def close(self) -> None:
        self._server.close()
        self.cut()

    def cut(self) -> None:
        """Breaks every connection. New ones work."""
        for writer in self._writers:
            writer.transport.abort()
        self._mend()

    async def lose_results(self, seconds: float) -> None:
        """Lets queries through but not their results, and then cuts: the replica cannot tell what was committed."""
        self._results_pass.clear()
        await asyncio.sleep(seconds)
        self.cut()

    async def partition(self, seconds: float) -> None:
        """Holds everything back, and then delivers it late."""
        self._queries_pass.clear()
        self._results_pass.clear()
        await asyncio.sleep(seconds)
        self._mend()

    def _mend(self) -> None:
        self._queries_pass.set()
        self._results_pass.set()

    async def _serve(self, from_replica: asyncio.StreamReader, to_replica: asyncio.StreamWriter) -> None:
        try:
            from_database, to_database = await asyncio.open_unix_connection(self._database)
        except OSError:
            to_replica.close()
            return
        await asyncio.gather(
            self._carry(from_replica, to_database, self._queries_pass),
            self._carry(from_database, to_replica, self._results_pass),
        )

    async def _carry(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, passes: asyncio.Event) -> None:
        self._writers.add(sink)
        with suppress(OSError):
            while data := await source.read(1 << 16):
                await passes.wait()
                if sink.is_closing():
                    break
                sink.write(data)
                await sink.drain()
        self._writers.discard(sink)
        sink.close()
