//! §11 and §12: reading and sending messages.

use futures_util::future::join_all;

use super::*;

/// The contents on a page of messages, its `total` and its `hasMore`.
async fn page(thread: &ApiThread, query: &str) -> Value {
    let page = thread.get(&format!("/messages?{query}")).await.ok();
    json!([each(page["messages"].as_array().unwrap(), "/content"), page["total"], page["hasMore"]])
}

fn system(text: &str) -> Value {
    json!({ "role": "system", "content": text })
}

#[tokio::test]
async fn s11_1_2_a_read_gives_decoded_records() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    let script = app.script([raw_calls([("c1", "work", r#"{"label":"a"}"#), ("c2", "nope", "{}")]), say("Done")]);
    thread.turn(&script).await;
    let messages = thread.messages("").await;
    let plain = json!({
        "role": "user", "content": *script, "name": null, "tool_calls": null, "tool_call_id": null, "tool_status": null,
        "status": "completed", "attachments": null, "reasoning_content": null, "reasoning_details": null,
        "parent_id": null, "depth": 0, "silent": false, "metadata": {}, "subagent_id": null,
    });
    assert_has(&messages[0], plain);

    let asked: Value = serde_json::from_str(messages[1]["tool_calls"].as_str().unwrap()).unwrap();
    let function = json!({ "name": "work", "arguments": r#"{"label":"a"}"# });
    assert_eq!(asked[0], json!({ "id": "c1", "type": "function", "function": function }));
    assert_has(&messages[1], json!({ "role": "assistant", "content": null }));
    let result = |id: &str| messages.iter().find(|message| message["tool_call_id"] == id).unwrap();
    assert_has(result("c1"), json!({ "role": "tool", "name": "work", "tool_status": "success", "content": "did a" }));
    assert_has(result("c2"), json!({ "role": "tool", "name": "nope", "tool_status": "error" }));
}

#[tokio::test]
async fn s11_3_6_7_8_pages_are_taken_from_either_end_and_always_ascend() {
    let (_app, thread) = started(app()).await;
    for text in ["a", "b", "c", "d", "e"] {
        thread.send(system(text)).await.ok();
    }
    for (query, contents, more) in [
        ("", json!(["a", "b", "c", "d", "e"]), false),
        ("limit=2", json!(["d", "e"]), true),
        ("limit=2&offset=1&order=desc", json!(["c", "d"]), true),
        ("limit=2&offset=3", json!(["a", "b"]), false),
        ("limit=2&offset=1&order=asc", json!(["b", "c"]), true),
        ("limit=2&offset=4&order=asc", json!(["e"]), false),
        ("offset=5", json!([]), false),
    ] {
        assert_eq!(page(&thread, query).await, json!([contents, 5, more]), "{query}");
    }
}

#[tokio::test]
async fn s11_9_messages_sent_at_once_keep_one_order_and_a_page_holds_100() {
    let (mut app, thread) = started(app()).await;
    join_all((0..101).map(async |n| thread.send(system(&n.to_string())).await.ok())).await;
    let all = thread.messages("limit=999999").await;
    assert!(all.len() == 101 && all.is_sorted_by(|a, b| a["created_at"].as_u64() < b["created_at"].as_u64()));
    app.crash().await;
    assert_eq!(app.user("alice").thread(&thread.id).messages("").await, all[1..]);
}

#[tokio::test]
async fn s11_5_7_a_subagent_s_messages_are_read_only_at_their_depth() {
    let (app, thread) = started(app().agent("chat/subagents/helper", "description: Helps.")).await;
    let child = app.script([say("Found")]);
    thread.turn(&app.script([call("task", json!({ "subagent": "helper", "input": *child })), say("Done")])).await;
    assert_eq!(page(&thread, "limit=1").await, json!([["Done"], 4, true]));
    assert_eq!(page(&thread, "limit=1&depth=1").await, json!([["Done"], 6, true]));
    let deep = thread.messages("depth=9").await;
    assert_eq!(each(&deep, "/depth"), json!([0, 0, 1, 1, 0, 0]));
    assert_has(&deep[3], json!({ "content": "Found", "parent_id": deep[1]["id"] }));
}

#[tokio::test]
async fn s12_1_2_a_message_needs_a_role_and_something_to_say() {
    let (_app, thread) = started(app()).await;
    for body in [
        json!({ "content": "hi" }),
        json!({ "role": "tool", "content": "hi" }),
        json!({ "role": "User", "content": "hi" }),
        json!({ "role": "user" }),
        json!({ "role": "user", "content": "" }),
        json!({ "role": "user", "content": " \r\n\t\u{a0}", "attachments": [] }),
        json!({ "role": "user", "content": [{ "type": "text", "text": "hi" }] }),
    ] {
        assert_eq!(thread.send(body.clone()).await.refusal(), 400, "{body}");
    }
    assert!(thread.messages("").await.is_empty() && thread.status().await["since"] == 0);
}

#[tokio::test]
async fn s12_5_8_9_a_message_is_accepted_without_waiting_for_its_answer() {
    let (app, thread) = started(app()).await;
    let (script, mut socket) = (app.script([say("|never")]), thread.watch("").await);
    let text = format!(" {}\0 '\"<é>\n", &*script);
    let sent = thread.send(json!({ "role": "user", "content": text, "unheard_of": true })).await;
    let id = &sent.json["messageId"];
    assert_eq!((sent.status, &sent.json), (202, &json!({ "status": "queued", "messageId": id })));
    script.until_paused(1).await;
    assert_has(&thread.messages("").await[0], json!({ "id": id, "content": text }));
    assert_eq!(socket.until("message_data").await["message_id"], *id);
}

#[tokio::test]
async fn a_system_or_assistant_message_joins_the_history_and_wakes_nobody() {
    let app = app().with_users().start().await;
    let (thread, script) = (app.user("root").create("chat").await, app.script([]));
    thread.turn("hi").await;
    let before = thread.status().await;
    thread.send(system("Be kind.")).await.ok();
    thread.send(json!({ "role": "assistant", "content": "Anything else?" })).await.ok();
    assert_eq!(thread.status().await, before);
    let added = ["system: Be kind.", "assistant: Anything else?"];
    assert_eq!(thread.transcript().await[2..], added);
    thread.turn(&script).await;
    assert_eq!(script.history()[3..5], added);
}

#[tokio::test]
async fn a_repeated_idempotency_key_returns_the_first_answer_even_after_a_crash() {
    let (mut app, thread) = started(app()).await;
    let keyed = |app: &TestApp, key: &str, id: &str| app.user("alice").with_header("idempotency-key", key).thread(id);
    let retrying = keyed(&app, "k", &thread.id);
    let replies = join_all((0..4).map(|_| retrying.try_say("once"))).await;
    assert!(replies.iter().all(|reply| reply.status == 202 && reply.json == replies[0].json));
    thread.settled().await;
    app.crash().await;

    let (retrying, first) = (keyed(&app, "k", &thread.id), &replies[0].json["messageId"]);
    assert_eq!(retrying.say("once").await, *first);
    assert_eq!(retrying.transcript().await, ["user: once", "assistant: ok"]);
    assert_ne!(keyed(&app, "other", &thread.id).say("once").await, *first);
    assert_ne!(keyed(&app, "k", &app.user("alice").create("chat").await.id).say("once").await, *first);
}

#[tokio::test]
async fn a_message_closes_the_prompts_as_denied_and_goes_on() {
    let (app, thread) = started(app().agent("chat", "tools: [runBash]")).await;
    let interrupts = thread.park(&app.script([call("runBash", json!({ "command": "echo a" }))])).await;
    let next = app.script([say("Moving on")]);
    assert_eq!(thread.turn(&next).await, "idle stop_on_response");
    assert!(next.results()[0].contains("denied") && thread.interrupts().await.is_empty());
    let decision = thread.messages("").await[2]["decisions"][0].take();
    assert_has(&decision, json!({ "decision": "deny", "by": null, "reason": "superseded" }));
    assert_eq!(thread.resume([answer(&interrupts[0], "once")]).await.refusal(), 409);
}

#[tokio::test]
async fn a_message_has_a_size_limit_of_its_own() {
    let (_app, thread) = started(app().config("[limits]\nbody = '1KiB'\nmessage_body = '8KiB'")).await;
    let refused = thread.try_say(&"a".repeat(9_000)).await;
    assert!(refused.refusal() == 413 && refused.message().contains("message_body"), "{}", refused.json);
    assert_eq!(thread.patch(json!({ "tags": ["a".repeat(2_000)] })).await.refusal(), 413);
    assert_eq!(thread.turn(&"a".repeat(7_000)).await, "idle stop_on_response");
    assert_eq!(thread.messages("").await.len(), 2);
}
