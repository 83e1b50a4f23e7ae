"""The AI SDK's chat in `ai` 5, 6 and 7, and assistant-ui's runtime."""

import httpx
import pytest

import harness
from harness import ADD, ANSWER, CITY, Call, Fail, Say, Slow, agent, borrowing, eventually, guarded, token, unique

APP = {
    **harness.APP,
    "agents/desk/agent.md": agent(
        "client_tools: true\ntools: [work, gated]\napprove: {gated: {}, work: {by: [staff]}}"
    ),
    "agents/desk/subagents/clerk/agent.md": agent("description: Files things.\ntools: [gated]\napprove: [gated]"),
}
WEATHER = {"tools": {"weather": {"description": "Look outside.", "parameters": CITY}}}

# For 7 this is the class that useChat wraps. The earlier majors get its base class, which holds all of the protocol.
OPEN_CHAT = """
const ai = (it.ai = await load(version === 7 ? "ai" : `ai${version}`));
it.requests = 0;
const counted = (to, init) => ((it.requests += init.method === "POST"), fetch(to, init));
const options = {
  id,
  transport: new ai.DefaultChatTransport({ api, headers, body, fetch: counted }),
  onToolCall: ({ toolCall }) => void (it.lent ??= []).push(toolCall.toolName),
  sendAutomaticallyWhen: (chat) =>
    ai.lastAssistantMessageIsCompleteWithApprovalResponses?.(chat) ||
    ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
};
it.open = async (messages) => {
  if (version === 7) return new (await load("@ai-sdk/react")).Chat({ ...options, messages });
  const state = {
    status: "ready",
    messages,
    snapshot: (value) => structuredClone(value),
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    replaceMessage: (at, message) => (state.messages[at] = structuredClone(message)),
  };
  return new ai.AbstractChat({ ...options, state });
};
it.read = async () => (await (await fetch(`${api}/${id}/messages`, { headers })).json()).messages;
it.chat = await it.open([]);
"""

OPEN_ASSISTANT_UI = """
const names = ["ai", "react", "react-test-renderer", "@assistant-ui/core/react", "@assistant-ui/react-ai-sdk"];
const [ai, { createElement }, { create }, { AssistantRuntimeProvider }, ui] = await Promise.all(names.map(load));
const items = new Map();
globalThis.window ??= globalThis;
globalThis.sessionStorage = {
  getItem: (key) => items.get(key) ?? null,
  setItem: (key, value) => items.set(key, value),
  removeItem: (key) => items.delete(key),
};
function Page({ messages, storage }) {
  const runtime = (it.runtime = ui.useChatRuntime({
    messages,
    transport: new ui.AssistantChatTransport({
      api,
      headers,
      body: () => ({ seen: runtime.thread.export().messages.map(({ message }) => message.id) }),
      prepareSendMessagesRequest: ({ body, messages, trigger }) => ({ body: { ...body, id, messages, trigger } }),
      resumable: { storage, resumeApi: (id) => `${api}/${id}/stream` },
    }),
    sendAutomaticallyWhen: (chat) =>
      ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
      ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
  }));
  return createElement(AssistantRuntimeProvider, { runtime });
}
it.open = async (messages) => {
  it.root?.unmount();
  it.runtime = undefined;
  it.root = create(createElement(Page, { messages, storage: ui.createResumableSessionStorage() }));
  await until(() => it.runtime && !it.runtime.threads.getState().isLoading);
};
it.read = async () => (await (await fetch(`${api}/${id}/messages`, { headers })).json()).messages;
await it.open([]);
"""


def headers(user, **more):
    return {"authorization": f"Bearer {token(user)}", **more}


def texts(messages, key="parts"):
    return ["".join(part["text"] for part in message[key] if part["type"] == "text") for message in messages]


class Chat:
    def __init__(self, page, server, version, agent_id="chat", user="alice", body=None):
        self.js, self.id = page(), unique()
        self.js(
            OPEN_CHAT,
            version=version,
            id=self.id,
            api=server.url(f"/ai-sdk/{agent_id}"),
            headers=headers(user, **({"x-ai-sdk-version": "5"} if version == 5 else {})),
            body=body or {},
        )

    def do(self, call, requests=1, **values):
        """Makes a call that leads to so many POSTs, and gives the error that it ends with."""
        code = f"""
        const due = it.requests + requests;
        await it.chat.{call};
        await until(() => it.requests >= due && /ready|error/.test(it.chat.status));
        return [it.requests - due, it.chat.error?.message ?? null];
        """
        surplus, error = self.js(code, requests=requests, **values)
        assert surplus == 0
        return error

    def send(self, text, **more):
        assert self.do("sendMessage(message)", message={"text": text, **more}) is None

    def answer(self, tool, approved=True, requests=1):
        answer = {"id": tool["approval"]["id"], "approved": approved}
        assert self.do("addToolApprovalResponse(answer)", requests, answer=answer) is None

    def reload(self):
        """Begins anew with the stored messages, which must pass the SDK's own check."""
        self.js("await it.chat.stop()")
        self.js("it.chat = await it.open(await it.ai.validateUIMessages({ messages: await it.read() }))")

    @property
    def messages(self):
        return self.js("return it.chat.messages")

    @property
    def shown(self):
        return texts(self.messages)

    @property
    def tools(self):
        return [part for message in self.messages for part in message["parts"] if "toolCallId" in part]

    @property
    def states(self):
        return [(tool["type"].removeprefix("tool-"), tool["state"]) for tool in self.tools]


