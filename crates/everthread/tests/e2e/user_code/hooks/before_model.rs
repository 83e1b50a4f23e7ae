//! `before_model`.

use super::*;

scenarios![
    with sync_python:
    the_apps_hook_runs_first_and_changes_last_for_one_call,
];
scenarios![
    a_reply_reaches_every_protocol_without_the_model,
    a_throw_or_a_wrong_shape_fails_the_run_and_a_retry_asks_again,
    a_subagent_has_the_hooks_above_it_and_their_throw_fails_the_run,
    a_summary_passes_the_hook_and_fails_with_it,
];

const REDACT: [&str; 2] = [
    "return {'messages': [{**m, 'content': m['content'].replace('4111', '****')} for m in request['messages']]}",
    "return { messages: request.messages.map((m) => ({ ...m, content: m.content.replaceAll('4111', '****') })) };",
];

async fn the_apps_hook_runs_first_and_changes_last_for_one_call(language: Language) {
    let app = with_hook(
        with_hook(chat_in(language), "", "before_model", REDACT[0], REDACT[1]),
        "agents/chat/",
        "before_model",
        "return {'system': f\"{request['system']} {ctx.user.id} {request['messages'][-1]['content']}\"}",
        "return { system: `${request.system} ${ctx.user.id} ${request.messages.at(-1).content}` };",
    );
    let (app, thread) = started(app, "chat").await;
    let script = app.script([calls([labelled("work", "4111")])]);
    let said = format!("{} 4111", &*script);
    thread.turn(&said).await;
    let user = format!("user: {} ****", &*script);
    assert_eq!(script.history(), ["system: Be brief. alice did ****", &user, "assistant: ", "tool: did ****"]);
    let stored = thread.transcript().await;
    assert_eq!([&stored[0], &stored[2]], [&format!("user: {said}"), "tool: did 4111"]);
}

async fn a_reply_reaches_every_protocol_without_the_model(language: Language) {
    let app = with_hook(chat_in(language), "", "before_model", "return {'reply': 'No.'}", "return { reply: 'No.' };");
    let (app, thread) = started(app, "chat").await;
    let (script, alice, mut socket) = (app.script([]), &thread.client, thread.watch("").await);
    thread.say(&script).await;
    assert_eq!(socket.settled().await, "idle stop_on_response");
    assert!(socket.frames.iter().any(|frame| frame["data"]["content"] == "No."), "{:?}", socket.frames);

    assert_eq!(alice.stream("protocol", &script).await.finish().await.text(), "No.");
    let messages = json!([{ "id": "u", "role": "user", "content": &*script }]);
    let input = json!({ "threadId": "ui", "runId": "r", "messages": messages, "tools": [], "context": [] });
    let stream = Sse::open(alice.request(Method::POST, "/agui/%2Fchat%23agent").json(&input)).await.finish().await;
    assert_eq!(each(&stream.all("TEXT_MESSAGE_CONTENT"), "/delta"), json!(["No."]));
    assert_eq!((thread.transcript().await[1].as_str(), script.requests().len()), ("assistant: No.", 0));
}

async fn a_throw_or_a_wrong_shape_fails_the_run_and_a_retry_asks_again(language: Language) {
    let app = with_hook(
        chat_in(language),
        "",
        "before_model",
        "return json.load(open('verdict.json'))",
        "return JSON.parse(fs.readFileSync('verdict.json', 'utf8'));",
    );
    let app = app.with_users().start().await;
    let script = app.script([say("Hello.")]);
    let run = app.user("alice").start_run(&script, json!({})).await;
    assert_says(&run.rested().await["error"]["message"], "The before_model hook failed: ");
    for (verdict, expected) in [
        (json!("No."), "it must return nothing, {system: text}, {messages: [{role, content: text}]} or {reply: text}"),
        (json!({ "messages": [] }), "it must return as many messages as it was given, with the same roles"),
    ] {
        app.folder.write("verdict.json", verdict.to_string());
        run.retry().await;
        assert_says(&run.rested().await["error"]["message"], expected);
    }
    assert!(script.requests().is_empty());
    app.folder.write("verdict.json", "null");
    run.retry().await;
    assert_eq!((&run.rested().await["status"], script.requests().len()), (&json!("completed"), 1));
}

async fn a_subagent_has_the_hooks_above_it_and_their_throw_fails_the_run(language: Language) {
    let app = with_hook(
        chat_in(language).agent("chat/subagents/clerk", "").agent("other", ""),
        "agents/chat/",
        "before_model",
        "if request['messages'][-1]['content'] == 'throw': raise ValueError('no')\nreturn {'system': ctx.agent_id}",
        "if (request.messages.at(-1).content === 'throw') throw new Error('no');\nreturn { system: ctx.agentId };",
    );
    let (app, thread) = started(app, "chat").await;
    let (inner, apart) = (app.script([]), app.script([]));
    results_of(&app, &thread, [("task", json!({ "subagent": "clerk", "input": &*inner }))]).await;
    thread.client.create("other").await.turn(&apart).await;
    assert_eq!([&inner.history()[0], &apart.history()[0]], ["system: chat/subagents/clerk", "system: Be brief."]);

    let script = app.script([call("task", json!({ "subagent": "clerk", "input": "throw" }))]);
    let run = thread.client.start_run(&script, json!({})).await;
    assert_says(&run.rested().await["error"]["message"], "The before_model hook failed: ");
    assert_eq!(script.requests().len(), 1);
}

async fn a_summary_passes_the_hook_and_fails_with_it(language: Language) {
    let app = with_hook(
        app_in(language).agent("chat", "context_window: 2000"),
        "",
        "before_model",
        &format!("if request['purpose'] == 'summary': open('summaries.go').close()\n{}", REDACT[0]),
        &format!("if (request.purpose === 'summary') fs.readFileSync('summaries.go');\n{}", REDACT[1]),
    );
    let (app, thread) = started(app, "chat").await;
    let (text, mut turns) = (format!("Card 4111. {}", "word ".repeat(100)), 0);
    while thread.turn(&text).await == "idle stop_on_response" {
        turns += 1;
        assert!(turns < 100, "no run failed with its summary");
    }
    assert!(turns > 0 && app.model.window().records.is_empty());
    app.let_go("summaries");
    assert_eq!(thread.turn(&text).await, "idle stop_on_response");
    let record = app.model.window().records[0].clone();
    assert!(record.contains("Card ****.") && !record.contains("4111"), "{record}");
}
