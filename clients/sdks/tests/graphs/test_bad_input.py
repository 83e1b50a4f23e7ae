"""What a graph cannot store, and what a client must not get it to build."""

import pytest

# How LangChain, LangGraph and the workers write down an instance of a class.
INSTANCES = {
    "langchain": {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain_core", "messages", "AIMessage"],
        "kwargs": {"content": "x"},
    },
    "python": {"lc": 2, "type": "constructor", "id": ["builtins", "set"], "args": [[1]]},
    "javascript": {"lc": 2, "type": "constructor", "id": ["Set"], "method": None, "args": [[1]], "kwargs": {}},
    "tagged": {"$": "set", "v": [1]},
}


@pytest.mark.parametrize("form", INSTANCES)
def test_what_a_client_sends_stays_plain_data(thread_of, form):
    thread, plain = thread_of("odd"), {"value": INSTANCES[form], "kind": "plain"}
    assert thread.run({"value": INSTANCES[form]}) == plain
    assert thread.run({"kind": "unknown"}) == plain
    thread.update({"value": INSTANCES[form]}, as_node="make")
    assert thread.run() == plain


def test_a_state_that_cannot_be_stored_fails_only_its_run(api, thread_of):
    thread = thread_of("odd")
    run = api.run(thread.route, {"wanted": "unstorable"}, thread.id)
    assert run["status"] == "failed" and "value" in run["error"]["message"]
    assert api.output(thread.route, {"wanted": "set"}, thread.id)["kind"] == "set"


def test_an_update_as_an_unknown_node_is_the_clients_fault(api, thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    refusal = api.request("POST", f"/langgraph/threads/{thread.id}/state", {"values": {}, "as_node": "nowhere"})
    assert refusal.is_client_error and "nowhere" in refusal.json()["detail"]


def test_an_unknown_checkpoint_is_refused_and_changes_nothing(api, thread_of):
    thread = thread_of("steps")
    values = thread.run({"topic": "tea"})
    body = {"assistant_id": thread.graph, "input": {}, "checkpoint_id": "1f000000-0000-6000-8000-000000000000"}
    assert api.request("POST", f"/langgraph/threads/{thread.id}/runs/wait", body).is_client_error
    assert thread.state()["values"] == values


@pytest.mark.parametrize("limit", [0, -1, 2.5, "many"])
def test_a_recursion_limit_that_is_no_count_is_refused(api, thread_of, limit):
    thread = thread_of("steps")
    body = {"assistant_id": thread.graph, "input": {}, "config": {"recursion_limit": limit}}
    refusal = api.request("POST", f"/langgraph/threads/{thread.id}/runs/wait", body)
    assert refusal.is_client_error and "recursion_limit" in refusal.json()["detail"]
