//! §10 and §13: deleting threads and messages.

use super::*;

fn shell() -> AppBuilder {
    app().agent("chat", "tools: [runBash]")
}

fn unknown_tools() -> Step {
    calls([("one", json!({})), ("two", json!({}))])
}

async fn assert_takes_its_next_message(app: &TestApp, thread: &ApiThread) -> Vec<String> {
    let script = app.script([say("Still here")]);
    assert_eq!(thread.turn(&script).await, "idle stop_on_response");
    assert_eq!(thread.transcript().await.pop().unwrap(), "assistant: Still here");
    script.history()
}

#[tokio::test]
async fn s10_1_3_4_6_7_deleting_a_thread_ends_its_run_its_queue_and_its_streams() {
    let (mut app, thread) = started(app()).await;
    let (running, queued) = (held_run(&app, &thread).await, app.script([]));
    thread.say(&queued).await;
    let sockets = [thread.watch("").await, thread.watch("").await];

    let deleted = json!({ "success": true, "threadId": thread.id, "deletedThreadIds": [thread.id], "deletedCount": 1 });
    assert_eq!(thread.delete("").await.ok(), deleted);
    for mut socket in sockets {
        assert_eq!(socket.closed().await, Some(1000));
    }
    running.until_paused(0).await;
    assert_eq!(refusals(&thread).await, [404; 12]);
    app.crash().await;
    assert_eq!(refusals(&app.user("alice").thread(&thread.id)).await, [404; 12]);
    assert!(queued.requests().is_empty());
}

#[tokio::test]
async fn s10_4_5_nothing_of_a_thread_at_rest_is_left() {
    let (app, thread) = started(app()).await;
    let body = json!({ "role": "user", "attachments": [attachment("a.txt", "text/plain", "a")] });
    thread.client.with_header("idempotency-key", "k").thread(&thread.id).send(body).await.ok();
    thread.settled().await;
    let (database, mut socket) = (app.folder.database(), thread.watch("").await);
    let rows = || {
        ["threads", "entries", "files", "items"].map(|table| database.number(&format!("SELECT count(*) FROM {table}")))
    };
    assert!(!rows().contains(&0));
    thread.delete("").await.ok();
    assert_eq!((rows(), socket.closed().await), ([0; 4], Some(1000)));
}

#[tokio::test]
async fn s13_1_2_3_4_deleting_a_call_deletes_its_results_and_announces_each() {
    let (app, thread) = started(app()).await;
    let script = app.script([unknown_tools(), say("Done")]);
    thread.turn(&script).await;
    let (before, mut socket) = (thread.messages("").await, thread.watch("").await);
    let asked = before[1]["id"].clone();
    assert_eq!(thread.client.create("chat").await.delete_message(&asked).await.refusal(), 404);

    let deleted = thread.delete_message(&asked).await;
    assert_eq!((deleted.status, deleted.json), (200, json!({ "success": true })));
    assert_eq!(thread.delete_message(&asked).await.refusal(), 404);
    assert_eq!(thread.transcript().await, [&user(&script), "assistant: Done"]);
    assert_eq!(thread.client.transcript(&thread.id).await.len(), 2);
    let gone =
        before[1..before.len() - 1].iter().map(|it| json!({ "type": "message_deleted", "message_id": it["id"] }));
    assert_eq!(socket.ping().await, Vec::from_iter(gone));
    assert!(!assert_takes_its_next_message(&app, &thread).await.iter().any(|line| line.starts_with("tool")));
}

#[tokio::test]
async fn deleting_any_message_or_all_of_them_never_costs_the_thread() {
    let (app, first) = started(app()).await;
    for doomed in [0..1, 1..2, 2..3, 3..4, 4..5, 2..4, 0..5] {
        let thread = first.client.create("chat").await;
        thread.turn(&app.script([unknown_tools(), say("Done")])).await;
        for message in thread.messages("").await[doomed].iter().rev() {
            thread.delete_message(&message["id"]).await.ok();
            assert!(thread.messages("").await.iter().all(|kept| kept["id"] != message["id"]));
        }
        assert_takes_its_next_message(&app, &thread).await;
        assert_eq!(thread.client.get(&format!("/threads/{}/turns", thread.id)).await.status, 200);
    }
}

#[tokio::test]
async fn the_message_that_is_being_answered_can_be_deleted() {
    let (app, thread) = started(app()).await;
    let script = held_run(&app, &thread).await;
    thread.delete_message(&thread.messages("").await[0]["id"]).await.ok();
    script.release();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert!(!assert_takes_its_next_message(&app, &thread).await.contains(&user(&script)));
}

#[tokio::test]
async fn a_call_can_be_deleted_while_its_tool_runs() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    let work = call("work", json!({ "label": "a", "hold": true }));
    thread.say(&app.script([work.then(say("Never mind"))])).await;
    app.until_started("a").await;
    thread.delete_message(&thread.messages("").await[1]["id"]).await.ok();
    app.let_go("a");
    assert!(thread.settled().await.starts_with("idle"));
    assert!(thread.messages("").await.iter().all(|message| message["role"] != "tool"));
    assert_takes_its_next_message(&app, &thread).await;
    assert_eq!(app.starts("a"), 1);
}

#[tokio::test]
async fn deleting_a_parked_call_withdraws_its_prompt() {
    let (app, thread) = started(shell()).await;
    let interrupts = thread.park(&app.script([call("runBash", json!({ "command": "echo a" })).then(say("ok"))])).await;
    thread.delete_message(&thread.messages("").await[1]["id"]).await.ok();
    assert!(thread.interrupts().await.is_empty() && thread.client.inbox().await.is_empty());
    assert_eq!(thread.resume([answer(&interrupts[0], "once")]).await.refusal(), 409);
    thread.settled().await;
    assert_takes_its_next_message(&app, &thread).await;
}

#[tokio::test]
async fn deleting_another_message_of_a_parked_thread_leaves_its_prompt() {
    let (app, thread) = started(shell()).await;
    thread.turn("hi").await;
    let script = app.script([call("runBash", json!({ "command": "echo a" })), say("Done")]);
    let interrupts = thread.park(&script).await;
    thread.delete_message(&thread.messages("").await[0]["id"]).await.ok();
    thread.resume([answer(&interrupts[0], "deny")]).await.ok();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(thread.transcript().await.pop().unwrap(), "assistant: Done");
}

#[tokio::test]
async fn a_queued_message_that_is_deleted_never_reaches_the_model() {
    let (app, thread) = started(app()).await;
    let (running, kept) = (held_run(&app, &thread).await, app.script([]));
    let regretted = thread.say("regretted").await;
    thread.say(&kept).await;
    thread.delete_message(&regretted).await.ok();
    running.release();
    thread.settled().await;
    assert_eq!(kept.history()[1..], [&user(&running), "assistant: One two", &user(&kept)]);
    assert_eq!(thread.messages("").await.len(), 4);
}
