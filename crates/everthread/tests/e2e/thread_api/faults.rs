//! §3.2.5, §10.8 and §12.6: a store that fails, made to by a trigger in the server's own database.

use super::*;

#[track_caller]
fn assert_5xx(reply: &Reply) {
    assert!(reply.refusal() >= 500, "{} {}", reply.status, reply.json);
}

#[tokio::test]
async fn s3_2_5_a_store_failure_is_5xx_and_changes_nothing() {
    let (app, thread) = started(app().agent("chat", "tools: [runBash]")).await;
    let (alice, database) = (&thread.client, || app.folder.database());
    let interrupts = thread.park(&app.script([call("runBash", json!({ "command": "echo a" }))])).await;
    let read = async || (alice.get("/api/threads").await.ok(), thread.messages("").await, thread.interrupts().await);
    let before = read().await;

    let fault = database().fail("INSERT ON threads");
    assert_5xx(&alice.post("/api/threads", json!({ "agent_id": "chat" })).await);
    drop(fault);
    let fault = database().fail("INSERT ON shared");
    assert_5xx(&alice.post("/api/auth/websocket-ticket", json!({ "pathname": thread.path("/stream") })).await);
    drop(fault);
    let fault = database().fail("UPDATE ON threads");
    assert_5xx(&thread.patch(json!({ "tags": ["a"] })).await);
    assert_5xx(&thread.delete_message(&before.1[0]["id"]).await);
    assert_5xx(&thread.resume([answer(&interrupts[0], "deny")]).await);
    assert_5xx(&thread.try_say("hi").await);
    assert_5xx(&thread.delete("").await);
    drop(fault);

    assert_eq!(read().await, before);
    assert_eq!(thread.turn("hi").await, "idle stop_on_response");
}

#[tokio::test]
async fn s12_4_6_a_message_that_got_no_202_is_never_delivered_and_can_be_sent_again() {
    let (app, first) = started(app()).await;
    for write in ["INSERT ON entries", "INSERT ON files"] {
        let (thread, script) = (first.client.create("chat").await, app.script([]));
        let retrying = thread.client.with_header("idempotency-key", "k").thread(&thread.id);
        let body = json!({ "role": "user", "content": *script, "attachments": [attachment("a", "image/png", "a")] });
        let mut socket = thread.watch("").await;
        let fault = app.folder.database().fail(write);
        assert_5xx(&retrying.send(body.clone()).await);
        drop(fault);

        assert!(socket.ping().await.is_empty());
        thread.turn("hi").await;
        assert_eq!(thread.transcript().await, ["user: hi", "assistant: ok"]);
        assert!(script.requests().is_empty());
        retrying.send(body).await.ok();
        thread.settled().await;
        assert_eq!(script.requests().len(), 1);
    }
    assert_eq!(app.folder.database().number("SELECT count(*) FROM files"), 2);
}

#[tokio::test]
async fn s12_6_a_message_that_could_not_be_queued_is_never_delivered() {
    let (app, thread) = started(app()).await;
    let running = held_run(&app, &thread).await;
    let fault = app.folder.database().fail("UPDATE ON threads");
    assert_5xx(&thread.try_say("lost").await);
    drop(fault);
    running.release();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(thread.transcript().await, [&user(&running), "assistant: One two"]);
}

#[tokio::test]
async fn s10_1_8_9_a_failed_deletion_leaves_the_thread_closed_until_a_repeat_completes_it() {
    let (mut app, thread) = started(app()).await;
    let (running, queued) = (held_run(&app, &thread).await, app.script([]));
    thread.say(&queued).await;
    let fault = app.folder.database().fail("DELETE ON threads");
    assert_5xx(&thread.delete("").await);
    running.until_paused(0).await;
    assert_eq!((thread.get("").await.status, thread.try_say("hi").await.refusal()), (200, 423));

    app.crash().await;
    let thread = app.user("alice").thread(&thread.id);
    assert_eq!((thread.get("").await.status, thread.try_say("hi").await.refusal()), (200, 423));
    assert_eq!(thread.client.wait(&thread.id, "hi").await.status, 423);
    assert_5xx(&thread.delete("").await);
    drop(fault);
    assert_eq!(thread.delete("").await.ok()["deletedThreadIds"], json!([thread.id]));
    assert_eq!(refusals(&thread).await, [404; 12]);
    assert_eq!((running.requests().len(), queued.requests().len()), (1, 0));
}
