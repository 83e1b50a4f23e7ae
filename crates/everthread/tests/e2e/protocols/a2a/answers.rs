//! Tasks that need input.

use super::*;

fn asked(task: &Value) -> &[Value] {
    task["status"]["message"]["parts"][1]["data"]["interrupts"].as_array().unwrap()
}

fn with_data(task: &Value, data: Value) -> Value {
    saying("", json!({ "taskId": task["id"], "parts": [{ "data": data }] }))
}

#[tokio::test]
async fn only_a_clear_answer_gives_consent() {
    let clerk = format!("description: Files things.\n{TOOLS}");
    let app = app().agent("chat", TOOLS).agent("chat/subagents/clerk", &clerk).start().await;
    let chat = peer(&app, "chat");
    let is_denied = |result: &String| result.contains("denied");

    let script = app.script([calls([write("a"), write("b")]), say("Both.")]);
    let task = chat.say(&script).await;
    assert_eq!(each(asked(&task), "/args/path"), json!(["a", "b"]));
    assert_eq!(refusal(&chat.try_reply(&task, "Do not approve").await), (200, -32602));
    let elsewhere = saying("approve", json!({ "taskId": task["id"], "contextId": "other" }));
    assert_eq!(refusal(&chat.call("SendMessage", elsewhere).await), (200, -32602));
    assert_eq!(folded(&chat.open("SubscribeToTask", json!({ "id": task["id"] })).await.finish().await), task);
    let resume = [answer(&asked(&task)[0], "once"), answer(&asked(&task)[1], "deny")];
    assert_is(&chat.send(with_data(&task, json!({ "resume": resume }))).await, "COMPLETED", "Both.");
    assert_eq!(Vec::from_iter(script.results().iter().map(is_denied)), [false, true]);

    let inner = app.script([calls([write("a")]), say("Not for the client.")]);
    let task =
        chat.say(&app.script([call("task", json!({ "subagent": "clerk", "input": &*inner })), say("Filed.")])).await;
    assert_is(&chat.reply(&task, " Approve. ").await, "COMPLETED", "Filed.");
    assert!(!is_denied(&inner.results()[0]));

    let task = chat.say(&app.script([calls([write("a")])])).await;
    let next = chat.send(saying("approve", json!({ "contextId": task["contextId"] }))).await;
    assert_is(&next, "COMPLETED", "ok");
    assert_is(&chat.get(&task).await, "CANCELED", "");
    let task = chat.say(&app.script([calls([write("a")])])).await;
    assert_is(&chat.result("CancelTask", json!({ "id": task["id"] })).await, "CANCELED", "");
}

#[tokio::test]
async fn a_request_for_an_approver_can_only_be_denied_or_awaited() {
    let gated = |terms| format!("tools: [writeFile]\napprove: {{ writeFile: {terms} }}");
    let app = app().with_users().agent("chat", &gated("{ by: [staff] }")).agent("hasty", &gated("{ expires: 1s }"));
    let app = app.start().await;
    let (chat, hasty) = (peer(&app.user("alice"), "chat"), peer(&app.user("alice"), "hasty"));
    let park = async |agent: &Peer| agent.say(&app.script([calls([write("a")]), say("Done.")])).await;
    let (expiring, task) = (park(&hasty).await, park(&chat).await);

    assert!(status_text(&task).ends_with("This needs the role staff."));
    assert_eq!(refusal(&chat.try_reply(&task, "approve").await), (403, -32600));
    let next = saying("Next", json!({ "contextId": task["contextId"] }));
    assert_eq!(refusal(&chat.call("SendMessage", next).await), (200, -32004));
    app.user("sam").thread(context(&task)).resume([answer(&asked(&task)[0], "once")]).await.ok();
    assert_is(&chat.until(&task, "COMPLETED").await, "COMPLETED", "Done.");
    assert_eq!(refusal(&chat.try_reply(&task, "approve").await), (200, -32004));

    assert_is(&chat.reply(&park(&chat).await, "deny").await, "COMPLETED", "Done.");
    assert_is(&hasty.until(&expiring, "COMPLETED").await, "COMPLETED", "Done.");
}

