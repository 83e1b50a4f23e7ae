"""How the Node worker loads a graph: TypeScript, CommonJS, each layout of packages, and what `check` says."""

import json
import os
from pathlib import Path

import pytest

from harness import USERS, app
from harness.langgraph import connect, human, said
from harness.server import ENVIRONMENT

PACKAGES = Path(__file__).parents[1] / "node_modules"
TYPESCRIPT = Path(__file__).parents[3] / "node_modules/typescript-5"

# Laid out like LangGraph's own template, which imports types without saying so.
TYPESCRIPT_PROJECT = {
    "package.json": '{"type": "module"}',
    "src/agent/words.json": '{"greeting": "Hello"}',
    "src/agent/count.mts": "export const count = (items: unknown[]): number => items.length;",
    "src/agent/state.ts": """
import { BaseMessage, BaseMessageLike } from "@langchain/core/messages";
import { Annotation, messagesStateReducer } from "@langchain/langgraph";

/**
 * The reducer makes a BaseMessage of each BaseMessageLike.
 */
export const State = Annotation.Root({
  messages: Annotation<BaseMessage[], BaseMessageLike[]>({ reducer: messagesStateReducer, default: () => [] }),
});
""",
    "src/agent/graph.ts": """
import { StateGraph } from "@langchain/langgraph";
import { RunnableConfig } from "@langchain/core/runnables";
import { count } from "./count.mjs";
import { State } from "./state.js";
import words from "./words.json";

const reply = async ({ messages }: typeof State.State, _config: RunnableConfig): Promise<typeof State.Update> => ({
  messages: [{ role: "assistant", content: `${words.greeting} ${count(messages)}` }],
});

export default new StateGraph(State).addNode("reply", reply).addEdge("__start__", "reply").compile();
""",
}

# What comes back from a checkpoint is of the graph's own classes only if the worker took the graph's own copy.
COMMONJS = """
const { HumanMessage } = require("@langchain/core/messages");
const { MessagesAnnotation, StateGraph } = require("@langchain/langgraph");

const reply = ({ messages }) => ({ messages: [["ai", String(messages[0].constructor === HumanMessage)]] });
exports.graph = Promise.resolve(new StateGraph(MessagesAnnotation).addNode({ reply }).addEdge("__start__", "reply"));
"""

# As under pnpm, this app can import `langchain`, and not the LangGraph that it depends on.
AGENT = """
import { createAgent, FakeToolCallingModel } from "langchain";

export const graph = createAgent({ model: new FakeToolCallingModel({ toolCalls: [[], []] }) });
"""

GRAPH = """
import { InMemoryStore, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";

const builder = new StateGraph(MessagesAnnotation).addNode("a", () => ({})).addEdge("__start__", "a");
const own = { checkpointer: new MemorySaver(), store: new InMemoryStore() };
"""


def listing(**graphs):
    return {"langgraph.json": json.dumps({"node_version": "20", "graphs": graphs}), "everthread.toml": USERS}


def install(folder, packages):
    for name, source in packages.items():
        (folder / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "node_modules" / name).symlink_to(source)


def two_turns(server, graph):
    with connect(server) as client:
        thread = client.threads.create()["thread_id"]
        client.runs.wait(thread, graph, input=human("One"))
        return said(client.runs.wait(thread, graph, input=human("Two"))["messages"])


@pytest.mark.parametrize("by", ["node", "typescript"])
def test_a_typescript_project_and_a_commonjs_graph_run(request, server_on, write_app, node, monkeypatch, by):
    graphs = listing(typed="./src/agent/graph.ts", common="./common.cjs:graph")
    folder = write_app({**TYPESCRIPT_PROJECT, "common.cjs": COMMONJS, **graphs})
    install(folder, {"@langchain": PACKAGES / "@langchain"})
    if by == "node":
        monkeypatch.setitem(ENVIRONMENT, "PATH", f"{Path(node).parent}:{os.environ['PATH']}")
    else:
        install(folder, {"typescript": TYPESCRIPT})
    server = server_on(request, folder)
    server.start()
    assert two_turns(server, "typed") == [("human", "One"), ("ai", "Hello 1"), ("human", "Two"), ("ai", "Hello 3")]
    assert two_turns(server, "common")[-1] == ("ai", "true")


@pytest.mark.usefixtures("node")
def test_an_agent_runs_on_a_langgraph_that_the_app_cannot_import(request, server_on, write_app):
    folder = write_app({"agent.js": AGENT, **listing(agent="./agent.js:graph")})
    install(folder, {"langchain": PACKAGES / "langchain"})
    server = server_on(request, folder)
    server.start()
    assert [kind for kind, _ in two_turns(server, "agent")] == ["human", "ai", "human", "ai"]


@pytest.mark.usefixtures("node")
def test_check_says_what_is_wrong_and_in_which_file(request, server_on, tmp_path):
    files = {
        "misnamed.js": f"{GRAPH}export const helper = () => 1, graph = builder, text = '';",
        "invalid.js": f"{GRAPH}export const graph = builder.addEdge('a', 'nowhere');",
        "own.js": f"{GRAPH}export default builder.compile(own);",
        "throws.js": "import './lib/throws.js';",
        "lib/throws.js": "\n\nthrow new Error('no kettle');",
        "garbled.js": "import './lib/garbled.js';",
        "lib/garbled.js": "\nexport const = 1;",
        "lacks.js": "import './lib/lacks.js';",
        "lib/lacks.js": "\n\n\nimport '@langchain/absent/tools';",
        "agents/plain/agent.md": "You are helpful.",
        "agents/plain/graph.js": "export const graph = { nodes: [] };",
    }
    graphs = {name: f"./{name}.js" for name in ("own", "throws", "garbled", "lacks")}
    graphs |= {"misnamed": "./misnamed.js:grpah", "text": "./misnamed.js:text", "invalid": "./invalid.js:graph"}
    app.write(tmp_path / "app", {**files, **listing(**graphs)}, "http://127.0.0.1:9", None)
    app.link_packages(tmp_path / "app")
    told = " ".join(server_on(request, tmp_path / "app").command("check", status=1).replace("│", "").split())
    expected = [
        "the file does not export `grpah`",
        "did you mean `graph`?",
        "`text` is not a LangGraph graph",
        "unknown node `nowhere`",
        "agents/plain/graph.js: this file exports no graph",
        "a checkpointer of its own",
        "a store of its own",
        "lib/throws.js:3: Error: no kettle",
        "lib/garbled.js:2: SyntaxError",
        "lib/lacks.js:4: ",
        "run `npm install @langchain/absent @langchain/core` in /",
    ]
    assert [words for words in expected if words not in told] == [], told
