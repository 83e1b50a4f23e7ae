"""A graph's `messages` as the thread's own: reading, cancelling, editing and forking."""

import base64
import json

import pytest

from harness import ANSWER, Call, Fail, Say, Slow, eventually, guarded, unique
from harness.langgraph import APPROVE, human, said

WORK = ("work", {"label": "it"})


def turn(script, answer=ANSWER):
    return [("user", script), ("assistant", answer)]


def test_only_graphs_with_messages_are_listed_for_chat(api, language):
    listed = {agent["id"] for agent in api.get("/api/agents")["agents"]}
    assert f"chat-{language}" in listed and not listed & {f"steps-{language}", f"shout-{language}"}


def test_the_states_messages_are_the_threads(api, thread_of, model):
    thread, script = thread_of("agent"), model.script(call := Call(WORK), Say(["The teapot ", word := unique()]))
    state = thread.run(human(script))["messages"]
    _, calling, result, reply = messages = api.messages(thread.id)
    assert [message["id"] for message in messages] == [message["id"] for message in state]
    assert [(each["id"], each["function"]["name"]) for each in json.loads(calling["tool_calls"])] == [
        (*call.ids, "work")
    ]
    assert (result["tool_call_id"], result["content"], reply["content"]) == (*call.ids, "did it", f"The teapot {word}")
    assert [found["id"] for found in api.get(f"/api/threads?search={word}")["threads"]] == [thread.id]


@pytest.mark.parametrize("word", ["Sort", "Think"])
def test_a_reply_that_stays_out_of_the_state_is_no_message(api, thread_of, model, word):
    thread, script = thread_of("chat"), model.script(lambda attempt: Say() if attempt else Say(["secret"]))
    thread.run(human(text := f"{word} first. {script}"))
    assert api.said(thread.id) == turn(text)


def test_a_reply_that_a_node_rewraps_comes_once_and_one_that_it_drops_is_gone(api, thread_of, model):
    thread, script = thread_of("chat"), model.script(lambda attempt: Say() if attempt else Say(["draft"]))
    thread.run(human(text := f"Draft first. {script}"))
    assert [message["content"] for message in api.messages(thread.id)] == [text, ANSWER]
    thread.run(human(later := model.script()))
    assert api.said(thread.id) == [*turn(text), *turn(later)]


def test_a_subgraph_that_shares_the_messages_streams_and_is_stored_once(api, thread_of, model):
    thread, text = thread_of("team"), ""
    script = model.script(Call(("gated", {"label": "it"})), say := Slow())
    [asked] = api.run(thread.route, human(script), thread.id)["interrupts"]
    assert api.said(thread.id) == turn(script, "")
    resume = [{"interruptId": asked["interruptId"], "status": "resolved", "payload": APPROVE}]
    for name, data in api.events(f"/threads/{thread.id}/resume", {"route": thread.route, "resume": resume}):
        text += data if name == "chunk" else ""
        if text.endswith("w2 "):
            say.release()
    assert text == f"{say.text}Signed."
    assert api.said(thread.id)[2:] == [("tool", "did it"), ("assistant", say.text), ("assistant", "Signed.")]


def test_a_text_attachment_reaches_the_model_as_text(api, model, language):
    thread, script = api.post("/api/threads", {"agent_id": f"chat-{language}"})["threadId"], model.script()
    note = {"name": "note.txt", "mimeType": "text/plain", "data": base64.b64encode("Thé vert".encode()).decode()}
    api.post(f"/api/threads/{thread}/messages", {"role": "user", "content": script, "attachments": [note]})
    eventually(lambda: len(api.said(thread)) == 2)
    [(_, read)] = script.seen()
    assert read.startswith(script) and read.endswith("Thé vert")


def test_a_turn_in_which_the_graph_has_summed_up_is_regenerated(api, thread_of, model):
    thread, first, text = thread_of("chat"), model.script(), f"Sum up. {model.script()}"
    thread.run(human(first))
    thread.run(human(text))
    assert api.said(thread.id) == turn(text)
    api.settled(api.post(f"/api/threads/{thread.id}/messages/{api.messages(thread.id)[-1]['id']}/regenerate"))
    assert api.said(thread.id) == turn(text)
    assert said(thread.state()["values"]["messages"]) == [("human", "A summary."), ("human", text), ("ai", ANSWER)]


