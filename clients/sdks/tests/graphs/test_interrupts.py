"""A graph's interrupts through `langgraph_sdk`, as on LangGraph's own server."""

import pytest

DONE = ["first", "second", "third on tea"]


def ids_by_side(interrupts):
    return {interrupt["value"]["side"]: interrupt["id"] for interrupt in interrupts}


def pending(thread):
    return [each for task in thread.state()["tasks"] if not task.get("result") for each in task["interrupts"]]


def test_interrupts_that_come_at_once_are_answered_together(thread_of):
    thread = thread_of("asks")
    ids = ids_by_side(thread.run({})["__interrupt__"])
    assert ids == ids_by_side(pending(thread)) and len(ids) == 2
    assert (thread.state()["next"], thread.status()) == (["left", "right"], "interrupted")
    listed = thread.client.threads.get(thread.id)["interrupts"]
    assert ids_by_side(interrupt for of_task in listed.values() for interrupt in of_task) == ids

    done = thread.resume({ids["left"]: {"n": [1, None]}, ids["right"]: False})
    assert (done, thread.status()) == ({"log": ['left {"n":[1,null]}', "right false", "join"]}, "idle")


def test_interrupts_that_come_at_once_are_answered_one_by_one(thread_of):
    thread = thread_of("asks")
    ids = ids_by_side(thread.run({})["__interrupt__"])
    assert ids_by_side(thread.resume({ids["right"]: 2})["__interrupt__"]) == {"left": ids["left"]}
    assert (thread.ran("left", "right", "join"), thread.status()) == ([0, 1, 0], "interrupted")
    assert sorted(thread.resume({ids["left"]: 1})["log"]) == ["join", "left 1", "right 2"]
    assert thread.ran("left", "right", "join") == [1, 1, 1]


def test_a_second_question_never_gets_the_answer_to_the_first(thread_of):
    """On LangGraph's own server it does get it, from the run with no input."""
    thread = thread_of("twice")
    assert thread.run({})["__interrupt__"][0]["value"] == "Name?"
    assert thread.resume("ann")["__interrupt__"][0]["value"] == "Town?"
    assert thread.run()["__interrupt__"][0]["value"] == "Town?"
    assert thread.resume("oslo") == {"log": ["ann", "oslo"]}


def test_an_answer_comes_with_an_update(thread_of):
    thread = thread_of("twice")
    thread.run({})
    thread.resume("ann")
    assert thread.run(command={"resume": "oslo", "update": {"topic": "tea"}}) == {
        "log": ["ann", "oslo"],
        "topic": "tea",
    }


def test_new_input_takes_the_place_of_an_answer(thread_of):
    thread = thread_of("twice")
    thread.run({})
    thread.resume("ann")
    assert thread.run({"topic": "anew"})["__interrupt__"][0]["value"] == "Name?"


def test_a_graph_stops_before_the_node_that_it_was_compiled_to(thread_of):
    thread = thread_of("gated")
    assert thread.run({"topic": "coffee"})["log"] == ["first"]
    assert (thread.state()["next"], thread.status(), thread.ran("second")) == (["second"], "interrupted", [0])
    thread.update({"topic": "tea"})
    assert (thread.run()["log"], thread.ran("first", "second"), thread.status()) == (DONE, [1, 1], "idle")


@pytest.mark.parametrize("stop", [{"interrupt_before": ["third"]}, {"interrupt_after": ["second"]}], ids=str)
def test_a_run_stops_where_its_request_says(thread_of, stop):
    thread = thread_of("steps")
    assert (thread.run({"topic": "tea"}, **stop)["log"], thread.state()["next"]) == (DONE[:2], ["third"])
    assert thread.run()["log"] == DONE


def test_a_run_goes_a_step_at_a_time(thread_of):
    thread = thread_of("steps")
    logs = [thread.run(input, interrupt_after="*")["log"] for input in ({"topic": "tea"}, None, None)]
    assert logs == [DONE[:1], DONE[:2], DONE]
