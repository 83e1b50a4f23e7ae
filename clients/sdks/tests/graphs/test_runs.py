"""A graph's runs as records, its interrupts as questions, and what else can start or end one."""

import pytest

from harness import eventually

DONE = ["first", "second", "third on tea"]


def test_a_run_is_a_record_whose_output_is_the_final_state(api, thread_of):
    thread = thread_of("steps")
    thread.run({"topic": "tea"})
    [run] = api.get(f"/api/runs?thread_id={thread.id}")["runs"]
    assert (run["route"], run["status"], run["output"]) == (thread.route, "completed", {"topic": "tea", "log": DONE})
    assert api.output(thread.route, {"log": ["again"]}, thread.id)["log"] == [*DONE, "again", *DONE]
    assert api.get(f"/api/runs/{run['id']}")["output"]["log"] == DONE


def test_the_output_has_only_what_the_graphs_output_schema_has(api, language):
    assert api.output(f"/brief-{language}#graph", {"value": {}}) == {"kind": "plain"}


def test_the_agent_protocol_answers_with_the_final_state(api, thread_of):
    thread = thread_of("steps")
    body = {"route": thread.route, "input": {"topic": "tea"}}
    assert api.post(f"/threads/{thread.id}/runs/wait", body) == {"topic": "tea", "log": DONE}


def test_interrupts_are_questions_in_the_inbox_that_take_any_json(new_user, language):
    user = new_user()
    run = user.run(f"/asks-{language}#graph", {})
    inbox = user.get("/api/interrupts")["interrupts"]
    ids = {entry["value"]["detail"]["value"]["side"]: entry["interruptId"] for entry in inbox}
    assert run["status"] == "waiting" and {each["interruptId"] for each in run["interrupts"]} == set(ids.values())
    assert {(entry["threadId"], entry["value"]["kind"]) for entry in inbox} == {(run["thread_id"], "question")}

    for side, payload in ("right", [0, {"$": "x"}]), ("left", False):
        resume = {"interruptId": ids.pop(side), "status": "resolved", "payload": payload}
        user.post(f"/api/threads/{run['thread_id']}/interrupts", {"resume": [resume]})
        assert [entry["interruptId"] for entry in user.get("/api/interrupts")["interrupts"]] == list(ids.values())
    assert sorted(user.settled(run)["output"]["log"]) == ["join", "left false", 'right [0,{"$":"x"}]']
    assert len(user.get(f"/api/decisions?thread_id={run['thread_id']}")["decisions"]) == 2


def test_what_langgraphs_client_was_asked_is_answered_in_the_inbox(api, thread_of):
    thread = thread_of("nested")
    thread.run({"topic": "tea"})
    [run] = api.get(f"/api/runs?thread_id={thread.id}")["runs"]
    api.answer(run, "yes")
    assert api.settled(run)["status"] == "completed"
    assert (thread.state()["values"]["topic"], thread.status()) == ("draft on tea, yes", "idle")


def test_a_static_interrupt_is_a_question_that_any_answer_passes(api, language):
    run = api.run(f"/gated-{language}#graph", {"topic": "tea"})
    assert "second" in run["interrupts"][0]["value"]["detail"]["question"]
    api.answer(run, "go")
    assert api.settled(run)["output"]["log"] == DONE


def test_a_failed_run_is_retried_from_its_last_checkpoint(api, thread_of):
    thread = thread_of("steps")
    with thread.failing("second"):
        run = api.run(thread.route, {"topic": "tea"}, thread.id)
    assert (run["status"], run["error"]["code"]) == ("failed", "execution_error")
    assert "second has failed" in run["error"]["message"]
    run = api.settled(api.post(f"/api/runs/{run['id']}/retry"))
    assert (run["output"]["log"], run["attempt"], thread.ran("first", "second")) == (DONE, 2, [1, 2])


def test_a_cancel_stops_the_graph_and_keeps_its_finished_steps(api, thread_of):
    thread = thread_of("fan")
    with thread.holding("slow"):
        run = api.start(thread.route, {"topic": "slow"}, thread.id)
        thread.reaches("slow")
        assert api.post(f"/api/runs/{run['id']}/cancel")["status"] == "cancelled"
    assert api.output(thread.route, {"topic": "next"}, thread.id)["log"] == ["plan", "plan", "next", "join"]
    assert thread.ran("slow", "join") == [1, 1]


def test_a_run_that_waits_is_cancelled(api, thread_of):
    thread = thread_of("twice")
    run = api.run(thread.route, {}, thread.id)
    assert api.post(f"/api/runs/{run['id']}/cancel")["status"] == "cancelled"
    assert api.get(f"/api/threads/{thread.id}/interrupts")["interrupts"] == []
    assert api.run(thread.route, {}, thread.id)["interrupts"][0]["value"]["detail"]["value"] == "Name?"


def test_a_busy_thread_queues_or_rejects(thread_of):
    thread = thread_of("steps")
    with thread.holding("second"):
        thread.start({"topic": "tea"})
        thread.reaches("second")
        queued = thread.start({"topic": "coffee"})
        with pytest.raises(Exception, match="in flight"):
            thread.start({}, multitask_strategy="reject")
        with pytest.raises(Exception, match="in flight"):
            thread.update({"topic": "juice"})
    assert thread.join(queued)["log"] == [*DONE, "first", "second", "third on coffee"]


def test_a_rollback_leaves_nothing_of_the_run_in_flight(thread_of):
    thread = thread_of("fan")
    thread.run({"topic": "kept"})
    with thread.holding("slow"):
        thread.start({"topic": "slow"})
        thread.reaches("slow")
        log = thread.run({"topic": "next"}, multitask_strategy="rollback")["log"]
    assert log == ["plan", "kept", "join", "plan", "next", "join"]


def test_a_schedule_starts_a_graph(api, language):
    body = {"route": f"/steps-{language}#graph", "cron": "0 0 29 2 *", "input": {"topic": "tea"}}
    schedule = api.post("/api/schedules", body)["id"]
    api.server.command("schedules", "run", schedule)
    ticked = eventually(lambda: api.get("/api/schedules")["schedules"][0]["last_run_id"])
    run = api.settled({"id": ticked})
    api.delete(f"/api/schedules/{schedule}")
    assert (run["output"]["log"], run["metadata"]) == (DONE, {"schedule": schedule})


def test_a_workflow_starts_a_graph_and_gets_its_result(api, language):
    child = {"route": f"/steps-{language}#graph", "input": {"topic": "tea"}}
    assert api.output("/parent#workflow", child) == {"child": {"topic": "tea", "log": DONE}}


def test_a_graphs_thread_is_its_owners_alone(new_user, thread_of):
    thread, stranger = thread_of("steps"), new_user()
    thread.run({"topic": "tea"})
    path = f"/langgraph/threads/{thread.id}"
    requests = ("GET", f"{path}/state"), ("POST", f"{path}/history", {}), ("POST", f"{path}/state", {"values": {}})
    assert {stranger.request(*request).status_code for request in requests} <= {403, 404}
