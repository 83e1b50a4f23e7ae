"""A graph's run that loses its worker, or whose replica dies while another lives."""

import pytest

from harness import eventually
from harness.graphs import LANGUAGES, Thread, project_with
from harness.langgraph import connect

DONE = ["first", "second", "third on tea"]


@pytest.fixture(scope="module")
def server(start_server):
    """A server of its own, whose new workers have little to import."""
    return start_server(project_with("steps"), packages=True)


@pytest.fixture(scope="module")
def client(server):
    with connect(server) as client:
        yield client


def test_a_killed_worker_costs_only_the_node_in_flight(thread_of):
    thread = thread_of("steps")
    with thread.holding("second"):
        run = thread.start({"topic": "tea"})
        thread.reaches("second")
        thread.kill_worker("second")
        eventually(lambda: thread.ran("second") == [2])
    assert (thread.join(run)["log"], thread.ran("first", "second")) == (DONE, [1, 2])


@pytest.mark.postgres
@pytest.mark.usefixtures("needs_postgres")
def test_another_replica_takes_over_at_the_node_in_flight(request, server_on, server, client):
    first = server_on(request, server.folder)
    first.start()
    with connect(first) as doomed:
        python, javascript = threads = [Thread(first, doomed, f"steps-{language}") for language in LANGUAGES]
        with python.holding("second"), javascript.holding("second"):
            runs = [thread.start({"topic": "tea"}) for thread in threads]
            for thread in threads:
                thread.reaches("second")
            first.kill()
    for thread, run in zip(threads, runs, strict=True):
        assert (client.runs.join(thread.id, run)["log"], thread.ran("first", "second")) == (DONE, [1, 2])
