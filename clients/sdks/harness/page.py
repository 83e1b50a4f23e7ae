"""A Node process that stands in for a web page. Its other half is page.mjs."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Page:
    def __init__(self, node: str) -> None:
        command = [node, str(Path(__file__).with_suffix(".mjs"))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __call__(self, code: str, **values: Any) -> Any:
        """Runs the body of an async function with `values` as its variables, and gives what it returns."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"code": code, "values": values}), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, f"Node exited with status {self._process.wait()}"
        reply = json.loads(line)
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def close(self) -> None:
        """Ends the page at once, as closing its tab would."""
        with self._process:
            self._process.kill()
