"""Graphs in the app's own layout, what `check` says of a broken project, and an app that has no graphs."""

import json
import re
import venv

import pytest

from harness import USERS, app, token
from harness.langgraph import human, said

SOURCES = {"py": "graph.py", "js": "graph.js"}


def listing(**keys):
    return json.dumps({"graphs": {f"bot-{language}": f"./{file}:graph" for language, file in SOURCES.items()}, **keys})


@pytest.fixture
def check(request, server_on, tmp_path):
    """What `everthread check` prints, with its lines joined, for a folder that it must refuse."""

    def run(files, packages):
        app.write_as_given(tmp_path / "app", {"package.json": '{"type": "module"}', **files})
        if packages:
            app.link_packages(tmp_path / "app")
        return " ".join(server_on(request, tmp_path / "app").command("check", status=1).replace("│", "").split())

    return run


def test_a_graph_that_is_not_compiled_has_the_roles_beside_it(server, api, api_on, language):
    body = {"route": f"/staff-{language}#graph", "input": human("Hello")}
    assert api_on(server, token("bob")).request("POST", "/api/runs", body).status_code == 403
    run = api.run(**body)
    assert api.said(run["thread_id"]) == [("user", "Hello"), ("assistant", "1 so far")]


def test_a_graph_with_a_checkpointer_of_its_own_gets_ours_and_a_warning(server, thread_of):
    thread = thread_of("own")
    thread.run(human("Hello"))
    copy = thread_of("own", thread.client.threads.copy(thread.id)["thread_id"])
    assert said(copy.run(human("Again"))["messages"])[-1] == ("ai", "3 so far")
    assert any(thread.graph in line and "checkpointer" in line for line in server.log.read_text().splitlines())


def test_a_failed_import_is_told_with_its_file_line_and_cause(check):
    broken = {"graph.py": "\n\nraise ValueError('no kettle')\n", "graph.js": "\nthrow new Error('no teapot');\n"}
    told = check({**broken, "langgraph.json": listing()}, packages=True)
    assert [words for words in ("graph.py:3", "no kettle", "graph.js:2", "no teapot") if words not in told] == [], told


def test_a_missing_package_is_told_with_where_to_install_it(check, tmp_path):
    bare = {"graph.py": "import langgraph.graph\n", "graph.js": "import '@langchain/langgraph';\n"}
    venv.create(tmp_path / "app/.venv", symlinks=True)
    told = check({**bare, "langgraph.json": listing()}, packages=False)
    expected = ".venv/bin/python", "pip install langgraph", "npm install @langchain/langgraph"
    assert [words for words in expected if words not in told] == [], told


def test_an_unused_key_is_named_and_auth_needs_a_sign_in_of_the_apps_own(check):
    keys = {"auth": {"path": "./auth.py:auth"}, "dockerfile_lines": []}
    files = {"graph.py": "", "graph.js": "", "langgraph.json": listing(**keys)}
    told = check(files, packages=False)
    assert "`dockerfile_lines`" in told and "`auth`" in told and "sign-in" in told, told


def test_an_app_without_graphs_imports_nothing_for_them(start_server, api_on):
    python = "import sys\n\nasync def workflow(input, ctx):\n    return list(sys.modules)\n"
    javascript = """
    import { Session } from "node:inspector";

    export default () => {
      const [session, scripts] = [new Session(), []];
      session.connect();
      session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params.url));
      session.post("Debugger.enable");
      session.disconnect();
      return scripts.map((url) => url.replace(/.*\\/(worker|node_modules)\\//, "$1/"));
    };
    """
    files = {"agents/py/workflow.py": python, "agents/js/workflow.mjs": javascript, "everthread.toml": USERS}
    api = api_on(start_server(files, packages=True))
    modules = api.output("/py#workflow", {}) + api.output("/js#workflow", {})
    assert {"everthread", "worker/main.js"} <= set(modules)
    assert [name for name in modules if re.search(r"lang(graph|chain|smith)|\bgraphs?\b", name)] == []
