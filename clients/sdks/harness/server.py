"""The binary, started on an app folder."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from .app import EFFECTS
from .wait import eventually

PORT = re.compile(r"http://127\.0\.0\.1:(\d+)\D")


class Server:
    def __init__(self, binary: Path, folder: Path) -> None:
        self._binary, self.folder = binary, folder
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
                [self._binary, "start", self.folder, "--port", str(self.port)],
                # Nothing else is inherited: a server picks up providers' keys and addresses from its environment.
                env={"PATH": os.environ["PATH"]},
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

    def effects(self, label: str) -> int:
        """How many times a tool has started with that label."""
        log = self.folder / EFFECTS
        return log.read_text().split().count(label) if log.exists() else 0
