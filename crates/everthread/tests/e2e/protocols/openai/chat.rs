//! Chat completions.

use everthread_testkit::*;

use super::*;

fn chatting(text: &str, more: Value) -> Value {
    with(json!({ "model": "chat", "messages": [{ "role": "user", "content": text }] }), more)
}

fn weather() -> Value {
    json!([{ "type": "function", "function": { "name": "weather" } }])
}

fn joined(stream: &Sse, field: &str) -> String {
    stream.all("data").iter().filter_map(|chunk| chunk["choices"][0]["delta"][field].as_str()).collect()
}

#[tokio::test]
async fn a_chat_hides_the_agents_tools_and_shows_the_clients() {
    needs!("python3");
    let echo = "await ctx.inject_message(role='assistant', content='Got ' + text)";
    let app = with_tools(app()).agent("plain", "").handler("echo", "", echo, "").start().await;
    a_handler_is_not_given_the_history_again(&app).await;
    a_clients_result_continues_the_run_that_asked(&app).await;
    a_front_ends_extras_are_ignored_by_name(&app).await;
    a_parked_run_is_answered_elsewhere(&app).await;
    only_a_checked_value_is_streamed(&app).await;
    a_cut_a_failure_and_a_disconnect_show(&app).await;
}

async fn a_handler_is_not_given_the_history_again(app: &TestApp) {
    let said = [("user", "a"), ("assistant", "Got a"), ("user", "b")];
    let messages = said.map(|(role, content)| json!({ "role": role, "content": content }));
    let reply = app.post(CHAT, json!({ "model": "echo", "messages": messages })).await;
    assert_eq!(reply.header("x-everthread-ignored"), "history");
    assert_eq!(reply.ok()["choices"][0]["message"]["content"], "Got b");
}

async fn a_clients_result_continues_the_run_that_asked(app: &TestApp) {
    let own = call("work", json!({ "label": "once" })).after_delta(json!({ "content": "Looking." }));
    let script = app.script([own, call("client_weather", json!({ "city": "Oslo" })), say("Wet.")]);
    let mut body = chatting(&script, json!({ "tools": weather() }));
    let choice = app.post(CHAT, body.clone()).await.ok()["choices"][0].take();
    let asked = &choice["message"];
    assert_eq!((&choice["finish_reason"], &asked["content"]), (&json!("tool_calls"), &json!("Looking.")));
    let function = json!({ "name": "weather", "arguments": r#"{"city":"Oslo"}"# });
    assert_eq!(each(asked["tool_calls"].as_array().unwrap(), "/function"), json!([function]));

    let result = json!({ "role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": "rain" });
    body["messages"].as_array_mut().unwrap().extend([asked.clone(), result]);
    let answer = app.post(CHAT, body.clone()).await.ok()["choices"][0]["message"].take();
    assert_eq!((&answer["content"], app.starts("once")), (&json!("Wet."), 1));
    assert_eq!(script.results(), ["did once", "rain"]);

    let next = app.script([say("Next.")]);
    body["messages"].as_array_mut().unwrap().extend([answer, json!({ "role": "user", "content": &*next })]);
    assert_eq!(joined(&stream(app, CHAT, body).await.finish().await, "content"), "Next.");
    assert_eq!(next.history()[2..5], ["assistant: Looking.", "tool: rain", "assistant: Wet."]);
    assert_eq!(next.requests()[0]["messages"][2]["tool_calls"][0]["function"]["name"], "client_weather");
}

async fn a_front_ends_extras_are_ignored_by_name(app: &TestApp) {
    let script = app.script([say("A dot.").thinking("Hm.")]);
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } });
    let messages = json!([
        { "role": "system", "content": "Speak French." },
        { "role": "user", "content": [{ "type": "text", "text": &*script }, image] },
    ]);
    let extras = json!({ "tools": weather(), "temperature": 1, "n": 1, "stop": [], "user": "u", "new_field": 1 });
    let reply = app.post(CHAT, with(json!({ "model": "plain", "messages": messages }), extras)).await;
    assert_eq!(reply.header("x-everthread-ignored"), "temperature, tools");
    let completion = reply.ok();
    let message = json!({ "role": "assistant", "content": "A dot.", "reasoning_content": "Hm." });
    assert_eq!((&completion["choices"][0]["message"], &completion["usage"]["total_tokens"]), (&message, &json!(15)));
    assert!(script.history()[0].contains("Speak French."));
    assert_eq!(script.requests()[0]["messages"][1]["content"][1]["image_url"]["url"], image["image_url"]["url"]);
}

