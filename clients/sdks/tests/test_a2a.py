"""The A2A project's Python and JavaScript clients."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest
from a2a import types as a2a
from a2a.client import AuthInterceptor, ClientConfig, CredentialService, create_client
from a2a.helpers import get_artifact_text, get_message_text, new_text_message
from a2a.server.tasks.task_manager import append_artifact_to_task
from a2a.utils.errors import A2AError, TaskNotFoundError, UnsupportedOperationError

from harness import ADD, ANSWER, Call, Say, Slow, guarded, token

State = a2a.TaskState


class Token(CredentialService):
    def __init__(self, user):
        self.user = user

    async def get_credentials(self, security_scheme_name, context):
        return token(self.user)


@asynccontextmanager
async def connect(host, user="alice", **config):
    """Reads the card without a credential, and then signs in as the card says."""
    async with httpx.AsyncClient(timeout=40) as http:
        config = ClientConfig(httpx_client=http, **config)
        yield await create_client(host.url("/a2a/chat"), config, interceptors=[AuthInterceptor(Token(user))])


def send(client, text, **ids):
    message = new_text_message(text, role=a2a.Role.ROLE_USER, **ids)
    return client.send_message(a2a.SendMessageRequest(message=message))


def text_of(task):
    return "".join(get_artifact_text(artifact, "") for artifact in task.artifacts)


async def follow(events, task=None, until=None):
    """Puts a task together from its events, by the SDK's own rule for artifacts."""
    async for event in events:
        if event.HasField("task"):
            task = event.task
        elif event.HasField("status_update"):
            task.status.CopyFrom(event.status_update.status)
        else:
            append_artifact_to_task(task, event.artifact_update)
        if until and until in text_of(task):
            break
    return task


def test_python_has_a_tool_turn_and_goes_on_in_its_context(server, model):
    first, second = model.script(Call(ADD), Say()), model.script()

    async def converse():
        async with connect(server) as client, connect(server, streaming=False) as blocking:
            card = await client.get_extended_agent_card(a2a.GetExtendedAgentCardRequest())
            assert card.description == "Chats."
            task = await follow(send(client, first))
            assert (task.status.state, text_of(task), first.results()) == (State.TASK_STATE_COMPLETED, ANSWER, ["42"])
            then = await follow(send(blocking, second, context_id=task.context_id))
            listed = await client.list_tasks(a2a.ListTasksRequest(context_id=task.context_id))
            assert [each.id for each in listed.tasks] == [then.id, task.id]
        async with connect(server, "bob") as stranger:
            with pytest.raises(TaskNotFoundError):
                await stranger.get_task(a2a.GetTaskRequest(id=task.id))
        async with connect(server, "nobody") as unknown:
            with pytest.raises(A2AError, match="credential is unknown"):
                await follow(send(unknown, "Hello"))

    asyncio.run(converse())
    assert second.roles() == ["user", "assistant", "tool", "assistant", "user"]


@pytest.mark.parametrize(("word", "effects"), [("approve", 1), ("deny", 0)])
def test_python_answers_an_approval(server, model, word, effects):
    script, label = guarded(model)

    async def converse():
        async with connect(server) as client:
            task = await follow(send(client, script))
            assert (task.status.state, server.effects(label)) == (State.TASK_STATE_INPUT_REQUIRED, 0)
            assert label in get_message_text(task.status.message)
            done = await follow(send(client, word, task_id=task.id))
            assert (done.id, done.status.state, text_of(done)) == (task.id, State.TASK_STATE_COMPLETED, ANSWER)
            with pytest.raises(UnsupportedOperationError, match="The task is over"):
                await follow(send(client, word, task_id=task.id))

    asyncio.run(converse())
    assert server.effects(label) == effects


def test_python_subscribes_after_its_connection_is_cut(server, relay, model):
    script = model.script(say := Slow())

    async def converse():
        async with connect(relay) as client:
            lost = await follow(events := send(client, script), until="w2")
            relay.cut()
            with pytest.raises(A2AError, match="Network"):
                await follow(events, lost)
            task = await follow(events := client.subscribe(a2a.SubscribeToTaskRequest(id=lost.id)), until="w2")
            say.release()
            task = await follow(events, task)
            assert (task.status.state, text_of(task)) == (State.TASK_STATE_COMPLETED, say.text)

    asyncio.run(converse())
    assert len(script.requests) == 1


CONNECT = """
const [sdk, types] = await Promise.all([load("@a2a-js/sdk/client"), load("@a2a-js/sdk")]);
const fetchImpl = (to, init) => fetch(to, { ...init, headers: { ...init?.headers, authorization } });
const transports = [new sdk.JsonRpcTransportFactory({ fetchImpl })];
globalThis.client = await new sdk.ClientFactory({ transports }).createFromUrl(address);
globalThis.request = (text, taskId) => {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], taskId };
  return types.SendMessageRequest.fromJSON({ message });
};
globalThis.read = async (events, seen = { text: "" }, until) => {
  for (let next; !(until && seen.text.includes(until)) && !(next = await events.next()).done; ) {
    const { task, statusUpdate, artifactUpdate } = types.StreamResponse.toJSON(next.value);
    seen.id ??= task.id;
    seen.state = (task ?? statusUpdate)?.status.state ?? seen.state;
    const artifacts = artifactUpdate ? [artifactUpdate.artifact] : (task?.artifacts ?? []);
    seen.text += artifacts.map((artifact) => artifact.parts[0].text).join("");
  }
  return seen;
};
"""


@pytest.fixture
def js(page, relay):
    opened = page()
    opened(CONNECT, address=relay.url("/a2a/chat/"), authorization=f"Bearer {token('alice')}")
    return opened


def test_javascript_has_a_tool_turn_and_answers_an_approval(server, model, js):
    script = model.script(Call(ADD), Say())
    task = js("return read(client.sendMessageStream(request(text)))", text=script)
    assert (task["state"], task["text"], script.results()) == ("TASK_STATE_COMPLETED", ANSWER, ["42"])

    script, label = guarded(model)
    task = js("return read(client.sendMessageStream(request(text)))", text=script)
    assert (task["state"], server.effects(label)) == ("TASK_STATE_INPUT_REQUIRED", 0)
    refusal = js("return client.sendMessage(request('Perhaps', id)).catch((error) => error.message)", id=task["id"])
    assert 'Answer "approve" or "deny"' in refusal
    done = js("return client.sendMessage(request('approve', id))", id=task["id"])
    assert (done["id"], done["status"]["state"], server.effects(label)) == (task["id"], State.TASK_STATE_COMPLETED, 1)


def test_javascript_subscribes_after_its_connection_is_cut(relay, model, js):
    script = model.script(say := Slow())
    lost = js("return read(globalThis.lost = client.sendMessageStream(request(text)), undefined, 'w2')", text=script)
    relay.cut()
    assert js("return lost.next().then(() => false, () => true)")
    seen = js("return read(globalThis.events = client.resubscribeTask({ id }), undefined, 'w2')", id=lost["id"])
    say.release()
    task = js("return read(events, seen)", seen=seen)
    assert (task["state"], task["text"], len(script.requests)) == ("TASK_STATE_COMPLETED", say.text, 1)