@pytest.mark.parametrize("version", [5, 6, 7])
def test_a_tool_turn_is_resumed_after_a_reload_and_then_redone(server, model, page, version):
    chat, script = Chat(page, server, version), model.script(Call(ADD), say := Slow())
    assert chat.do("resumeStream()", requests=0) is None and chat.messages == []
    chat.js("void it.chat.sendMessage({ text })", text=script)
    eventually(lambda: chat.shown == [script, "w0 w1 w2 "])
    ids = [message["id"] for message in chat.messages]
    chat.reload()
    chat.js("it.resumed = it.chat.resumeStream()")
    eventually(lambda: chat.shown == [script, "w0 w1 w2 "])
    say.release()
    chat.js("await it.resumed")
    assert chat.shown == [script, say.text] and [message["id"] for message in chat.messages] == ids
    assert [(tool["type"], tool["input"], tool["output"]) for tool in chat.tools] == [("tool-add", ADD[1], 42)]

    second, edited = model.script(lambda attempt: Say(words=attempt + 1, reasoning=["Hm."])), model.script()
    chat.send(second)
    assert chat.do("regenerate()") is None and chat.shown[2:] == [second, "w0 w1 "]
    assert [part["type"] for part in chat.messages[3]["parts"]] == ["step-start", "reasoning", "text"]
    chat.send(edited, messageId=chat.messages[2]["id"])
    assert chat.shown == texts(chat.js("return it.read()")) == [script, say.text, edited, ANSWER]
    assert "scripted failure" in chat.do("sendMessage({ text })", text=model.script(Fail(400)))
    assert chat.do("sendMessage({ text: '' })").endswith("has neither text nor a file")
    assert chat.js("return it.lent") is None


@pytest.mark.parametrize("version", [6, 7])
def test_approvals_are_given_and_denied_also_after_a_reload(server, model, page, version):
    chat, (script, label), (second, denied) = Chat(page, server, version), guarded(model), guarded(model)
    chat.send(script)
    assert (chat.states, server.effects(label)) == ([("gated", "approval-requested")], 0)
    chat.answer(chat.tools[0])
    chat.send(second)
    chat.reload()
    chat.answer(chat.tools[1], approved=False)
    for _ in "streamed", "stored":
        assert chat.states == [("gated", "output-available"), ("gated", "output-denied")]
        assert chat.shown == [script, ANSWER, second, ANSWER]
        chat.reload()
    assert (server.effects(label), server.effects(denied)) == (1, 0)


def test_ai_5_is_told_of_an_approval_in_words(server, model, page):
    chat, (script, label) = Chat(page, server, 5), guarded(model)
    chat.send(script)
    assert "Allow the tool gated" in chat.shown[1] and label in chat.shown[1]
    answer_elsewhere(server, chat, "alice")
    assert chat.do("sendMessage()") is None
    assert chat.states == [("gated", "output-available")] and chat.shown[1].endswith(ANSWER)

    script, label = guarded(model)
    chat.send(script)
    chat.send(model.script())
    assert (chat.shown[-1], server.effects(label)) == (ANSWER, 0)

    unnamed = chat.do("sendMessage({ text }, { headers: { 'x-ai-sdk-version': '6' } })", text=script)
    assert "Allow the tool gated" in unnamed and server.effects(label) == 0


def answer_elsewhere(server, chat, user):
    [interrupt] = [part["data"] for part in chat.messages[-1]["parts"] if part["type"] == "data-interrupt"]
    answer = {"interruptId": interrupt["interruptId"], "status": "resolved", "payload": "once"}
    url = server.url(f"/api/threads/{chat.id}/interrupts")
    httpx.post(url, json={"resume": [answer]}, headers=headers(user)).raise_for_status()


