"""LangChain's `create_agent` with its human-in-the-loop middleware, as on LangGraph's own server."""

import pytest

from harness import ANSWER, Call, Say, Slow, guarded
from harness.hook import HOOKS, Hook
from harness.langgraph import human, said


def test_a_call_is_rejected_with_a_reason(thread_of, model):
    thread, (script, label) = thread_of("agent"), guarded(model)
    thread.run(human(script))
    done = thread.resume({"decisions": [{"type": "reject", "message": "Not today"}]})
    assert "Not today" in script.results()[0] and (said(done["messages"])[-1], thread.ran(label)) == (
        ("ai", ANSWER),
        [0],
    )


def test_an_answer_that_holds_no_decisions_is_refused_and_can_be_mended(thread_of, model):
    thread, (script, label) = thread_of("agent"), guarded(model)
    thread.run(human(script))
    for wrong in "yes", {"decisions": []}:
        with pytest.raises(Exception, match="does not fit"):
            thread.resume(wrong)
    thread.resume({"decisions": [{"type": "approve"}]})
    assert thread.ran(label) == [1]


def test_a_call_is_edited(thread_of, model, language):
    thread, (script, label) = thread_of("agent"), guarded(model)
    thread.run(human(script))
    key = {"py": "edited_action", "js": "editedAction"}[language]
    thread.resume({"decisions": [{"type": "edit", key: {"name": "gated", "args": {"label": "other"}}}]})
    assert thread.ran(label, "other") == [0, 1] and "did other" in script.results()[0]


def test_a_message_is_removed_by_an_update(thread_of, model):
    thread = thread_of("chat")
    question, _ = thread.run(human(model.script()))["messages"]
    thread.update({"messages": [{"type": "remove", "id": question["id"], "content": ""}]})
    assert said(thread.state()["values"]["messages"]) == [("ai", ANSWER)]


@pytest.mark.parametrize("api", HOOKS)
def test_a_hook_streams_a_tool_turn_and_edits_it(server, model, page, api, language):
    hook, edited = Hook(page, server, api, f"agent-{language}"), model.script()
    script = model.script(Call(("work", {"label": "it"})), say := Slow())
    turn = [("human", script), ("ai", ""), ("tool", "did it")]
    hook.send(script)
    hook.shows(*turn, ("ai", "w0 w1 w2 "))
    say.release()
    hook.settles(*turn, ("ai", say.text))

    first = hook.js("return (await it.view.now.client.threads.getHistory(it.thread, { limit: 99 })).at(-1).checkpoint")
    hook.send(edited, **({"checkpoint": first} if api == "runs" else {"forkFrom": first["checkpoint_id"]}))
    hook.settles(("human", edited), ("ai", ANSWER))


def test_a_second_turn_has_the_first_for_its_history(thread_of, model):
    thread, first, second = thread_of("agent"), model.script(Call(("work", {"label": "it"})), Say()), model.script()
    thread.run(human(first))
    thread.run(human(second))
    assert second.seen() == [
        ("user", first),
        ("assistant", ""),
        ("tool", "did it"),
        ("assistant", ANSWER),
        ("user", second),
    ]
