"""Graphs across `kill -9`.

A restart takes seconds, so the scenes share one. Each is a generator, and the server is killed at its `yield`.
"""

from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

from harness import ANSWER, Model, Page, Say, Server, Slow, eventually, guarded, token
from harness.api import Api
from harness.graphs import LANGUAGES, Thread
from harness.hook import Hook
from harness.langgraph import APPROVE, human, said

DONE = ["first", "second", "third on tea"]


@dataclass
class Stage:
    server: Server
    model: Model
    language: str
    request: pytest.FixtureRequest
    api: Api
    pages: ExitStack

    def thread_of(self, name):
        return Thread(self.server, self.request.getfixturevalue("client"), f"{name}-{self.language}")

    def page(self):
        return self.pages.enter_context(closing(Page(self.request.getfixturevalue("node"))))


def approved_turn(script, label):
    return [("human", script), ("ai", ""), ("tool", f"did {label}"), ("ai", ANSWER)]


def requests_in(interrupt):
    """The middleware's keys are in each language's own case."""
    return [(each["name"], each["args"]) for each in interrupt.get("action_requests") or interrupt["actionRequests"]]


def an_agent_is_approved_through_the_sdk(stage):
    thread, (script, label) = stage.thread_of("agent"), guarded(stage.model)
    [interrupt] = thread.run(human(script))["__interrupt__"]
    assert requests_in(interrupt["value"]) == [("gated", {"label": label})]
    yield
    assert (thread.status(), thread.ran(label)) == ("interrupted", [0])
    assert said(thread.resume({interrupt["id"]: APPROVE})["messages"]) == approved_turn(script, label)
    assert (thread.ran(label), len(script.requests)) == ([1], 2)


def approve_in_a_hook(stage, api):
    thread, (script, label) = stage.thread_of("agent"), guarded(stage.model)
    hook = Hook(stage.page, stage.server, api, thread.graph, thread.id)
    hook.send(script)
    assert requests_in(hook.asked()) == [("gated", {"label": label})]
    yield
    hook = hook.reloaded(stage.page, stage.server)
    assert (requests_in(hook.asked()), thread.ran(label)) == ([("gated", {"label": label})], [0])
    hook.answer(APPROVE)
    hook.settles(*approved_turn(script, label))
    assert thread.ran(label) == [1] and not hook.js("return it.view.now.interrupt")


def an_agent_is_approved_in_the_hook_of_the_runs_api(stage):
    yield from approve_in_a_hook(stage, "runs")


def an_agent_is_approved_in_the_hook_of_the_events_api(stage):
    yield from approve_in_a_hook(stage, "events")


def only_the_node_in_flight_runs_again(stage):
    thread = stage.thread_of("steps")
    with thread.holding("second"):
        run = thread.start({"topic": "tea"})
        thread.reaches("second")
        yield
    assert (thread.join(run)["log"], thread.ran("first", "second")) == (DONE, [1, 2])
    assert stage.api.get(f"/api/runs/{run}")["output"]["log"] == DONE


def a_finished_task_of_the_step_in_flight_does_not_run_again(stage):
    thread = stage.thread_of("fan")
    with thread.holding("slow"):
        run = thread.start({"topic": "quick slow"})
        thread.reaches("slow")
        eventually(lambda: {"log": ["quick"]} in [task["result"] for task in thread.state()["tasks"]])
        yield
    assert (thread.join(run)["log"], thread.ran("quick", "slow")) == (["plan", "quick", "slow", "join"], [1, 2])


def a_subgraph_goes_on_where_it_was(stage):
    thread = stage.thread_of("nested")
    with thread.holding("prepare"):
        run = stage.api.start(thread.route, {"topic": "tea"}, thread.id)
        thread.reaches("prepare")
        yield
    stage.api.answer(stage.api.settled(run), "yes")
    assert stage.api.settled(run)["output"]["topic"] == "draft on tea, yes"
    assert thread.ran("before", "prepare", "after") == [1, 2, 1]