#[tokio::test]
async fn a_model_s_question_takes_any_words_and_a_workflow_s_a_value() {
    needs!("python3");
    let code = "n = await ctx.ask('How many?', schema={'type': 'integer'})\nreturn {'given': input, 'n': n}";
    let app = app().agent("chat", TOOLS).workflow("count", "description: Counts.", code, "").start().await;
    let (chat, count) = (peer(&app, "chat"), peer(&app, "count"));

    for id in ["taskId", "contextId"] {
        let script = app.script([call("askUser", json!({ "question": "Which size?" }))]);
        let task = chat.say(&script).await;
        assert_eq!((state(&task), status_text(&task)), ("INPUT_REQUIRED", "Which size?"));
        let answered = chat.send(saying("Large", json!({ id: task[id.replace("taskId", "id")] }))).await;
        assert_eq!((&answered["id"], state(&answered)), (&task["id"], "COMPLETED"));
        assert!(script.results()[0].contains("Large"));
    }

    let task = count.send(saying("", json!({ "parts": [{ "data": { "sku": "a" } }] }))).await;
    assert_eq!(refusal(&count.try_reply(&task, "many").await), (200, -32602));
    let done = count.stream(with_data(&task, json!(3))).await;
    assert_eq!(done["artifacts"][0]["parts"][0]["data"], json!({ "given": { "sku": "a" }, "n": 3 }));
    assert_eq!(count.get(&task).await, done);
    let done = count.reply(&count.say("Hi").await, "4").await;
    let given = json!({ "messages": [{ "role": "user", "content": "Hi" }] });
    assert_eq!(done["artifacts"][0]["parts"][0]["data"], json!({ "given": given, "n": 4 }));
    let file = saying("", json!({ "parts": [{ "raw": "aGk=", "mediaType": "text/plain" }] }));
    assert_eq!(refusal(&count.call("SendMessage", file).await), (200, -32005));
}

#[tokio::test]
async fn a_run_of_another_protocol_is_a_task_too() {
    let app = app().agent("chat", &format!("{TOOLS}\nclient_tools: true")).start().await;
    let chat = peer(&app, "chat");
    let latest = async |thread| chat.result("ListTasks", json!({ "contextId": thread })).await["tasks"][0].take();

    app.park("parked", &app.script([calls([write("a")]), say("Done.")])).await;
    assert_is(&chat.reply(&latest("parked").await, "approve").await, "COMPLETED", "Done.");

    let tools = json!([{ "name": "pick", "description": "Picks.", "parameters": { "type": "object" } }]);
    let messages = json!([{ "id": "u", "role": "user", "content": &*app.script([call("client_pick", json!({}))]) }]);
    let input = json!({ "threadId": "lent", "runId": "r", "messages": messages, "tools": tools });
    Sse::open(app.request(Method::POST, "/agui/%2Fchat%23agent").json(&input)).await.finish().await;
    let task = latest("lent").await;
    assert_is(&task, "INPUT_REQUIRED", "");
    assert_eq!(refusal(&chat.try_reply(&task, "red").await), (200, -32004));
    assert_is(&chat.send(saying("Never mind", json!({ "contextId": "lent" }))).await, "COMPLETED", "ok");
    assert_is(&chat.get(&task).await, "COMPLETED", "");

    let thread = app.bearer(app.folder.read(".everthread/local-token").trim()).create("chat").await;
    let file = attachment("a b.txt", "text/plain", "Tea");
    thread.send(json!({ "role": "user", "content": "Read", "attachments": [file] })).await.ok();
    let task = chat.until(&latest(&thread.id).await, "COMPLETED").await;
    let link = task["history"][0]["parts"][1]["url"].as_str().unwrap();
    assert_eq!(thread.client.get(link.strip_prefix(&app.url).unwrap()).await.bytes, b"Tea");
}

#[tokio::test]
async fn a_word_that_comes_late_decides_nothing() {
    let app = app().agent("chat", TOOLS).start().await;
    let chat = peer(&app, "chat");
    let script = app.script([calls([write("a")]), calls([write("b")]), calls([write("c")]), say("All |done.")]);
    let task = chat.say(&script).await;
    app.resume(context(&task), &app.pending(context(&task)).await, "deny").await.finish().await;

    let refused = chat.try_reply(&task, "approve").await;
    let second = chat.get(&task).await;
    let naming = format!("approve {}", asked(&second)[0]["interruptId"].as_str().unwrap());
    assert_eq!((refusal(&refused), &asked(&second)[0]["args"]["path"]), ((200, -32602), &json!("b")));
    assert!(refused.message().contains(&naming), "{}", refused.message());
    assert_eq!(asked(&chat.reply(&task, &naming).await)[0]["args"]["path"], "c");
    assert_eq!(refusal(&chat.try_reply(&task, &naming).await), (200, -32602));

    let approving = saying("approve", json!({ "taskId": task["id"] }));
    let _stream = chat.stream_until("SendStreamingMessage", approving, "All ").await;
    assert_eq!(refusal(&chat.try_reply(&task, "deny").await), (200, -32004));
}
