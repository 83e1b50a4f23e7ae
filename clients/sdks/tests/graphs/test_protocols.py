"""A chat graph on each of the eight protocols. It asks, is answered there, and streams its reply."""

import asyncio
import json
from urllib.parse import quote

import httpx
import mcp
import openai
import pytest
import websockets.sync.client
from a2a import types as a2a
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_message_text, new_text_message
from mcp.client.oauth import BearerAuth

from harness import Slow, unique
from harness.langgraph import delta, human, said
from harness.wait import PATIENCE

QUESTION = "Shall I go on?"


class Chat:
    """One turn. The model writes the second half of its reply only once the client has heard the first."""

    def __init__(self, model, language):
        self.graph, self.route, self.thread = f"chat-{language}", f"/chat-{language}#graph", unique()
        self.reply, self.heard = Slow(), ""
        self.script = model.script(self.reply)
        self.message = f"Ask first. {self.script}"

    def hear(self, text):
        self.heard += text
        if self.heard.endswith("w2 "):
            self.reply.release()

    def assert_answered(self, api):
        assert self.heard == self.reply.text
        assert self.script.history() == [("system", "The answer is yes."), ("user", self.message)]
        assert api.said(self.thread) == [("user", self.message), ("assistant", self.reply.text)]


@pytest.fixture
def chat(model, language):
    return Chat(model, language)


def yes_to(interrupt):
    return [{"interruptId": interrupt, "status": "resolved", "payload": "yes"}]


def test_agent_protocol(api, chat):
    path = f"/threads/{chat.thread}"
    asked = dict(api.events(f"{path}/runs/stream", {"route": chat.route, "input": human(chat.message)}))["interrupt"]
    assert (asked["type"], asked["detail"]["value"]) == ("question", QUESTION)
    for name, data in api.events(f"{path}/resume", {"route": chat.route, "resume": yes_to(asked["interruptId"])}):
        chat.hear(data if name == "chunk" else "")
    chat.assert_answered(api)
    assert (name, data["output"]["answer"]) == ("done", "yes")
    assert api.get(f"{path}/state")["values"]["answer"] == "yes"


def test_thread_client_api(api, chat):
    chat.thread = api.post("/api/threads", {"agent_id": chat.graph})["threadId"]
    path = f"/api/threads/{chat.thread}"
    ticket = api.post("/api/auth/websocket-ticket", {"pathname": f"{path}/stream"})["ticket"]
    with websockets.sync.client.connect(f"ws://127.0.0.1:{api.server.port}{path}/stream?ticket={ticket}") as socket:
        frames = map(json.loads, iter(lambda: socket.recv(PATIENCE), None))
        api.post(f"{path}/messages", {"role": "user", "content": chat.message})
        asked = next(frame["data"] for frame in frames if frame.get("eventType") == "interrupt")
        assert asked["detail"]["question"] == asked["detail"]["value"] == QUESTION
        api.post(f"{path}/interrupts", {"resume": yes_to(asked["interruptId"])})
        streamed = set()
        while (frame := next(frames)).get("status", {}).get("reason") != "stop_on_response":
            if frame["type"] == "message_chunk":
                streamed.add(frame["message_id"])
                chat.hear(frame["chunk"])
    chat.assert_answered(api)
    assert streamed == {api.messages(chat.thread)[-1]["id"]}


def test_ag_ui(api, chat):
    def run(**more):
        body = {"threadId": chat.thread, "runId": unique(), "tools": [], "context": [], **more}
        body["messages"] = [{"id": "first", "role": "user", "content": chat.message}]
        return (event for _, event in api.events(f"/agui/{quote(chat.route, safe='')}", body))

    *_, end = run()
    [asked] = end["outcome"]["interrupts"]
    assert (asked["reason"], asked["message"]) == ("question", QUESTION)
    for event in run(resume=yes_to(asked["id"])):
        chat.hear(event["delta"] if event["type"] == "TEXT_MESSAGE_CONTENT" else "")
    chat.assert_answered(api)
    assert event["outcome"]["type"] == "success"


