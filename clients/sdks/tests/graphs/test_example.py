"""`examples/langgraph`, as its README tells it."""

import re
from pathlib import Path

from harness import app

EXAMPLE = app.read(Path(__file__).parents[4] / "examples/langgraph")


def test_the_example_is_served_unchanged_and_its_approval_outlives_a_crash(request, server_on, tmp_path, capsys):
    app.write_as_given(folder := tmp_path / "app", EXAMPLE)
    app.link_packages(folder)
    server, variables = server_on(request, folder, "dev"), {}
    server.start()

    def follow(code):
        """The comment at its end is what it prints."""
        exec(code.replace("http://127.0.0.1:3001", server.url()), variables)
        assert capsys.readouterr().out == code.rpartition("# ")[2]

    ask, approve = re.findall(r"```python\n(.*?)```", EXAMPLE["README.md"], re.DOTALL)
    follow(ask)
    server.crash_and_restart()
    follow(approve)
