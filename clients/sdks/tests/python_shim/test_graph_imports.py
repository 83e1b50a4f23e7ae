"""How the Python shim imports a project's graphs, by what one `everthread check` says of a project with many."""

import json
import re

import pytest

GRAPH = """
from langgraph.graph import START, MessagesState, StateGraph

builder = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle")
graph = builder.compile()
"""
KEEPER = """
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

graph = builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())
"""


def package(folder, name):
    """A package whose graph loads only if absolute and relative imports give the same modules."""
    imports = f"import {name}.state\nfrom . import state\nassert state is {name}.state and __name__ == '{name}.graph'\n"
    return {f"{folder}/state.py": "", f"{folder}/graph.py": imports + GRAPH}


SOUND = {
    **package("flat", "flat"),
    **package("src/sourced", "sourced"),
    **package("src/sourced/inner", "sourced.inner"),
    **package("libraries/itself", "itself"),
    **package("libraries/other/src/beside", "beside"),
    "src/sourced/__init__.py": "",
    "libraries/itself/__init__.py": "",
    # The standard library has this name first.
    "email/graph.py": GRAPH,
    "subgraph/graph.py": GRAPH + "graph = builder.compile(checkpointer=True)",
    "made/graph.py": "async def graph(config, runtime, retries=3):\n    raise AssertionError('called too early')",
}
# What must be said of each file.
FAULTY = {
    "deep/graph.py": ("\nimport flat.broken", ["graph.py:2", "KeyError: 'kettle'", "flat/broken.py:3"]),
    "typo/graph.py": ("import flat.garbled", ["SyntaxError", "flat/garbled.py:2"]),
    "extra/graph.py": ("import langchain_absent", [".venv/bin/python -m pip install langchain-absent"]),
    "misnamed/graph.py": (GRAPH.replace("graph = ", "grahp = "), ["there is no `graph`", "did you mean `grahp`?"]),
    "number/graph.py": ("graph = 1", ["`graph` is of type int, and not a graph"]),
    "greedy/graph.py": ("def graph(config, model):\n    pass", ["graph.py:1", "`model` that nothing fills"]),
    "edgeless/graph.py": (GRAPH + "graph = StateGraph(MessagesState)", ["must have an entrypoint"]),
}
WARNED = {
    "agents/keeper/graph.py": (GRAPH + KEEPER, ["checkpointer of its own (InMemorySaver)", "store of its own"]),
    "agents/plotter/graph.py": ("graph = {'a': ['b']}", ["stays a plain module"]),
    "agents/linker/chain.py": ("from itertools import chain", ["stays a plain module"]),
}
HELPERS = {"flat/broken.py": "\n\n{}['kettle']", "flat/garbled.py": "\ndef"}


@pytest.fixture(scope="module")
def problems(request, server_on, write_app):
    """Each problem on one line, after its sign."""
    listing = {
        "dependencies": [".", "./libraries/itself", "./libraries/other"],
        "graphs": {f"g{n}": f"./{file}:graph" for n, file in enumerate([*SOUND, *FAULTY]) if file.endswith("graph.py")},
    }
    files = {name: text for name, (text, _) in (FAULTY | WARNED).items()}
    folder = write_app({**SOUND, **HELPERS, **files, "langgraph.json": json.dumps(listing)}, packages=True)
    told = " ".join(server_on(request, folder).command("check", status=1).replace("│", "").split())
    return re.findall("[\N{MULTIPLICATION SIGN}⚠][^\N{MULTIPLICATION SIGN}⚠]*", told)


def test_each_layout_is_imported_as_if_it_were_installed(problems):
    assert problems
    assert [problem for problem in problems if not any(file in problem for file in FAULTY | WARNED)] == []


@pytest.mark.parametrize("file", FAULTY | WARNED)
def test_a_problem_is_told_with_its_place_and_its_cause(problems, file):
    own = [problem for problem in problems if file in problem]
    assert {problem.startswith("⚠") for problem in own} == {file in WARNED}
    assert [words for words in (FAULTY | WARNED)[file][1] if words not in " ".join(own)] == [], own
