"""`everthread test` and `eval` on graphs and chains. Each command imports LangChain anew, so it tries many cases."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import Call, Fail, Say, app
from harness.graphs import LANGUAGES, PROJECT, project_with

CHAINS = {name: text for name, text in PROJECT.items() if name.startswith("agents/shout-")}
APP = {**project_with("agent", "chat", "team"), **CHAINS}
EXAMPLE = app.read(Path(__file__).parents[4] / "examples/langgraph")


def steps(tool, label):
    """The model calls a tool, and repeats its result."""
    return [{"call": {tool: {"label": label}}}, {"say": "{result}"}]


def decision(kind):
    return {"decisions": [{"type": kind}]}


PASSING = {
    "a tool runs": {
        "agent": "agent",
        "say": "Work",
        "model": steps("work", "real"),
        "expect": {"calls": [{"work": {"label": "real"}}], "asks": [], "contains": "did real"},
    },
    "a tool is mocked in a subgraph": {
        "agent": "team",
        "mocks": {"work": "from the mock"},
        "say": "Work",
        "model": steps("work", "mocked"),
        "expect": {"calls": ["work"], "check": "checks.py:has_mocked_result"},
    },
    "a tool calls the model": {
        "agent": "agent",
        "say": "Work",
        "model": [{"call": {"work": {"label": "Ask: inner"}}}, {"say": "Inner."}, {"say": "Outer."}],
        "expect": {"contains": "Outer."},
    },
    "a call is approved": {
        "agent": "agent",
        "say": "Work",
        "model": steps("gated", "approved"),
        "answer": decision("approve"),
        "expect": {"asks": ["gated"], "contains": "did approved"},
    },
    "a call is rejected in a later turn": {
        "agent": "agent",
        "turns": [
            {"say": "Work", "model": steps("gated", "rejected")[:1], "expect": {"asks": ["gated"]}},
            {"answer": "deny", "model": [{"say": "{result}"}], "expect": {"matches": "(?i)rejected the"}},
        ],
    },
    "a question is answered": {
        "agent": "chat",
        "say": "Ask first",
        "answer": "yes",
        "model": [{"say": "Gladly."}],
        "expect": {"asks": ["Shall I go on?"], "contains": "Gladly."},
    },
    "a chain runs": {
        "agent": "shout",
        "input": {"what": "tea"},
        "model": [{"say": "tea"}],
        "expect": {"output": "TEA"},
    },
}
# With what must be said of each.
FAILING = {
    "a wrong reply": ({"agent": "chat", "say": "Hi", "model": [{"say": "No."}], "expect": {"contains": "Yes."}}, "No."),
    "too few steps": (
        {"agent": "agent", "say": "Work", "model": steps("work", "short")[:1], "expect": {"calls": ["work"]}},
        "no step left",
    ),
}
CHECKS = "def has_mocked_result(turn):\n    assert turn.calls[0].result == 'from the mock'\n"


@pytest.fixture(scope="module")
def write_cases(request, server_on, write_app):
    """Writes an app that has each case once for each language, and gives a server on it that is not started."""

    def write(cases):
        twins = [
            {**case, "name": f"{name} in {language}", "agent": f"{case['agent']}-{language}"}
            for name, case in cases.items()
            for language in LANGUAGES
        ]
        files = {**APP, "cases/all.yaml": json.dumps(twins, indent=1), "cases/checks.py": CHECKS}
        return server_on(request, write_app(files, packages=True))

    return write


def failures(server, *arguments, status=0):
    """What `everthread test` says of each case, which is None for one that passes."""
    server.command("test", "--junit", "report.xml", *arguments, status=status)
    cases = ElementTree.parse(server.folder / "report.xml").iter("testcase")
    return {case.get("name"): "".join(case.itertext()).strip() or None for case in cases}


def evaluate(server, *arguments):
    server.command("eval", "--json", "report.json", *arguments)
    return json.loads((server.folder / "report.json").read_text())["variants"]


def labels(server):
    """Those with which a tool has really run."""
    lines = (server.folder / app.EFFECTS).read_text().splitlines()
    return sorted(line.partition(":")[2].rpartition(" ")[0] for line in lines)


def real_case(script):
    return {"agent": "agent", "say": script, "expect": {"calls": [{"work": {"label": "real"}}], "contains": "Done."}}


@pytest.fixture
def script(model):
    return model.script(Call(("work", {"label": "real"})), Say(["Done."]))


@pytest.fixture(scope="module")
def scripted(write_cases):
    server = write_cases(PASSING | {name: case for name, (case, _) in FAILING.items()})
    return server, failures(server, status=1)


@pytest.mark.parametrize("name", PASSING)
def test_a_scripted_case_passes(scripted, name, language):
    assert scripted[1][f"{name} in {language}"] is None


@pytest.mark.parametrize("name", FAILING)
def test_a_scripted_case_fails_and_says_why(scripted, name, language):
    assert FAILING[name][1] in scripted[1][f"{name} in {language}"]


def test_neither_a_mocked_tool_nor_a_rejected_one_has_run(scripted):
    assert labels(scripted[0]) == sorted(["real", "Ask: inner", "approved", "short"] * len(LANGUAGES))


def test_a_recording_replays_with_no_key_until_the_prompt_changes(write_cases, model, script):
    shouted, chatted = model.script(Say(["tea"])), model.script(Say(["Hello."]))
    server = write_cases(
        {
            "tool": real_case(script),
            "chain": {"agent": "shout", "input": {"what": shouted}, "expect": {"output": "TEA"}},
            "chat": {"agent": "chat", "say": chatted, "expect": {"contains": "Hello."}},
        }
    )
    assert set(failures(server, "--record").values()) == {None}
    (server.folder / ".env").write_text(f"OPENAI_BASE_URL={model.url}\n")
    for file in "js/chat.js", "python/twins/chat.py":
        (server.folder / file).write_text(APP[file].replace("The answer is", "The verdict is"))

    replayed = {name: said for name, said in failures(server, status=1).items() if said}
    assert set(replayed) == {"chat in py", "chat in js"}
    assert all("The answer is none." in said and "The verdict is none." in said for said in replayed.values())
    assert [len(one.requests) for one in (script, shouted, chatted)] == [4, 2, 2]


def test_a_misspelt_tool_is_refused_with_the_right_name(write_cases):
    server = write_cases({"typo": {**PASSING["a tool runs"], "mocks": {"gatde": "no"}}})
    said = server.command("test", status=1)
    assert [f"`agent-{language}` has no tool `gatde`" in said for language in LANGUAGES] == [True, True]
    assert "`gated`" in said


def test_eval_calls_the_graphs_own_model_and_counts_an_outage_apart(write_cases, model, script):
    wrong, down = model.script(Say(["No."])), model.script(Fail(503))
    server = write_cases({"right": real_case(script), "wrong": real_case(wrong), "down": real_case(down)})
    (own,) = evaluate(server)
    assert [own[count] for count in ("passed", "failed", "outages", "errors")] == [2, 2, 2, 0]
    assert (own["input_tokens"], own["output_tokens"]) == (6 * 10, 6 * 5)


def test_eval_puts_another_model_in_the_place_of_the_graphs(write_cases, script):
    (other,) = evaluate(write_cases({"right": real_case(script)}), "--model", "mock/other")
    assert (other["passed"], other["input_tokens"], other["output_tokens"]) == (2, 4 * 10, 4 * 5)
    assert [request["model"] for request in script.requests] == ["other"] * 4
    assert all([tool["function"]["name"] for tool in one["tools"]] == ["work", "gated"] for one in script.requests)


def test_the_cases_of_the_example_pass(request, server_on, tmp_path):
    app.write_as_given(folder := tmp_path / "app", EXAMPLE)
    app.link_packages(folder)
    assert list(failures(server_on(request, folder)).values()) == [None, None]
