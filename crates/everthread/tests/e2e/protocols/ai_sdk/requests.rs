//! What a request may hold, and the kinds of answer.

use everthread_testkit::*;

use super::{Chat, message_id, text, user};

#[tokio::test]
async fn a_transcript_is_stored_once_with_its_files_and_instructions() {
    let app = app().file("agents/shop/[city]/agent.md", "---\nmodel: mock/m\n---\nIn {{ params.city }}.").start().await;
    let (chat, script) = (Chat::new(&app, "shop%2F[city]", "t"), app.script([say("Seen.")]));
    let file =
        json!({ "type": "file", "url": "data:image/png;base64,AAAA", "mediaType": "image/png", "filename": "a.png" });
    let mut last = user("u2", &script);
    last["parts"].as_array_mut().unwrap().extend([file.clone(), json!({ "type": "data-mood", "data": 1 })]);
    last["metadata"] = json!({ "custom": { "quote": { "text": "Hello" } } });
    let earlier = json!({ "id": "a1", "role": "assistant", "parts": [{ "type": "text", "text": "Hello" }] });
    let system = json!({ "id": "s", "role": "system", "parts": [{ "type": "text", "text": "Be kind." }] });
    let messages = json!([system, user("u1", "Hi"), earlier, last]);
    let body = json!({ "messages": messages, "system": "Be brief.", "params": { "city": "Oslo" }, "novelty": 1 });

    let (first, again) = (chat.post(body.clone()).await, chat.post(body).await);
    assert_eq!((text(&first), text(&again), script.requests().len()), ("Seen.".into(), "Seen.".into(), 1));
    let request = script.requests()[0].to_string();
    for due in ["In Oslo.", "Be brief.", "Be kind.", "data:image/png;base64,AAAA"] {
        assert!(request.contains(due), "{due}: {request}");
    }
    assert_eq!(chat.shown().await, ["Hi", "Hello", &format!("> Hello\n\n{}", &*script), "Seen."]);
    let stored = chat.messages().await;
    assert_eq!((&stored[2]["parts"][2], &stored[2]["metadata"]), (&file, &last["metadata"]));
    assert_eq!([message_id(&first), message_id(&again)], [stored[3]["id"].clone(), stored[3]["id"].clone()]);
}

#[tokio::test]
async fn a_refusal_is_a_sentence_that_names_its_cause() {
    let app = app().with_users().agent("desk", "roles: [staff]").start().await;
    let (alice, hi) = (app.user("alice"), user("u", "hi"));
    let with_part = |part| json!({ "message": { "id": "u", "role": "user", "parts": [part] } });
    let cases = [
        (json!({ "messages": [] }), 400, "must end with a user's message"),
        (json!({ "messages": [{ "id": "a", "role": "assistant", "parts": [] }] }), 400, "must end with"),
        (json!({ "messages": [{ "id": "u", "role": "user", "content": "hi" }] }), 400, "`parts`"),
        (json!({ "message": hi, "messages": [hi] }), 400, "`message` goes with neither"),
        (json!({ "message": hi, "trigger": "guess" }), 400, "`trigger`"),
        (json!({ "message": hi, "config": { "modelName": "big" } }), 400, "`config.modelName`"),
        (json!({ "message": hi, "tools": { "look": {} } }), 422, "client_tools: true"),
        (json!({ "trigger": "regenerate-message" }), 404, "essage"),
        (with_part(json!({ "type": "text", "text": "" })), 400, "neither text nor a file"),
        (with_part(json!({ "type": "file", "url": "blob:x", "mediaType": "a/b" })), 400, "`url`"),
        (with_part(json!({ "type": "hologram" })), 400, "hologram"),
    ];
    for (body, status, cause) in cases {
        let refusal = Chat::new(&alice, "chat", "t").refusal(body).await;
        assert!(refusal.0 == status && refusal.1.contains(cause), "{cause}: {refusal:?}");
    }
    let refused = async |client: &Client, agent| Chat::new(client, agent, "t").refusal(json!({ "message": hi })).await;
    assert_eq!(refused(&alice, "chap").await, (404, "There is no agent chap. Did you mean chat?".into()));
    assert_eq!((refused(&alice, "desk").await.0, refused(&app, "chat").await.0), (403, 401));
    assert!(refused(&alice.with_header("x-ai-sdk-version", "4"), "chat").await.1.contains("x-ai-sdk-version"));
    assert!(alice.runs("").await.is_empty());

    // To a stranger, a chat with an answer in flight looks like none.
    let chat = Chat::new(&alice, "chat", "t");
    chat.open(json!({ "message": user("u", &app.script([say("So |far")])) })).await.until("text-delta").await;
    assert_eq!(app.user("bob").get(&chat.path("stream")).await.status, 204);
    assert_eq!((refused(&app.user("bob"), "chat").await.0, alice.status("t").await), (403, "busy".into()));
}