def test_replies_in_a_row_are_streamed_once_and_stay_in_order(api, thread_of, model):
    thread, text = thread_of("chat"), f"Answer again. {model.script(lambda attempt: Say([f'({attempt})']))}"
    frames = api.events(f"/threads/{thread.id}/runs/stream", {"route": thread.route, "input": human(text)})
    assert "".join(data for name, data in frames if name == "chunk") == "(0)(1)"
    assert api.said(thread.id) == [*turn(text, "(0)"), ("assistant", "(1)")]
    assert api.get(f"/api/runs?thread_id={thread.id}")["runs"][0]["usage"]["total_tokens"] == 30


def test_a_model_inside_a_tool_stays_out_of_the_chat_also_after_a_cancel(api, thread_of, model):
    thread, inner, after = thread_of("agent"), model.script(Slow()), model.script()
    run = api.start(thread.route, human(model.script(Call(("work", {"label": f"Ask: {inner}"})))), thread.id)
    eventually(lambda: inner.requests)
    api.post(f"/api/runs/{run['id']}/cancel")
    thread.run(human(after))
    roles = ["user", "assistant", "tool", "user"]
    assert [role for role, _ in after.seen()] == [role for role, _ in api.said(thread.id)[:-1]] == roles


def test_parallel_replies_are_each_stored_once(api, thread_of, model):
    thread, script = thread_of("chat"), model.script(lambda attempt: Say([f"reply {attempt}"]))
    state = thread.run(human(f"Answer twice. {script}"))["messages"]
    assert sorted(message["id"] for message in api.messages(thread.id)) == sorted(message["id"] for message in state)
    assert len(state) == 3


def test_a_graph_without_messages_leaves_those_of_its_thread(api, thread_of, model, language):
    thread, first, second, third = thread_of("chat"), model.script(), model.script(), model.script()
    thread.run(human(first))
    api.post(f"/api/threads/{thread.id}/messages", {"role": "assistant", "content": second})
    api.output(f"/steps-{language}#graph", {"topic": "tea"}, thread.id)
    thread.run(human(third))
    assert api.said(thread.id) == [*turn(first), ("assistant", second), *turn(third)]
    assert third.seen()[-2:] == [("assistant", second), ("user", third)]


def test_an_update_of_the_messages_reaches_the_thread(api, thread_of, model):
    thread, script = thread_of("chat"), model.script()
    _, reply = thread.run(human(script))["messages"]
    thread.update({"messages": [{"type": "ai", "id": reply["id"], "content": "Mended."}]})
    assert api.said(thread.id) == turn(script, "Mended.")
    thread.update({"messages": [{"type": "remove", "id": reply["id"], "content": ""}]})
    assert api.said(thread.id) == [("user", script)]


def test_a_message_that_is_sent_during_a_run_is_answered_after_it(api, thread_of, model):
    thread, first, second = thread_of("chat"), model.script(say := Slow()), model.script()
    thread.start(human(first))
    eventually(say.paused.is_set)
    api.post(f"/api/threads/{thread.id}/messages", {"role": "user", "content": second})
    say.release()
    eventually(lambda: api.said(thread.id) == [*turn(first, say.text), *turn(second)])
    assert second.seen() == [*turn(first, say.text), ("user", second)]


def test_the_thread_takes_its_next_message_after_a_cancel_in_mid_tool(api, thread_of, model):
    """The scripted model refuses a call that has no result, as real ones do."""
    thread, after = thread_of("agent"), model.script()
    with thread.holding("it"):
        run = api.start(thread.route, human(model.script(Call(WORK))), thread.id)
        thread.reaches("it")
        assert api.post(f"/api/runs/{run['id']}/cancel")["status"] == "cancelled"
    assert said(thread.run(human(after))["messages"])[-1] == ("ai", ANSWER)
    assert (api.said(thread.id)[-2:], thread.ran("it")) == (turn(after), [1])


def test_the_thread_takes_its_next_message_after_a_cancel_in_mid_reply(api, thread_of, model):
    thread, after = thread_of("chat"), model.script()
    run = thread.start(human(model.script(say := Slow())))
    eventually(say.paused.is_set)
    thread.client.runs.cancel(thread.id, run, wait=True)
    say.release()
    assert thread.client.runs.get(thread.id, run)["status"] == "interrupted"
    assert said(thread.run(human(after))["messages"])[-2:] == [("human", after), ("ai", ANSWER)]
    assert {message["status"] for message in api.messages(thread.id)} == {"completed"}