def test_one_step_waits_for_the_page_its_user_and_an_approver(server, model, page):
    chat, own, staffs = Chat(page, server, 7, "desk", "bob", WEATHER), unique(), unique()
    step = Call(("client_weather", {"city": "Oslo"}), ("gated", {"label": own}), ("work", {"label": staffs}))
    chat.send(script := model.script(step, Say()))
    assert chat.states == [("gated", "approval-requested"), ("work", "output-error"), ("weather", "input-available")]
    result = {"tool": "weather", "toolCallId": step.ids[0], "output": {"sky": "drizzle"}}
    assert chat.do("addToolOutput(result)", result=result) is None
    chat.answer(chat.tools[0])
    assert (server.effects(own), server.effects(staffs), chat.shown[1].count("needs the role staff")) == (1, 0, 1)
    answer_elsewhere(server, chat, "alice")
    assert chat.do("sendMessage()") is None
    assert [tool["output"] for tool in chat.tools] == [f"did {own}", f"did {staffs}", {"sky": "drizzle"}]
    assert chat.shown[1].endswith(ANSWER) and chat.js("return it.lent") == ["weather"]
    assert any("drizzle" in result for result in script.results())


def test_a_subagents_approval_is_sent_by_itself(server, model, page):
    chat, (inner, label) = Chat(page, server, 7, "desk"), guarded(model)
    chat.send(model.script(Call(("task", {"subagent": "clerk", "input": inner})), Say(words=1)))
    assert chat.states == [("task", "input-available"), ("gated", "approval-requested")]
    chat.answer(chat.tools[1])
    assert chat.states == [("task", "output-available"), ("gated", "output-available")]
    assert (chat.shown[1], server.effects(label)) == ("w0 ", 1)


class AssistantUi:
    def __init__(self, page, server, agent_id):
        self.js = page()
        self.js(OPEN_ASSISTANT_UI, id=unique(), api=server.url(f"/ai-sdk/{agent_id}"), headers=headers("alice"))

    def do(self, call, **values):
        self.js(f"const {{ thread }} = it.runtime; {call}", **values)

    @property
    def state(self):
        return self.js("const { messages, isRunning } = it.runtime.thread.getState(); return { messages, isRunning }")

    def shows(self, *expected, running=False):
        def holds():
            state = self.state
            return (texts(state["messages"], "content"), state["isRunning"]) == (list(expected), running)

        eventually(holds)


def test_assistant_ui_lends_a_tool_approves_edits_and_resumes(server, model, page):
    ui, lent, (approved, label) = AssistantUi(page, server, "desk"), borrowing(model), guarded(model)
    ui.js(
        """
        const weather = { parameters, execute: async () => (it.runs = (it.runs ?? 0) + 1, { sky: "drizzle" }) };
        const getModelContext = () => ({ system: "Be brief.", tools: { weather } });
        it.runtime.registerModelContextProvider({ getModelContext });
        """,
        parameters=CITY,
    )
    ui.do("thread.append(text)", text=lent)
    ui.shows(lent, ANSWER)
    assert "drizzle" in lent.results()[0] and "Be brief." in str(lent.requests[0]) and ui.js("return it.runs") == 1

    ui.do("thread.append(text)", text=approved)
    ui.shows(lent, ANSWER, approved, "")
    ui.do("thread.getMessageByIndex(3).getMessagePartByIndex(0).respondToToolApproval({ approved: true })")
    ui.shows(lent, ANSWER, approved, ANSWER)
    assert server.effects(label) == 1

    edited = model.script(lambda attempt: Say(words=attempt + 1))
    edit = "const box = thread.getMessageByIndex(at).composer; box.beginEdit(); box.setText(text); box.send()"
    ui.do(edit, at=2, text=edited)
    ui.shows(lent, ANSWER, edited, "w0 ")
    assert edited.roles() == ["user", "assistant", "tool", "assistant", "user"]
    ui.do("thread.getMessageByIndex(3).reload()")
    ui.shows(lent, ANSWER, edited, "w0 w1 ")

    first = model.script(Call(("gated", {"label": unique()})), say := Slow())
    ui.do(edit, at=0, text=first)
    ui.shows(first, "")
    ui.do("thread.getMessageByIndex(1).getMessagePartByIndex(0).respondToToolApproval({ approved: false })")
    ui.shows(first, "w0 w1 w2 ", running=True)
    assert first.roles() == ["user", "assistant", "tool"]
    ui.js("await it.open(await it.read())")
    ui.shows(first, "w0 w1 w2 ", running=True)
    say.release()
    ui.shows(first, say.text)
    ui.do("thread.append(text)", text=(last := model.script()))
    ui.shows(first, say.text, last, ANSWER)
    assert last.roles() == ["user", "assistant", "tool", "assistant", "user"]
