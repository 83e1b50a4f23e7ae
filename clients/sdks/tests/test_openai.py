"""OpenAI's Python and JavaScript SDKs."""

import json

import openai
import pydantic
import pytest

from harness import ADD, ANSWER, CITY, Call, Fail, Say, Slow, borrowing, guarded, token, unique

WEATHER = {"name": "weather", "description": "Look outside.", "parameters": CITY}
DELTA = "response.output_text.delta"


class Sum(pydantic.BaseModel):
    total: int


@pytest.fixture(scope="module")
def client(server):
    with openai.OpenAI(base_url=server.url("/v1"), api_key=token("alice"), timeout=40) as client:
        yield client


@pytest.fixture
def js(server, page):
    """A page on which `it.client` is the JavaScript SDK's."""
    opened = page()
    connect = "it.client = new (await load('openai')).OpenAI({ baseURL, apiKey })"
    opened(connect, baseURL=server.url("/v1"), apiKey=token("alice"))
    return opened


def user(text):
    return {"role": "user", "content": text}


def test_a_chat_streams_a_tool_turn(client, model):
    assert "chat" in [listed.id for listed in client.models.list()]
    script = model.script(Call(ADD), say := Slow())
    with client.chat.completions.stream(model="chat", messages=[user(script)]) as stream:
        for event in stream:
            if event.type == "content.delta" and "w2" in event.delta:
                say.release()
        [choice] = stream.get_final_completion().choices
    assert (choice.message.content, choice.message.tool_calls, choice.finish_reason) == (say.text, None, "stop")
    assert script.results() == ["42"]


def test_a_chat_calls_the_clients_tool(client, model):
    script = borrowing(model)
    request = {"model": "lend", "messages": [user(script)], "tools": [{"type": "function", "function": WEATHER}]}
    asked = client.chat.completions.create(**request).choices[0].message
    [call] = asked.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("weather", {"city": "Oslo"})
    request["messages"] += [asked, {"role": "tool", "tool_call_id": call.id, "content": "drizzle"}]
    assert client.chat.completions.create(**request).choices[0].message.content == ANSWER
    assert script.results() == ["drizzle"]


def test_a_failed_turn_is_raised_and_not_repeated(client, model, server):
    script = model.script(Call(("work", {"label": (label := unique())})), Fail(400))
    with pytest.raises(openai.InternalServerError) as raised:
        client.responses.create(model="chat", input=script)
    assert (raised.value.code, server.effects(label)) == ("model_error", 1)
    with pytest.raises(openai.APIError) as raised:
        list(client.chat.completions.create(model="chat", messages=[user(model.script(Fail(400)))], stream=True))
    assert raised.value.code == "model_error"


def test_answers_are_parsed_after_their_repair(client, model):
    def repaired():
        return model.script(Say(["Five."]), Say(['{"total": ', "5}"]))

    completion = client.chat.completions.parse(model="chat", messages=[user(repaired())], response_format=Sum)
    with client.responses.stream(model="chat", input=repaired(), text_format=Sum) as stream:
        assert stream.get_final_response().output_parsed == completion.choices[0].message.parsed == Sum(total=5)


def test_a_conversation_has_a_tool_turn_and_an_approval(client, model, server):
    conversation, (script, label) = client.conversations.create().id, guarded(model)

    def respond(said):
        with client.responses.stream(model="chat", conversation=conversation, input=said) as stream:
            return stream.get_final_response()

    call, answer = respond(model.script(Call(ADD), Say())).output
    assert (call.type, call.name, call.output, answer.content[0].text) == ("mcp_call", "add", "42", ANSWER)
    [request] = respond(script).output
    assert (json.loads(request.arguments), server.effects(label)) == ({"label": label}, 0)
    done = respond([{"type": "mcp_approval_response", "approval_request_id": request.id, "approve": True}])
    assert (done.output_text, server.effects(label)) == (ANSWER, 1)
    listed = [item.id for item in client.conversations.items.list(conversation, order="asc", limit=3)]
    assert (len(listed), listed[1:3], listed[4]) == (8, [call.id, answer.id], request.id)


def test_the_stream_helper_resumes_in_mid_reply(client, model):
    script, text = model.script(Call(ADD), say := Slow()), ""
    with client.responses.create(model="chat", input=script, background=True, stream=True) as stream:
        response = next(stream).response
        while not text.endswith("w1 "):
            seen = next(stream)
            text += seen.delta if seen.type == DELTA else ""
    with client.responses.stream(response_id=response.id, starting_after=seen.sequence_number) as stream:
        say.release()
        text += "".join(event.delta for event in stream if event.type == DELTA)
        assert text == stream.get_final_response().output_text == say.text


def test_javascript_has_a_tool_turn_and_an_approval(js, model, server):
    script, label = guarded(model)
    added, parked, done = js(
        """
        const respond = (more) => it.client.responses.stream({ model: "chat", ...more }).finalResponse();
        const added = await respond({ input: adding });
        const parked = await respond({ input: script, previous_response_id: added.id });
        const answer = { type: "mcp_approval_response", approval_request_id: parked.output[0].id, approve: true };
        return [added, parked, await respond({ input: [answer], previous_response_id: parked.id })];
        """,
        adding=model.script(Call(ADD), Say()),
        script=script,
    )
    assert (added["output"][0]["output"], parked["output"][0]["name"]) == ("42", "gated")
    assert (done["output_text"], server.effects(label)) == (ANSWER, 1)


def test_javascript_runs_its_own_tools(js, model):
    script = borrowing(model)
    answer = js(
        """
        const tools = [{ type: "function", function: { ...weather, function: (args) => `drizzle for ${args}` } }];
        return it.client.chat.completions.runTools({ model: "lend", messages, tools, stream: true }).finalContent();
        """,
        weather=WEATHER,
        messages=[user(script)],
    )
    assert (answer, script.results()) == (ANSWER, ['drizzle for {"city":"Oslo"}'])


def test_javascript_resumes_in_mid_reply(js, model):
    script = model.script(Call(ADD), say := Slow())
    js(
        """
        it.text = "";
        for await (const event of it.client.responses.stream({ model: "chat", input, background: true })) {
          it.id ??= event.response.id;
          it.seen = event.sequence_number;
          if (event.type === delta && (it.text += event.delta).endsWith("w1 ")) break;
        }
        it.rest = it.client.responses.stream({ response_id: it.id, starting_after: it.seen });
        it.rest.on(delta, (event) => (it.text += event.delta));
        await until(() => it.text.endsWith("w2 "));
        """,
        input=script,
        delta=DELTA,
    )
    say.release()
    assert js("return [(await it.rest.finalResponse()).output_text, it.text]") == [say.text, say.text]
