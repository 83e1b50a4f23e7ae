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


def kill_worker_in(thread, node):
    thread.reaches(node)
    [starts] = thread.ran(node)
    thread.kill_worker(node)
    eventually(lambda: thread.ran(node) == [starts + 1])


def test_a_killed_worker_costs_only_the_node_in_flight(thread_of):
    """Three losses do not fail the run, since it has stored a step between them."""
    thread = thread_of("steps")
    with thread.holding("second"):
        with thread.holding("first"):
            run = thread.start({"topic": "tea"})
            kill_worker_in(thread, "first")
        kill_worker_in(thread, "second")
        kill_worker_in(thread, "second")
    assert (thread.join(run)["log"], thread.ran("first", "second")) == (DONE, [2, 3])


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