async fn a_parked_run_is_answered_elsewhere(app: &TestApp) {
    let script = app.script([call("gated", json!({ "label": "later" })), say("Done.")]);
    let reply = app.post(CHAT, chatting(&script, json!({}))).await;
    let thread = reply.header("x-everthread-thread").to_owned();
    let words = reply.ok()["choices"][0]["message"]["content"].take().to_string();
    assert!(words.contains("Allow the tool gated") && words.contains(&thread), "{words}");
    assert_eq!(app.starts("later"), 0);
    app.resume(&thread, &app.pending(&thread).await, "once").await.finish().await;
    assert_eq!(app.starts("later"), 1);

    let script = app.script([call("askUser", json!({ "question": "Size?", "options": ["S", "L"] }))]);
    let asked = app.post(CHAT, chatting(&script, json!({}))).await.ok();
    assert_eq!(asked["choices"][0]["message"]["content"], "Size?\n- S\n- L");
}

async fn only_a_checked_value_is_streamed(app: &TestApp) {
    let format = json!({ "response_format": { "type": "json_schema", "json_schema": { "schema": total_schema() } } });
    let script = app.script([say("It is five."), say("```json\n{\"total\": 5}\n```")]);
    let sent = stream(app, CHAT, chatting(&script, format.clone())).await.finish().await;
    assert_eq!(joined(&sent, "content"), r#"{"total":5}"#);

    let script = app.script([call("gated", json!({ "label": "never" }))]);
    let sent = stream(app, CHAT, chatting(&script, format)).await.finish().await;
    assert_eq!(joined(&sent, "content"), "");
    assert!(joined(&sent, "refusal").starts_with("Allow the tool gated"));
}

async fn a_cut_a_failure_and_a_disconnect_show(app: &TestApp) {
    let cut = app.post(CHAT, chatting(&app.script([say("So").ending("length")]), json!({}))).await.ok();
    assert_eq!(cut["choices"][0]["finish_reason"], "length");

    let failed = app.post(CHAT, chatting(&app.script([fail(400, "no such model")]), json!({}))).await;
    assert_eq!((failed.code(), failed.header("x-should-retry")), ((500, "model_error"), "false"));

    let script = app.script([say("One |two")]);
    let sent = stream(app, CHAT, chatting(&script, json!({}))).await;
    script.until_paused(1).await;
    drop(sent);
    script.until_paused(0).await;
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_by_name() {
    let app = app().start().await;
    let stray = json!({ "role": "tool", "tool_call_id": "c", "content": "x" });
    let open =
        json!({ "role": "assistant", "tool_calls": [{ "id": "c", "function": { "name": "f", "arguments": "" } }] });
    let chats = [
        (json!({ "n": 2 }), "`n`"),
        (json!({ "logprobs": true }), "`logprobs`"),
        (json!({ "stop": ["x"] }), "`stop`"),
        (json!({ "modalities": ["text", "audio"] }), "`modalities`"),
        (json!({ "tool_choice": "required" }), "`tool_choice`"),
        (json!({ "response_format": { "type": "json_schema" } }), "`response_format`"),
        (json!({ "stream": "yes" }), "`stream`"),
        (json!({ "messages": [] }), "no user's message"),
        (json!({ "messages": [7] }), "`messages[0].role`"),
        (json!({ "messages": [{ "role": "user", "content": [{ "type": "input_audio" }] }] }), "`messages[0].content`"),
        (json!({ "messages": [stray] }), "No tool call c"),
        (json!({ "messages": [open] }), "c has no result"),
    ];
    let responses = [
        (json!({ "tools": [{ "type": "web_search" }] }), "`tools`"),
        (json!({ "prompt": { "id": "p" } }), "`prompt`"),
        (json!({ "background": true, "store": false }), "`store`"),
        (json!({ "conversation": "c", "previous_response_id": "resp_1" }), "`conversation`"),
        (json!({ "input": [{ "type": "item_reference", "id": "msg_1" }] }), "`input[0].type`"),
        (json!({ "input": [{ "type": "mcp_approval_response", "approval_request_id": "a" }] }), "`input[0].approve`"),
    ];
    let chats = chats.map(|(more, named)| (CHAT, chatting("hi", more), named));
    let responses = responses.map(|(more, named)| (RESPONSES, asking("hi", more), named));
    let others = [("/v1/conversations", json!({ "items": [{}] }), "`items`"), (CHAT, json!([]), "JSON object")];
    for (path, body, named) in chats.into_iter().chain(responses).chain(others) {
        let reply = app.post(path, body).await;
        assert!(reply.status == 400 && reply.message().contains(named), "{named}: {}", reply.json);
    }
    let misspelt = app.post(CHAT, chatting("hi", json!({ "model": "chatt" }))).await;
    assert_eq!(misspelt.code(), (404, "model_not_found"));
    assert_has(&misspelt.json["error"], json!({ "type": "invalid_request_error", "param": "model" }));
    assert_eq!(app.get("/v1/responses/resp_%00").await.code(), (404, "response_not_found"));
}
