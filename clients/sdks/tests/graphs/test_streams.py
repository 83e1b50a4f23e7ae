"""A graph's stream modes through `langgraph_sdk`, as on LangGraph's own server."""

import pytest

from harness import ANSWER, Call, Say, Slow
from harness.langgraph import delta, human, said

DONE = ["first", "second", "third on tea"]


def test_values_are_the_default(thread_of):
    parts = list(thread_of("steps").stream({"topic": "tea"}))
    assert [(part.event, part.data["log"]) for part in parts] == [("values", DONE[:n]) for n in range(4)]


def test_updates_and_custom_parts_come_in_order(thread_of):
    parts = thread_of("steps").stream({"topic": "tea"}, stream_mode=["updates", "custom"])
    assert [(part.event, part.data) for part in parts] == [
        ("updates", {"first": {"log": ["first"]}}),
        ("updates", {"second": {"log": ["second"]}}),
        ("custom", {"progress": 3}),
        ("updates", {"third": {"log": ["third on tea"]}}),
    ]


@pytest.mark.parametrize("mode", ["values", "updates"])
def test_an_interrupt_ends_the_stream(thread_of, mode):
    thread = thread_of("twice")
    *_, last = thread.stream({}, stream_mode=mode)
    [interrupt], [task] = last.data["__interrupt__"], thread.state()["tasks"]
    assert (interrupt["value"], interrupt["id"]) == ("Name?", task["interrupts"][0]["id"])


def test_tasks_and_checkpoints_are_streamed(thread_of):
    thread = thread_of("steps")
    parts = list(thread.stream({"topic": "tea"}, stream_mode=["tasks", "checkpoints"]))
    begun = [part.data["name"] for part in parts if part.event == "tasks" and "input" in part.data]
    assert begun == ["first", "second", "third"]
    steps = [part.data["next"] for part in parts if part.event == "checkpoints"]
    assert steps == [state["next"] for state in reversed(thread.history())]


def test_a_failure_ends_the_stream(thread_of):
    thread = thread_of("steps")
    with thread.failing("second"):
        *_, last = thread.stream({"topic": "tea"})
    assert last.event == "error" and "second has failed" in last.data["message"]


def test_messages_come_token_by_token_under_the_stored_id(thread_of, model):
    thread, script, text, chunks = thread_of("chat"), model.script(say := Slow()), "", []
    for part in thread.stream(human(script), stream_mode="messages-tuple"):
        text += delta(part)
        chunks += [(part.data[0]["id"], part.data[1]["langgraph_node"])] if delta(part) else []
        if text.endswith("w2 "):
            say.release()
    messages = thread.state()["values"]["messages"]
    assert (text, said(messages)) == (say.text, [("human", script), ("ai", say.text)])
    assert set(chunks) == {(messages[-1]["id"], "reply")}


def test_the_mode_messages_gives_the_reply_so_far(thread_of, model):
    script, so_far = model.script(say := Slow()), []
    for part in thread_of("chat").stream(human(script), stream_mode="messages"):
        so_far += [part.data[0]["content"]] if part.event == "messages/partial" else []
        if "w0 w1 w2 " in so_far:
            say.release()
    assert so_far[-1] == say.text and all(map(say.text.startswith, so_far)) and "w0 w1 w2 " in so_far


def test_a_call_that_is_tagged_nostream_is_not_streamed(thread_of, model):
    script = model.script(lambda attempt: Say() if attempt else Say(["secret"]))
    parts = thread_of("chat").stream(human(f"Think first. {script}"), stream_mode="messages-tuple")
    assert ("".join(map(delta, parts)), len(script.requests)) == (ANSWER, 2)


def test_a_tool_turn_is_streamed(thread_of, model):
    script = model.script(call := Call(("work", {"label": "it"})), Say())
    messages = [part.data[0] for part in thread_of("agent").stream(human(script), stream_mode="messages-tuple")]
    pieces = [piece for message in messages for piece in message.get("tool_call_chunks", [])]
    assert (pieces[0]["name"], "".join(piece["args"] for piece in pieces)) == ("work", '{"label": "it"}')
    results = [(message["tool_call_id"], message["content"]) for message in messages if message["type"] == "tool"]
    assert results == [(call.ids[0], "did it")]


def test_a_stream_is_joined_in_mid_run(thread_of):
    thread = thread_of("steps")
    with thread.holding("second"):
        run = thread.start({"topic": "tea"}, stream_resumable=True)
        thread.reaches("second")
        parts = thread.client.runs.join_stream(thread.id, run, last_event_id="-1")
        next(part for part in parts if part.event == "values" and part.data["log"] == ["first"])
    assert [part.data["log"] for part in parts if part.event == "values"][-1] == DONE
    assert thread.client.runs.get(thread.id, run)["status"] == "success"
