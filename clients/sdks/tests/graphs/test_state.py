"""A graph's state and history through `langgraph_sdk`, as on LangGraph's own server."""

import pytest

DONE = ["first", "second", "third on tea"]


def before(node, thread):
    """The latest state in which that node is next."""
    return next(state for state in thread.history() if state["next"] == [node])


def test_a_run_gives_the_final_state_and_the_next_goes_on_from_it(thread_of):
    thread = thread_of("steps")
    assert thread.run({"topic": "tea"}) == {"topic": "tea", "log": DONE}
    assert thread.run({"log": ["again"]})["log"] == [*DONE, "again", *DONE]
    state = thread.state()
    assert (state["values"]["log"], state["next"], state["tasks"]) == ([*DONE, "again", *DONE], [], [])
    listed = thread.client.threads.get(thread.id)
    assert (listed["status"], listed["values"]) == ("idle", state["values"])
    assert listed["metadata"]["graph_id"] == thread.graph


def test_a_thread_that_has_not_run_has_an_empty_state(thread_of):
    thread = thread_of("steps")
    assert (thread.state()["values"], thread.state()["next"], thread.history()) == ({}, [], [])


def test_a_run_needs_no_thread(client, language):
    assert client.runs.wait(None, f"steps-{language}", input={"topic": "tea"})["log"] == DONE


def test_the_history_has_a_state_for_each_step(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    history = thread.history()
    assert [state["next"] for state in history] == [[], ["third"], ["second"], ["first"], ["__start__"]]
    assert [state["metadata"]["step"] for state in history] == [3, 2, 1, 0, -1]
    assert [state["values"]["log"] for state in history] == [DONE, DONE[:2], DONE[:1], [], []]
    assert [(task["name"], task["result"]) for task in history[2]["tasks"]] == [("second", {"log": ["second"]})]

    ids = [state["checkpoint"]["checkpoint_id"] for state in history]
    assert [state["parent_checkpoint"]["checkpoint_id"] for state in history[:-1]] == ids[1:]
    assert history[-1]["parent_checkpoint"] is None and ids == sorted(ids, reverse=True)
    assert thread.state(checkpoint_id=ids[2])["values"] == history[2]["values"]
    assert thread.state(checkpoint=history[1]["checkpoint"])["next"] == ["third"]


def test_the_history_is_paged_and_filtered(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    _, second = thread.history(limit=2)
    # The SDK's types allow the last two, though LangGraph's own server takes only the first.
    for place in {"configurable": second["checkpoint"]}, second["checkpoint"], second["checkpoint"]["checkpoint_id"]:
        assert [state["next"] for state in thread.history(limit=2, before=place)] == [["second"], ["first"]]
    assert [state["next"] for state in thread.history(metadata={"source": "input"})] == [["__start__"]]


def test_a_runs_metadata_is_in_its_states(thread_of):
    thread = thread_of("steps")
    for shift in "early", "late":
        thread.run({"topic": shift}, metadata={"shift": shift})
    assert [state["values"]["topic"] for state in thread.history(metadata={"shift": "early"}, limit=1)] == ["early"]


def test_a_run_gives_only_what_the_output_schema_has(thread_of):
    thread = thread_of("brief")
    assert thread.run({"value": {}}) == {"kind": "plain"}
    assert thread.state()["values"] == {"value": {}, "kind": "plain"}


def test_an_update_goes_through_the_reducers_and_decides_what_is_next(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    updated = thread.update({"log": ["by hand"], "topic": "coffee"}, as_node="second")
    state = thread.state()
    places = state["checkpoint"], updated, updated["checkpoint"], updated["configurable"]
    assert len({place["checkpoint_id"] for place in places}) == 1
    assert (state["values"]["log"], state["next"]) == ([*DONE, "by hand"], ["third"])
    assert state["metadata"]["source"] == "update"
    assert thread.run()["log"] == [*DONE, "by hand", "third on coffee"]


def test_a_run_from_an_earlier_checkpoint_makes_a_branch(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    end = thread.state()["checkpoint"]
    assert thread.run(checkpoint=before("second", thread)["checkpoint"])["log"] == DONE
    assert thread.ran("first", "second") == [1, 2]
    assert [state["next"] for state in thread.history()].count([]) == 2
    assert thread.state()["checkpoint"] != end and thread.state(checkpoint=end)["values"]["log"] == DONE


def test_an_update_of_an_earlier_checkpoint_is_run_from(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    branch = thread.update({"topic": "coffee"}, checkpoint=before("second", thread)["checkpoint"])["checkpoint"]
    assert thread.run(checkpoint=branch)["log"] == ["first", "second", "third on coffee"]
    assert thread.state()["values"]["topic"] == "coffee"


def test_a_command_sends_to_parallel_tasks(thread_of):
    thread = thread_of("fan")
    assert thread.run({"topic": "red green blue"})["log"] == ["plan", "red", "green", "blue", "join"]
    assert [state["next"] for state in thread.history()][1:3] == [["join"], ["work"] * 3]


def test_a_clients_command_updates_and_goes_to_a_node(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    assert thread.run(command={"update": {"topic": "coffee"}, "goto": "third"})["log"] == [*DONE, "third on coffee"]


def test_a_clients_command_sends(thread_of):
    thread = thread_of("fan")
    thread.run({"topic": "red"})
    log = thread.run(command={"goto": [{"node": "work", "input": {"topic": "pink"}}]})["log"]
    assert log == ["plan", "red", "join", "pink", "join"]


def test_a_node_that_throws_fails_the_run_and_is_tried_again(thread_of):
    thread = thread_of("steps")
    with thread.failing("second"), pytest.raises(Exception, match="second has failed"):
        thread.run({"topic": "tea"})
    [task] = thread.state()["tasks"]
    assert (task["name"], thread.status()) == ("second", "error") and "second has failed" in str(task["error"])
    assert (thread.run()["log"], thread.ran("first", "second"), thread.status()) == (DONE, [1, 2], "idle")


def test_a_copy_has_the_history_and_goes_its_own_way(thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    copy = thread_of("steps", thread.client.threads.copy(thread.id)["thread_id"])
    assert [state["values"] for state in copy.history()] == [state["values"] for state in thread.history()]
    assert (copy.run({})["log"], thread.state()["values"]["log"]) == (DONE * 2, DONE)


def test_a_value_that_json_lacks_comes_back_as_it_was(thread_of):
    thread = thread_of("odd")
    thread.run({"wanted": "set"})
    assert thread.run({"kind": "unknown"})["kind"] == "set"
