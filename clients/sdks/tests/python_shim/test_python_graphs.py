"""The Python shim's checkpointer by LangGraph's own suite, and the graphs that have no twin in JavaScript."""

from functools import partial
from pathlib import Path

import pytest

from harness import ANSWER, USERS, app, token
from harness.api import Api
from harness.graphs import Thread
from harness.langgraph import connect, human


@pytest.fixture(scope="module")
def server(start_server):
    return start_server({**app.read(Path(__file__).parent / "project"), "everthread.toml": USERS}, packages=True)


@pytest.fixture
def thread_of(server):
    with connect(server) as client:
        yield partial(Thread, server, client)


@pytest.fixture
def api(server):
    api = Api(server, token("alice"))
    with api.http:
        yield api


def texts(values):
    return [message["content"] for message in values["messages"]]


@pytest.mark.postgres
def test_the_checkpointer_passes_all_that_langgraph_requires(thread_of):
    passed = {"put": 17, "put_writes": 10, "get_tuple": 10, "list": 16, "delete_thread": 5}
    assert thread_of("conformance").run({})["results"] == {name: [count, []] for name, count in passed.items()}


@pytest.mark.parametrize("graph", ["delta", "transcript"])
def test_a_channel_that_stores_only_changes_is_whole_on_each_branch(thread_of, graph):
    thread = thread_of(graph)
    thread.run(human("a"))
    early = thread.state()["checkpoint"]
    for text in "bcd":
        thread.run(human(text))
    assert texts(thread.state()["values"]) == ["a", "1 so far", "b", "3 so far", "c", "5 so far", "d", "7 so far"]
    thread.run(human("e"), checkpoint=early)
    assert texts(thread.run(human("f"))) == ["a", "1 so far", "e", "3 so far", "f", "5 so far"]


def test_plain_dicts_are_a_chat_and_a_model_with_its_own_callbacks_is_metered(thread_of, api, model):
    thread, script = thread_of("dicts"), model.script()
    run = api.run(thread.route, human(script), thread.id)
    assert api.said(thread.id) == [("user", script), ("assistant", ANSWER)]
    assert (run["usage"]["input_tokens"], run["usage"]["output_tokens"]) == (10, 5)


def test_updates_have_only_the_keys_of_the_output(thread_of):
    thread = thread_of("private")
    assert [part.data for part in thread.stream({}, stream_mode="updates")] == [
        {"think": None},
        {"tell": {"answer": 3}},
    ]
    assert thread.state()["values"] == {"answer": 3, "draft": 2}
    assert thread.run({}) == [*thread.stream({}, stream_mode="values")][-1].data == {"answer": 3}


def test_each_task_of_the_functional_api_waits_for_its_own_answer(thread_of):
    thread = thread_of("functional")
    thread.run({"questions": ["Milk?", "Sugar?"]})
    waiting = [one for task in thread.client.threads.get(thread.id)["interrupts"].values() for one in task]
    assert thread.resume({one["id"]: one["value"].upper() for one in waiting}) == {"answers": ["MILK?", "SUGAR?"]}


def test_a_context_manager_gets_the_runtime_and_is_left_after_its_run(thread_of):
    thread = thread_of("managed")
    assert thread.run({}, context={"tone": "dry"})["seen"] == ["dry", None]
    assert thread.run({})["seen"] == ["plain", "dry"] == thread.state()["values"]["seen"]


@pytest.mark.parametrize(
    "bad", [{"input": {"size": "large"}}, {"input": {"cups": 5}}, {"command": {"update": {"cups": 5}}}]
)
def test_what_the_state_refuses_fails_only_its_run(thread_of, bad):
    thread = thread_of("typed")
    thread.run({"size": 2})
    with pytest.raises(Exception, match=r"valid integer|can only concatenate list"):
        thread.run(**bad)
    assert thread.state()["values"]["cups"] == thread.history()[0]["values"]["cups"] == [{"size": 2}]
    assert thread.run({"cups": []})["cups"] == [{"size": 2}, {"size": 4}]


def test_a_files_own_classes_come_back_in_another_process(server, thread_of):
    thread = thread_of("typed")
    thread.run({"size": 2})
    server.crash_and_restart()
    assert thread.run({"size": 1})["cups"] == [{"size": 2}, {"size": 3}]
