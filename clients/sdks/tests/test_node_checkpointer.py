"""The Node worker's checkpointer, and the tagged JSON in which it stores values."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import USERS, token

SOURCES = Path(__file__).parent / "node"
VITEST = Path(__file__).parents[1] / "node_modules/vitest/vitest.mjs"
COUNTS = {"put": 22, "putWrites": 6, "getTuple": 40, "list": 649, "deleteThread": 1, "getDeltaChannelHistory": 8}


@pytest.mark.postgres
def test_langgraphs_validation_suite_passes(start_server, node, tmp_path):
    files = {"agents/relay/graph.js": (SOURCES / "relay.js").read_text(), "everthread.toml": USERS}
    server, report = start_server(files, packages=True), tmp_path / "report.json"
    options = "--globals", "--no-cache", "--reporter=json", f"--outputFile={report}"
    environment = {"SERVER_URL": server.url(), "SERVER_KEY": token("alice")}
    subprocess.run([node, VITEST, "run", "validation.spec", *options], cwd=SOURCES, env=environment)

    (suite,) = json.loads(report.read_text())["testResults"]
    results = suite["assertionResults"]
    assert [(test["fullName"], test["failureMessages"]) for test in results if test["status"] != "passed"] == []
    assert Counter(re.search(r"#(\w+)", test["fullName"])[1] for test in results) == COUNTS


def test_the_unit_tests_pass(node):
    files = sorted(SOURCES.glob("*.test.mjs"))
    done = subprocess.run([node, "--test", "--test-reporter=tap", *files], capture_output=True, text=True)
    assert done.returncode == 0 and "# pass 11\n" in done.stdout, done.stdout + done.stderr