def test_the_thread_takes_a_message_in_the_place_of_an_approval(api, thread_of, model):
    thread, after = thread_of("agent"), model.script()
    thread.run(human(model.script(Call(("gated", {"label": "it"})))))
    assert said(thread.run(human(after))["messages"])[-1] == ("ai", ANSWER)
    assert (thread.ran("it"), api.get(f"/api/threads/{thread.id}/interrupts")["interrupts"]) == ([0], [])


@pytest.mark.parametrize("tries", [1, 2])
def test_the_thread_takes_its_next_message_after_answers_that_the_graph_cannot_read(thread_of, model, tries):
    thread = thread_of("agent")
    thread.run(human(guarded(model)[0]))
    for _ in range(tries):
        assert "__error__" in thread.resume({"decisions": [{"type": "perhaps"}]}, raise_error=False)
    assert said(thread.run(human(model.script()))["messages"])[-1] == ("ai", ANSWER)


def test_the_thread_takes_its_next_message_after_a_tool_has_failed_twice(thread_of, model):
    thread = thread_of("agent")
    with thread.failing("it"):
        thread.run(human(model.script(Call(WORK))), raise_error=False)
        thread.run(raise_error=False)
    assert said(thread.run(human(model.script()))["messages"])[-1] == ("ai", ANSWER)


def test_the_thread_takes_its_next_message_after_its_model_fails(api, thread_of, model):
    thread, failing, after = thread_of("chat"), model.script(Fail(400)), model.script()
    assert "scripted failure" in api.run(thread.route, human(failing), thread.id)["error"]["message"]
    api.output(thread.route, human(after), thread.id)
    assert api.said(thread.id) == [("user", failing), *turn(after)]


def test_regenerating_and_editing_rewind_the_graph_too(api, thread_of, model):
    thread, first, edited = thread_of("chat"), model.script(), model.script()
    second = model.script(lambda attempt: Say([f"Try {attempt}."]))
    thread.run(human(first))
    thread.run(human(second))
    path = f"/api/threads/{thread.id}/messages"

    api.settled(api.post(f"{path}/{api.messages(thread.id)[3]['id']}/regenerate"))
    assert api.said(thread.id) == [*turn(first), *turn(second, "Try 1.")]
    assert second.seen() == [*turn(first), ("user", second)]

    api.settled(api.post(f"{path}/{api.messages(thread.id)[2]['id']}/edit", {"content": edited}))
    assert api.said(thread.id) == [*turn(first), *turn(edited)] == [*edited.seen(), ("assistant", ANSWER)]
    assert second not in json.dumps(thread.history())


def test_a_branch_on_langgraph_becomes_the_threads_conversation(api, thread_of, model):
    thread, first, other = thread_of("chat"), model.script(), model.script()
    thread.run(human(first))
    checkpoint = thread.state()["checkpoint"]
    thread.run(human(model.script()))
    thread.run(human(other), checkpoint=checkpoint)
    assert api.said(thread.id) == [*turn(first), *turn(other)]


def test_a_fork_has_the_state_of_its_turn_and_outlives_its_source(api, thread_of, model):
    thread, first, later, own = thread_of("chat"), model.script(), model.script(), model.script()
    thread.run(human(first))
    thread.run(human(later))
    made = api.post(f"/api/threads/{thread.id}/_fork", {"message_id": api.messages(thread.id)[0]["id"]})
    fork = thread_of("chat", made["threadId"])
    api.delete(f"/api/threads/{thread.id}")
    assert later not in json.dumps(fork.history())
    fork.run(human(own))
    assert api.said(fork.id) == [*turn(first), *turn(own)] == [*own.seen(), ("assistant", ANSWER)]


def test_deleting_one_message_is_refused_since_the_checkpoints_would_keep_it(api, thread_of, model):
    thread, script = thread_of("chat"), model.script()
    thread.run(human(script))
    reply = f"/api/threads/{thread.id}/messages/{api.messages(thread.id)[1]['id']}"
    assert (api.request("DELETE", reply).status_code, api.said(thread.id)) == (400, turn(script))
    api.output("/plain#agent", human("Now an agent answers"), thread.id)
    assert (api.request("DELETE", reply).status_code, api.said(thread.id)[:2]) == (400, turn(script))