def test_ai_sdk(api, chat, page):
    js = page()
    asked = js(
        """
        const [{ DefaultChatTransport }, { Chat }] = await Promise.all([load("ai"), load("@ai-sdk/react")]);
        it.chat = new Chat({ id, transport: new DefaultChatTransport({ api, headers }) });
        it.text = () => it.chat.lastMessage.parts.findLast((part) => part.type === "text")?.text ?? "";
        await it.chat.sendMessage({ text });
        return it.text();
        """,
        id=chat.thread,
        api=api.server.url(f"/ai-sdk/{chat.graph}"),
        headers={"x-api-key": api.key},
        text=chat.message,
    )
    assert QUESTION in asked
    js("it.sent = it.chat.sendMessage({ text: 'yes' }); await until(() => it.text() === 'w0 w1 w2 ')")
    chat.reply.release()
    chat.hear(js("await it.sent; return it.chat.error?.message ?? it.text()"))
    chat.assert_answered(api)


def test_openai(api, chat):
    with openai.OpenAI(base_url=api.server.url("/v1"), api_key=api.key, timeout=40) as client:
        chat.thread = client.conversations.create().id
        request = {"model": chat.graph, "conversation": chat.thread}
        assert QUESTION in client.responses.create(input=chat.message, **request).output_text
        with client.responses.stream(input="yes", **request) as stream:
            for event in stream:
                chat.hear(event.delta if event.type == "response.output_text.delta" else "")
            assert stream.get_final_response().output_text == chat.reply.text
    chat.assert_answered(api)


def test_langgraph(api, chat, thread_of):
    thread = thread_of("chat")
    chat.thread = thread.id
    assert thread.run(human(chat.message))["__interrupt__"][0]["value"] == QUESTION
    for part in thread.stream(command={"resume": "yes"}, stream_mode=["messages-tuple", "values"]):
        chat.hear(delta(part))
    chat.assert_answered(api)
    assert said(part.data["messages"]) == [("human", chat.message), ("ai", chat.reply.text)]


def test_mcp(api, chat):
    """MCP streams no text. It tells that the reply has begun."""

    async def fill(_context, form):
        assert QUESTION in form.message
        return mcp.types.ElicitResult(action="accept", content={"answer": "yes"})

    async def note(_progress, _total, message):
        if message == "Replying":
            chat.reply.release()

    async def call():
        async with mcp.Client(api.server.url("/mcp"), auth=BearerAuth(api.key), elicitation_callback=fill) as client:
            arguments = {"message": chat.message, "thread_id": chat.thread}
            return await client.call_tool(chat.graph, arguments, progress_callback=note)

    chat.hear(asyncio.run(call()).content[0].text)
    chat.assert_answered(api)


def test_a2a(api, chat):
    async def converse():
        async with httpx.AsyncClient(headers={"x-api-key": api.key}, timeout=40) as http:
            client = await create_client(api.server.url(f"/a2a/{chat.graph}"), ClientConfig(httpx_client=http))

            def send(text, **ids):
                message = new_text_message(text, role=a2a.Role.ROLE_USER, **ids)
                return client.send_message(a2a.SendMessageRequest(message=message))

            asked = [event async for event in send(chat.message, context_id=chat.thread)][-1].status_update
            assert asked.status.state == a2a.TaskState.TASK_STATE_INPUT_REQUIRED
            assert QUESTION in get_message_text(asked.status.message)
            async for event in send("yes", task_id=asked.task_id):
                for artifact in [*event.task.artifacts, event.artifact_update.artifact]:
                    chat.hear(get_artifact_text(artifact, ""))
            assert event.status_update.status.state == a2a.TaskState.TASK_STATE_COMPLETED

    asyncio.run(converse())
    chat.assert_answered(api)


def test_the_chat_command(api, chat):
    chat.reply.release()
    address = "--url", api.server.url(), "--token", api.key
    shown = api.server.command("chat", chat.graph, *address, typed=f"{chat.message}\nyes\n")
    assert QUESTION in shown and chat.reply.text.strip() in shown
    assert chat.script.history()[0] == ("system", "The answer is yes.")
