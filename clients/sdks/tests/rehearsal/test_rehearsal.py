"""The shims' side of a case, with no server: every way to a model or a tool leads through an ask."""

from contextlib import closing
from pathlib import Path

import pytest

from harness import Call, Fail, Say, app
from harness.shim import Shim

PROJECT = app.read(Path(__file__).parent / "project")
ENDINGS = {"py": "py", "js": "mjs"}
SHARED_MODELS = ["invoke", "stream", "batch", "events", "streaming", "made late", "cached"]
MODELS = {"py": [*SHARED_MODELS, "sync", "sync stream", "thread", "pool"], "js": [*SHARED_MODELS, "commonjs"]}
SHARED_TOOLS = ["plain", "with_artifact", "subclassed", "runnable"]
TOOLS = {"py": [*SHARED_TOOLS, "awaited"], "js": [*SHARED_TOOLS, "required"]}

both = pytest.mark.parametrize("language", ENDINGS)


def each(ways):
    return pytest.mark.parametrize(
        ("language", "way"), [(language, way) for language in ways for way in ways[language]]
    )


def given(text="", *calls):
    return {"message": {"content": text, "tool_calls": list(calls)}}


@pytest.fixture(scope="module")
def shims(tmp_path_factory, model):
    app.write_as_given(folder := tmp_path_factory.mktemp("rehearsal"), PROJECT)
    app.link_packages(folder)
    variables = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "key"}
    with closing(Shim("py", folder, variables)) as python, closing(Shim("js", folder, variables)) as node:
        yield {"py": python, "js": node}


@pytest.fixture
def run(shims, language):
    def run(way, text, rehearses=True, **reply):
        task = {"export": "chain", "action": "run", "config": {"configurable": {}}, "rehearses": rehearses}
        entry = {"kind": "chain", "file": f"ways.{ENDINGS[language]}"}
        request = {"op": "call", "entry": entry, "input": {**task, "input": {"way": way, "text": text}}}
        return shims[language].request(request, **reply)

    return run


@each(MODELS)
def test_the_servers_reply_takes_the_place_of_the_models(run, model, way):
    script = model.script()
    for text in "First.", "Second.":
        answer = run(way, script, value=given(text))
        assert answer.body == {"output": text}
    (asked,) = answer.asked["model_call"]
    assert [(message["v"]["type"], message["v"]["content"]) for message in asked.pop("messages")] == [("human", script)]
    assert asked == {"provider": "openai", "model": "m", "tools": [], "output": None}
    assert (script.requests, answer.asked.get("model_heard")) == ([], None)


@each(MODELS)
def test_a_real_call_is_asked_for_once_and_its_reply_is_told(run, model, way):
    script = model.script(Say(["Real", "ly."]))
    answer = run(way, script, value={"call": 7})
    assert answer.body == {"output": "Really."}
    (heard,) = answer.asked["model_heard"]
    assert (heard["call"], heard["message"]["v"]["type"], heard["message"]["v"]["content"]) == (7, "ai", "Really.")
    assert len(answer.asked["model_call"]) == len(script.requests) == 1


@both
def test_the_servers_error_is_raised(run, model):
    script = model.script()
    answer = run("invoke", script, error="no step is left")
    assert (answer.kind, script.requests) == ("threw", [])
    assert "no step is left" in answer.body["message"]


@both
def test_a_call_that_does_not_rehearse_is_left_alone(run, model):
    run("invoke", "Hello", value=given("Hello."))
    answer = run("invoke", model.script(Say(["Real."])), rehearses=False)
    assert (answer.body, set(answer.asked)) == ({"output": "Real."}, {"model_started", "model_ended"})
    assert run("plain", "it", rehearses=False).body == {"output": "ran it"}


@both
def test_bound_tools_are_listed_and_a_real_call_of_one_is_told(run, model):
    answer = run("bound", model.script(Call(("plain", {"label": "a"}))), value={"call": 1})
    (tool,) = answer.asked["model_call"][0]["tools"]
    assert (tool["name"], tool["description"], [*tool["parameters"]["properties"]]) == (
        "plain",
        "Leave a trace.",
        ["label"],
    )
    (call,) = answer.asked["model_heard"][0]["message"]["v"]["tool_calls"]
    assert (call["name"], call["args"]) == ("plain", {"label": "a"})


@both
def test_structured_output_is_parsed_from_the_servers_reply(run):
    native = run("schema", "Fair?", value=given('{"is_fair": true}'))
    by_tool = run("function", "Fair?", value=given("", {"id": "1", "name": "Verdict", "args": {"is_fair": True}}))
    assert native.body == by_tool.body == {"output": {"is_fair": True}}
    assert native.asked["model_call"][0]["output"]["required"] == ["is_fair"]
    assert by_tool.asked["model_call"][0]["output"] is None


@both
def test_an_outage_is_told_from_a_refused_request(run, model):
    def is_outage(way, status):
        answer = run(way, model.script(Fail(status)), value={"call": 1})
        assert answer.kind == "threw"
        (heard,) = answer.asked["model_heard"]
        return heard["is_outage"]

    for way in "invoke", "stream":
        assert [status for status in (400, 401, 404, 429, 503) if is_outage(way, status)] == [401, 429, 503]
    assert is_outage("unreachable", 400)


@each(TOOLS)
def test_a_tool_runs_unless_it_is_mocked(run, way):
    real = run(way, "it", value=None)
    assert (real.body, real.asked["tool_call"]) == ({"output": "ran it"}, [{"name": way, "args": {"label": "it"}}])
    assert run(way, "it", value={"result": "mocked"}).body == {"output": "mocked"}
    failed = run(way, "it", value={"error": "out of tea"})
    assert failed.kind == "threw"
    assert "out of tea" in failed.body["message"]


@both
def test_wrong_arguments_are_refused_before_a_mock_is_asked_for(run):
    answer = run("plain", ["no text"], value={"result": "mocked"})
    assert (answer.kind, answer.asked) == ("threw", {})


@both
def test_a_check_is_found_and_called(shims, language):
    def request(op, **fields):
        entry = {"kind": "check", "file": f"checks.{ENDINGS[language]}"}
        return shims[language].request({"op": op, "entry": entry, **fields})

    turn = {"text": "Long.", "calls": [{"name": "refund"}], "messages": [{"role": "user"}]}
    assert request("describe", export="is_short").kind == request("probe").kind == "result"
    assert request("describe", export="is_shrot").body["help"] == "did you mean `is_short`?"
    assert request("hook", name="names_call", input=turn).body == ["refund", "user"]
    said = {"py": "line 6: assert len(turn.text) < 3", "js": "too long"}[language]
    assert request("hook", name="is_short", input=turn).body["message"].endswith(said)
