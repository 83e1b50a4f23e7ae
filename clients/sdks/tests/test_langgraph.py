"""LangGraph's SDKs, `RemoteGraph` and both React hooks."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command

from harness import ADD, ANSWER, Call, Fail, Say, Slow, eventually, guarded, token, unique
from harness.hook import HOOKS, Hook
from harness.langgraph import APPROVE, connect, delta, human, said

both_hooks = pytest.mark.parametrize("api", HOOKS)


def test_the_python_sdk_streams_a_tool_turn_through_a_cut_connection(model, relay):
    client, script, text = connect(relay), model.script(Call(ADD), say := Slow()), ""
    thread = client.threads.create()["thread_id"]
    for part in client.runs.stream(thread, "chat", input=human(script), stream_mode=["messages-tuple", "values"]):
        text += delta(part)
        if delta(part).endswith("w2 "):
            relay.cut()
            say.release()
    assert text == say.text and len(script.requests) == 2
    assert said(part.data["messages"]) == [("human", script), ("ai", ""), ("tool", "42"), ("ai", say.text)]


def test_the_python_sdk_approves_and_raises_what_goes_wrong(server, model):
    client, (script, label) = connect(server), guarded(model)
    thread = client.threads.create()["thread_id"]
    [interrupt] = client.runs.wait(thread, "chat", input=human(script))["__interrupt__"]
    assert (interrupt["value"]["action_requests"][0]["args"], server.effects(label)) == ({"label": label}, 0)
    run = client.runs.create(thread, "chat", command={"resume": APPROVE})
    assert said(client.runs.join(thread, run["run_id"])["messages"])[-2:] == [("tool", f"did {label}"), ("ai", ANSWER)]
    with pytest.raises(Exception, match="model_error"):
        client.runs.wait(thread, "chat", input=human(model.script(Fail(400))))
    with pytest.raises(Exception, match="`interrupt_before` is not supported"):
        client.runs.wait(thread, "chat", input=human("Hello"), interrupt_before="*")


def test_the_python_sdk_comes_back_after_a_crash(server, model):
    client, text = connect(server), ""
    say = Slow()
    script = model.script(lambda attempt: Say(words=6) if attempt else say)
    thread = client.threads.create()["thread_id"]
    for part in client.runs.stream(thread, "chat", input=human(script), stream_mode="messages-tuple"):
        text += delta(part)
        if delta(part).endswith("w2 "):
            server.crash_and_restart()
            say.release()
    assert text == say.text and len(script.requests) == 2


@pytest.mark.filterwarnings("ignore:.*threads.stream")
def test_the_python_sdk_speaks_the_events_api(server, model):
    with connect(server).threads.stream(assistant_id="chat") as thread:
        thread.run.start(input=human(script := model.script(Call(ADD), Say())))
        assert [str(message.text) for message in thread.messages] == ["", ANSWER]
        assert said(thread.output["messages"]) == [("human", script), ("ai", ""), ("tool", "42"), ("ai", ANSWER)]

    script, label = guarded(model)
    with connect(server).threads.stream(assistant_id="chat") as thread:
        thread.run.start(input=human(script))
        list(thread.messages)
        assert thread.interrupts[0]["value"]["action_requests"][0]["name"] == "gated"
        thread.run.respond(APPROVE)
        assert said(thread.output["messages"])[-1][0] == "ai" and server.effects(label) == 1


def test_a_remote_graph_is_a_node_whose_approval_reaches_its_parent(server, model):
    remote = RemoteGraph("chat", sync_client=connect(server))
    parent = StateGraph(MessagesState).add_node("agent", remote).add_edge(START, "agent").compile(InMemorySaver())
    config, (script, label) = {"configurable": {"thread_id": unique()}}, guarded(model)
    parent.invoke(human(first := model.script(Call(ADD), Say())), config)
    [interrupt] = parent.invoke(human(script), config)["__interrupt__"]
    assert interrupt.value["action_requests"][0]["name"] == "gated"
    assert remote.get_state(config).next == ("tools",) and "tools" in remote.get_graph().nodes

    messages = remote.invoke(Command(resume=APPROVE), config)["messages"]
    assert said(messages)[::4] == [("human", first), ("human", script)] and server.effects(label) == 1
    assert [len(state.values["messages"]) for state in remote.get_state_history(config, limit=2)] == [8, 7]


def test_a_remote_graph_streams_through_a_cut_connection(model, relay):
    remote, script, text = RemoteGraph("chat", sync_client=connect(relay)), model.script(say := Slow()), ""
    for chunk, _ in remote.stream(human(script), {"configurable": {"thread_id": unique()}}, stream_mode="messages"):
        text += chunk["content"]
        if chunk["content"].endswith("w2 "):
            relay.cut()
            say.release()
    assert text == say.text


def test_the_javascript_sdk_speaks_both_apis(server, model, page):
    (script, label), second = guarded(model), model.script(Call(ADD), Say())
    partial, texts = page()(
        """
        const client = new (await load("@langchain/langgraph-sdk")).Client({ apiUrl, apiKey });
        const { thread_id } = await client.threads.create();
        await client.runs.wait(thread_id, "chat", { input: first });
        const resumed = client.runs.stream(thread_id, "chat", { command: { resume }, streamMode: "messages" });
        const partial = (await Array.fromAsync(resumed)).findLast(({ event }) => event === "messages/partial");

        const [thread, texts] = [client.threads.stream(thread_id, { assistantId: "chat" }), []];
        await thread.run.start({ input: second });
        for await (const message of thread.messages) texts.push(await message.text);
        await thread.close();
        return [partial.data[0].content, texts];
        """,
        apiUrl=server.url("/langgraph"),
        apiKey=token("alice"),
        first=human(script),
        second=human(second),
        resume=APPROVE,
    )
    assert (partial, texts, server.effects(label)) == (ANSWER, ["", ANSWER], 1)


@both_hooks
def test_a_hook_shows_a_tool_turn_through_a_cut_connection_and_a_reload(model, page, relay, api):
    hook, script = Hook(page, relay, api), model.script(Call(ADD), say := Slow())
    turn = [("human", script), ("ai", ""), ("tool", "42")]
    hook.send(script)
    hook.shows(*turn, ("ai", "w0 w1 w2 "))
    connections = relay.accepted
    relay.cut()
    eventually(lambda: relay.accepted > connections)
    hook.shows(*turn, ("ai", "w0 w1 w2 "))
    hook = hook.reloaded(page, relay)
    hook.shows(*turn, ("ai", "w0 w1 w2 "))
    relay.cut()
    say.release()
    hook.settles(*turn, ("ai", say.text))


@both_hooks
def test_a_hook_approves_after_a_reload_and_then_edits(server, model, page, api):
    hook, (script, label), edited = Hook(page, server, api), guarded(model), model.script()
    hook.send(script)
    assert hook.asked()["action_requests"][0]["args"] == {"label": label}
    hook = hook.reloaded(page, server)
    assert hook.asked()["action_requests"][0]["args"] == {"label": label}
    hook.answer(APPROVE)
    hook.settles(("human", script), ("ai", ""), ("tool", f"did {label}"), ("ai", ANSWER))
    assert server.effects(label) == 1 and not hook.js("return it.view.now.interrupt")

    before = hook.js("return (await it.view.now.client.threads.getHistory(it.thread)).at(-1).checkpoint")
    hook.send(edited, **({"checkpoint": before} if api == "runs" else {"forkFrom": before["checkpoint_id"]}))
    hook.settles(("human", edited), ("ai", ANSWER))