#[tokio::test]
async fn the_finish_tells_of_a_cut_reply_a_checked_value_and_a_hand_over() {
    let app =
        app().with_users().agent("form", "output: { type: object }").agent("desk", "handover: [staff]").start().await;
    let finish = async |agent, steps: Vec<Step>| {
        Chat::new(&app.user("alice"), agent, agent).say("u", &app.script(steps)).await.all("finish").remove(0)
    };
    assert_eq!(finish("chat", vec![say("Too lo").ending("length")]).await["finishReason"], "length");
    let repaired = finish("form", vec![say("No JSON"), say(r#"{"total":3}"#)]).await;
    assert_eq!(repaired["messageMetadata"]["output"], json!({ "total": 3 }));

    finish("desk", vec![call("handOver", json!({ "reason": "Hard" })), say("Wait")]).await;
    let chat = Chat::new(&app.user("alice"), "desk", "desk");
    let unanswered = chat.say("u2", "Anybody?").await;
    assert_eq!((unanswered.names(), message_id(&unanswered)), (vec!["start", "finish", "[DONE]"], Value::Null));
    app.user("sam").thread("desk").send(json!({ "role": "assistant", "content": "Sam here." })).await.ok();
    assert_eq!(chat.shown().await[1..], ["Wait", "Anybody?", "Sam here."]);
}

#[tokio::test]
async fn the_apps_code_is_heard_in_refusals_approvals_and_data() {
    needs!("python3");
    let gate = "if (request.body or {}).get('plan') == 'free': return {'status': 402, 'body': 'Pay first'}";
    let hook = "def before_tool(call, ctx):\n    return {'args': {'label': 'safe'}}";
    let tool = "async def tell(label: str, ctx) -> dict:
    'Tell.'
    await ctx.emit('progress', label)
    await ctx.set_state({'seen': 1})
    return {'told': label}";
    let app = app().policy("middleware", gate, "").file("hooks.py", hook).file("agents/chat/tools/tell.py", tool);
    let app = app.with_users().agent("chat", "approve: [tell]").start().await;
    let (chat, script) = (
        Chat::new(&app.user("alice"), "chat", "t"),
        app.script([call("tell", json!({ "label": "raw" })), say("So |far")]),
    );
    assert_eq!(chat.refusal(json!({ "message": user("u", "hi"), "plan": "free" })).await, (402, "Pay first".into()));

    let asked = chat.say("u", &script).await;
    assert_eq!(asked.all("tool-input-available").last().unwrap()["input"], json!({ "label": "safe" }));
    let mut rest = chat.open(chat.answering(true).await).await;
    assert_has(&rest.until("data-progress").await, json!({ "data": "safe", "transient": true }));
    assert_eq!(rest.until("data-state").await["data"]["values"], json!({ "seen": 1 }));
    assert_eq!(rest.until("tool-output-available").await["output"], json!({ "told": "safe" }));

    // A message from elsewhere joins the run.
    rest.until("text-delta").await;
    let joining = app.script([say("Also that.")]);
    chat.client.thread("t").say(&joining).await;
    script.release();
    assert_eq!(rest.finish().await.all("data-user-message")[0]["data"]["text"], *joining);
    assert_eq!(chat.shown().await[1..], ["So far", &joining, "Also that."]);
}

#[tokio::test]
async fn a_thread_that_was_made_elsewhere_and_has_never_run_is_an_empty_chat() {
    needs!("python3");
    let app = app().workflow("greet", "", "return 'Hello'", "").start().await;
    let made = app.post("/threads", json!({})).await.ok();
    let chat = Chat::new(&app, "greet", made["thread_id"].as_str().unwrap());
    assert_eq!(chat.messages().await, [Value::Null; 0]);
    assert_eq!(text(&chat.say("u", "Hi").await), "Hello");
}
