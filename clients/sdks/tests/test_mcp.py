"""MCP: the Python client in both generations, the JavaScript one, and the conformance suite."""

import asyncio
import subprocess
from pathlib import Path

import httpx
import mcp
import pytest
from mcp.client.oauth import BearerAuth

from harness import ADD, ANSWER, APP, Call, Fail, Say, Slow, eventually, guarded, token, unique

CONFORMANCE = Path(__file__).parents[1] / "node_modules/.bin/conformance"
# The others call fixtures by name.
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "logging-set-level",
    "completion-complete",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]

CONNECT = """
const { Client } = await load("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = await load("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = await load("@modelcontextprotocol/sdk/types.js");
it.client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
it.forms = [];
it.client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) =>
  new Promise((fill) => it.forms.push({ params, signal, fill })));
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
await it.client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
await it.client.listTools();
it.call = (message, options) => it.client.callTool({ name: "chat", arguments: { message } }, undefined, options);
"""

both_generations = pytest.mark.parametrize("mode", ["legacy", "auto"])


def connect(address, mode, user="alice", **options):
    return mcp.Client(address.url("/mcp"), mode=mode, auth=BearerAuth(token(user)), **options)


def call(address, mode, message, **options):
    async def once():
        async with connect(address, mode, **options) as client:
            return await client.call_tool("chat", {"message": message})

    return asyncio.run(once())


def latest_status(server):
    headers = {"Authorization": f"Bearer {token('alice')}"}
    return httpx.get(server.url("/api/runs"), headers=headers).json()["runs"][0]["status"]


@pytest.fixture
def js(page, relay):
    js = page()
    js(CONNECT, url=relay.url("/mcp"), key=token("alice"))
    return js


@both_generations
def test_python_calls_a_tool_with_progress_and_continues_the_thread(server, model, mode):
    first, second, told = model.script(Call(ADD), Say()), model.script(Fail(400)), []

    async def note(_progress, _total, message):
        told.append(message)

    async def converse():
        async with connect(server, mode) as client:
            assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
            assert [tool.name for tool in (await client.list_tools()).tools] == ["chat", "lend"]
            result = await client.call_tool("chat", {"message": first}, progress_callback=note)
            assert (result.content[0].text, result.structured_content["output"]) == (ANSWER, ANSWER)
            thread = result.structured_content["thread_id"]
            failed = await client.call_tool("chat", {"message": second, "thread_id": thread})
            assert failed.is_error and "scripted failure" in failed.content[0].text
            with pytest.raises(mcp.MCPError, match="Did you mean chat"):
                await client.call_tool("chatt", {"message": "hi"})

    asyncio.run(converse())
    assert first.results() == ["42"] and "Running add" in told
    assert second.roles() == ["user", "assistant", "tool", "assistant", "user"]


@both_generations
@pytest.mark.parametrize("action", ["accept", "decline"])
def test_python_answers_two_requests_for_consent(server, model, mode, action):
    labels, asked = [unique(), unique()], []
    script = model.script(Call(*[("gated", {"label": label}) for label in labels]), Say())

    async def fill(_context, form):
        asked.append(form.message)
        return mcp.types.ElicitResult(action=action)

    assert call(server, mode, script, elicitation_callback=fill).content[0].text == ANSWER
    assert all(label in "".join(asked) and server.effects(label) == (action == "accept") for label in labels)


@both_generations
def test_python_without_elicitation_is_told_what_waits(server, model, mode):
    script, label = guarded(model)
    result = call(server, mode, script)
    assert result.structured_content["status"] == "waiting" and label in result.content[0].text
    assert server.effects(label) == 0


@both_generations
def test_python_cancels(server, model, mode):
    slow = Slow()

    async def give_up():
        async with connect(server, mode) as client:
            calling = asyncio.create_task(client.call_tool("chat", {"message": model.script(slow)}))
            assert await asyncio.to_thread(slow.paused.wait, 30)
            calling.cancel()
            await asyncio.to_thread(eventually, lambda: latest_status(server) == "cancelled")

    asyncio.run(give_up())
    slow.release()


def test_python_comes_back_to_a_call_that_was_cut(relay, model):
    slow, cuts = Slow(), []

    async def cut(_progress, _total, message):
        if message == "Replying" and not cuts:
            cuts.append(message)
            relay.cut()
            slow.release()

    async def converse():
        async with connect(relay, "legacy") as client:
            return await client.call_tool("chat", {"message": model.script(slow)}, progress_callback=cut)

    assert asyncio.run(converse()).content[0].text == slow.text and cuts


def test_javascript_calls_a_tool_and_cancels(server, model, js):
    script, slow = model.script(Call(ADD), Say()), Slow()
    code = "const told = []; return [await it.call(script, { onprogress: (it) => told.push(it.message) }), told]"
    result, told = js(code, script=script)
    assert (result["content"][0]["text"], script.results()) == (ANSWER, ["42"]) and "Running add" in told

    js("it.stop = new AbortController(); it.call(script, it.stop).catch(() => {})", script=model.script(slow))
    assert slow.paused.wait(30)
    js("it.stop.abort()")
    eventually(lambda: latest_status(server) == "cancelled")
    slow.release()


def test_javascript_is_asked_again_after_a_reconnect_and_approves(server, relay, model, js):
    script, label = guarded(model)
    form = js("it.result = it.call(script); return (await until(() => it.forms[0])).params", script=script)
    assert label in form["message"] and server.effects(label) == 0
    relay.cut()
    code = """
    (await until(() => it.forms[1])).fill({ action: "accept", content: {} });
    return [await it.result, it.forms[0].signal.aborted];
    """
    result, was_withdrawn = js(code)
    assert (result["content"][0]["text"], server.effects(label), was_withdrawn) == (ANSWER, 1, True)


def test_the_conformance_scenarios_that_need_no_fixtures(start_server, node, tmp_path):
    """The suite cannot send a credential, so this app has no sign-in."""
    command = [node, CONFORMANCE, "server", "--url", start_server({**APP, "everthread.toml": ""}).url("/mcp")]
    for scenario in SCENARIOS:
        done = subprocess.run([*command, "--scenario", scenario], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0 and "0 failed, 0 warnings" in done.stdout, done.stdout + done.stderr
