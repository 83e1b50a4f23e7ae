"""The binary, started on an app folder."""

import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from .app import EFFECTS
from .wait import eventually

PORT = re.compile(r"http://127\.0\.0\.1:(\d+)\D")
# Nothing else is inherited: a server picks up providers' keys and addresses from its environment.
ENVIRONMENT = {"PATH": os.environ["PATH"]}


class Server:
    def __init__(self, binary: Path, folder: Path, command: str = "start") -> None:
        self._binary, self.folder, self._command = binary, folder, command
        self._process: subprocess.Popen[bytes] | None = None
        self.log = folder.with_suffix(".log")
        self.port = 0

    def url(self, path: str = "") -> str:
        return f"http://127.0.0.1:{self.port}{path}"

    def start(self) -> None:
        """Returns once the server listens. A restart keeps the port, so that clients can come back."""
        with self.log.open("ab") as log:
            logged_before = log.tell()
            process = self._process = subprocess.Popen(
                [self._binary, self._command, self.folder, "--port", str(self.port)],
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def announced() -> re.Match[str] | None:
            assert process.poll() is None, f"the server exited: {self.log.read_text()}"
            return PORT.search(self.log.read_bytes()[logged_before:].decode(errors="replace"))

        self.port = int(eventually(announced)[1])

    def kill(self) -> None:
        if process := self._process:
            # The server goes before its workers, so that it cannot record their death.
            process.kill()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self._process = None

    def crash_and_restart(self) -> None:
        self.kill()
        self.start()

    def command(self, *arguments: str | Path, status: int = 0, typed: str = "") -> str:
        """Runs another of the binary's commands in the app's folder, and gives all that it prints."""
        command = [self._binary, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=ENVIRONMENT, input=typed, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def effects(self, label: str) -> int:
        """How many times a tool or a node has started with that label."""
        return self._effects().count(label)

    def kill_worker(self, label: str) -> None:
        """Kills the worker on which a node last started with that label. A node notes that after its label."""
        workers = [worker for noted, worker in pairwise(self._effects()) if noted == label]
        os.kill(int(workers[-1]), signal.SIGKILL)

    @contextmanager
    def flag(self, name: str) -> Iterator[None]:
        """Puts a file into the app's folder for a while, where its code can look for it."""
        (self.folder / name).touch()
        try:
            yield
        finally:
            (self.folder / name).unlink()

    def _effects(self) -> list[str]:
        log = self.folder / EFFECTS
        return log.read_text().split() if log.exists() else []
