//! Forks.

use super::*;

const KEEPS: &str = "
    if request.method == 'POST':
        await ctx.set_value('kept', request.body)
        await ctx.set_state({'kept': request.body})
        await ctx.write_file('/kept.txt', request.body)
    return [await ctx.get_value('kept'), await ctx.get_state(), await ctx.env('OWN')]";

#[tokio::test]
async fn a_fork_has_the_turns_so_far_and_the_present_files_and_lives_on_its_own() {
    needs!("python3");
    let app = app().agent("chat/subagents/clerk", "background: true").endpoint("kept.get", KEEPS, "").endpoint(
        "kept.post",
        KEEPS,
        "",
    );
    let receiver = Receiver::start(Manner::Accepts).await;
    let (app, _) = started(app.webhook(&receiver, "events = ['feedback.given', 'run.failed']")).await;
    let alice = app.user("acme/alice");
    let source = alice.create_with(json!({ "agent_id": "chat", "tags": ["vip"], "env": { "OWN": "mine" } })).await;
    source.turn(&app.script([call("task", json!({ "subagent": "clerk", "input": "Look" })), say("Asked")])).await;
    source.until_message("has returned").await;
    source.settled().await;
    source.turn("Later").await;
    source.post("/kept", json!("first")).await.ok();
    source.patch(json!({ "title": "Teapot" })).await.ok();
    let messages = source.messages("").await;
    rate(&source, &messages[1]["id"], json!({ "score": 1 })).await.ok();

    let copy =
        fork(&source.through(&app.user("acme/root")), json!({ "message_id": messages[2]["id"] })).await.through(&alice);
    let expected = json!({ "forked_from": source.id, "user_id": "alice", "tenant": "acme", "parent": null, "tags": ["vip"], "title": "Teapot" });
    assert_has(&facts(&copy).await, expected);
    let copied = copy.messages("").await;
    assert!(copied.len() >= 3 && copied.iter().zip(&messages).all(|(ours, theirs)| ours["id"] == theirs["id"]));
    assert!(copied.iter().all(|message| message["content"] != "Later" && message["feedback"].is_null()));
    assert_eq!((copy.get("").await.ok()["usage"]["total_tokens"].take(), copy.children().await.len()), (json!(0), 0));

    source.post("/kept", json!("second")).await.ok();
    assert_eq!(source.delete("").await.ok()["deletedCount"], 2);
    assert_eq!(copy.get("/kept").await.ok(), json!(["first", { "kept": "first" }, "mine"]));
    assert_eq!(copy.get("/fs/kept.txt").await.bytes, b"first");
    let script = app.script([say("Here")]);
    assert_eq!(copy.turn(&script).await, "idle stop_on_response");
    assert_eq!(script.results().len(), 1);
    assert_eq!((alice.runs("").await.len(), receiver.events(1).await.len()), (1, 1));
}

#[tokio::test]
async fn a_fork_between_two_summaries_has_the_earlier_one_and_a_whole_one_has_the_later() {
    let (app, source) = started(app().agent("chat", "context_window: 2000")).await;
    until_summary(&app, &source).await;
    let between = until_summary(&app, &source).await;
    for (body, has, lacks) in
        [(json!({ "message_id": between[0] }), "Notes 1", "summaries, turn 1. "), (json!({}), "Notes 2", "Notes 1")]
    {
        let script = app.script([say("Here")]);
        fork(&source, body).await.turn(&script).await;
        let seen = script.history().join("\n");
        assert!(
            seen.contains(has)
                && !seen.contains(&format!("After 1 {lacks}"))
                && !seen.contains("After 0 summaries, turn 0."),
            "{seen}"
        );
        assert_eq!(seen.matches("Notes ").count(), 1, "{seen}");
    }
}

#[tokio::test]
async fn a_fork_keeps_its_gates_and_needs_the_right_to_create() {
    needs!("python3");
    let policy = "if request.action == 'create' and request.headers.get('x-full'): return False";
    let app = app().agent("payroll", "roles: [payroll]").policy("thread_access", policy, "");
    let (app, thread) = started(app).await;
    app.user("acme/root").using("payroll").wait(&thread.id, "Salaries").await.ok();
    thread.client.wait(&thread.id, "Hello").await.ok();

    let copy = fork(&thread, json!({})).await;
    assert_eq!(thread.client.get(&format!("/threads/{}/turns", copy.id)).await.code(), (403, "role_required"));
    let refused = thread.through(&thread.client.with_header("x-full", "1")).post("/_fork", json!({})).await;
    assert_eq!(refused.code(), (403, "thread_access_denied"));
    assert_eq!(thread.post("/_fork", json!({ "message_id": "none" })).await.code(), (404, "message_not_found"));
    assert_eq!(thread.client.list("/api/threads", "threads").await.len(), 2);
}