def an_answer_is_kept_and_is_not_given_to_the_next_question(stage):
    thread, api = stage.thread_of("twice"), stage.api
    run = api.run(thread.route, {}, thread.id)
    with thread.holding("between"):
        api.answer(run, "ann")
        thread.reaches("between")
        yield
    run = api.settled(run)
    assert [interrupt["value"]["detail"]["value"] for interrupt in run["interrupts"]] == ["Town?"]
    api.answer(run, "oslo")
    assert api.settled(run)["output"]["log"] == ["ann", "oslo"]


def recovery_does_not_pass_a_static_interrupt(stage):
    thread = stage.thread_of("gated")
    with thread.holding("first"):
        run = thread.start({"topic": "tea"})
        thread.reaches("first")
        yield
    assert (thread.join(run)["log"], thread.status(), thread.ran("second")) == (["first"], "interrupted", [0])
    assert thread.run()["log"] == DONE


def a_static_interrupt_that_was_passed_stays_passed(stage):
    thread = stage.thread_of("gated")
    thread.run({"topic": "tea"})
    with thread.holding("second"):
        run = thread.start()
        thread.reaches("second")
        yield
    assert (thread.join(run)["log"], thread.ran("first", "second")) == (DONE, [1, 2])


def a_run_keeps_its_requests_interrupts(stage):
    thread = stage.thread_of("steps")
    with thread.holding("first"):
        run = thread.start({"topic": "tea"}, interrupt_before=["third"])
        thread.reaches("first")
        yield
    assert (thread.join(run)["log"], thread.state()["next"]) == (DONE[:2], ["third"])


def a_reply_that_was_cut_off_is_written_anew(stage):
    thread, say = stage.thread_of("chat"), Slow()
    script = stage.model.script(lambda attempt: Say(["Once more."]) if attempt else say)
    run = stage.api.start(thread.route, human(script), thread.id)
    eventually(say.paused.is_set)
    yield
    say.release()
    assert said(thread.join(run["id"])["messages"]) == [("human", script), ("ai", "Once more.")]
    assert stage.api.said(thread.id) == [("user", script), ("assistant", "Once more.")]


def a_run_keeps_the_usage_of_the_node_in_flight(stage):
    thread, say = stage.thread_of("chat"), Slow()
    script = stage.model.script(lambda attempt: say if attempt == 1 else Say())
    run = stage.api.start(thread.route, human(f"Think first. {script}"), thread.id)
    eventually(say.paused.is_set)
    eventually(lambda: stage.api.get(f"/api/runs/{run['id']}")["usage"]["input_tokens"] == 10)
    yield
    say.release()
    assert (stage.api.settled(run)["usage"]["input_tokens"], len(script.requests)) == (30, 4)


SCENES = [
    an_agent_is_approved_through_the_sdk,
    an_agent_is_approved_in_the_hook_of_the_runs_api,
    an_agent_is_approved_in_the_hook_of_the_events_api,
    only_the_node_in_flight_runs_again,
    a_finished_task_of_the_step_in_flight_does_not_run_again,
    a_subgraph_goes_on_where_it_was,
    an_answer_is_kept_and_is_not_given_to_the_next_question,
    recovery_does_not_pass_a_static_interrupt,
    a_static_interrupt_that_was_passed_stays_passed,
    a_run_keeps_its_requests_interrupts,
    a_reply_that_was_cut_off_is_written_anew,
    a_run_keeps_the_usage_of_the_node_in_flight,
]


@pytest.fixture(scope="module")
def second_halves(request, server, model):
    """Plays the first half of each selected scene, and restarts. One that raised has the exception in its place."""
    selected = [item.callspec.params for item in request.session.items if item.module is request.module]
    halves, api = {}, Api(server, token("alice"))
    with api.http, ExitStack() as stack:
        for scene, language in ((params["scene"], params["language"]) for params in selected):
            halves[scene, language] = stack.enter_context(
                closing(scene(Stage(server, model, language, request, api, stack)))
            )
            try:
                next(halves[scene, language])
            except (Exception, pytest.skip.Exception) as error:
                halves[scene, language] = error
        server.crash_and_restart()
        yield halves


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("scene", SCENES)
def test_across_a_crash(second_halves, scene, language):
    half = second_halves[scene, language]
    if isinstance(half, BaseException):
        raise half
    assert list(half) == []
