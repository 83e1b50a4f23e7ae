//! Streams that are dropped, stopped or moved, and servers that die.

use everthread_testkit::*;

use super::{Chat, error, message_id, text, user};

#[tokio::test]
async fn a_run_outlives_its_stream_until_it_is_stopped_or_replaced() {
    let app = app().agent("chat", "tools: [writeTodos]\napprove: [writeTodos]").start().await;
    let chat = Chat::new(&app, "chat", "t");
    assert_eq!(app.get(&chat.path("stream")).await.status, 204);

    // It is begun and approved on another protocol.
    let script = app.script([call("writeTodos", json!({ "todos": [] })), say("So |far")]);
    let asked = app.park("t", &script).await;
    assert_eq!(app.get(&chat.path("stream")).await.status, 204);
    let id = chat.messages().await[1]["id"].take();
    app.resume("t", &asked, "once").await.until("chunk").await;
    let mut resumed = chat.resume().await;
    resumed.until("text-delta").await;
    assert_eq!((message_id(&resumed), resumed.all("tool-output-available").len()), (id, 1));
    assert_eq!(app.get(&chat.path("messages")).await.ok()["running"], true);
    assert_eq!(app.post_raw(&chat.path("stop"), "").await.status, 204);
    assert!(resumed.finish().await.names().ends_with(&["text-end", "finish-step", "abort", "[DONE]"]));

    let (slow, next) = (app.script([say("Half |done")]), app.script([say("Next.")]));
    let body = json!({ "message": user("slow", &slow) });
    chat.open(body.clone()).await.until("text-delta").await;
    let mut repeated = chat.open(body).await;
    repeated.until("text-delta").await;
    let replacing = chat.say("next", &next).await;
    assert_eq!((text(&repeated.finish().await), text(&replacing)), ("Half ".into(), "Next.".into()));
    assert_eq!(chat.shown().await[1..], ["So ", &slow, "Half ", &next, "Next."]);
    assert_eq!((slow.requests().len(), message_id(&replacing)), (1, chat.messages().await[5]["id"].take()));
}

#[tokio::test]
async fn a_reply_that_was_lost_in_a_crash_is_resumed_once_under_the_same_id() {
    let mut app = app().start().await;
    let script = app.script([say("Lost |words").then(say("New |words"))]);
    let mut first = Chat::new(&app, "chat", "t").open(json!({ "message": user("u", &script) })).await;
    first.until("text-delta").await;
    app.crash().await;
    let mut resumed = Chat::new(&app, "chat", "t").resume().await;
    resumed.until("text-delta").await;
    script.until_paused(1).await;
    script.release();
    let resumed = resumed.finish().await;
    assert_eq!((text(&resumed), message_id(&resumed)), ("New words".into(), message_id(&first)));
}

#[tokio::test]
async fn another_replica_resumes_a_stream_and_never_shows_a_lost_reply_beside_the_new_one() {
    needs_postgres!();
    let app = app().with_users().on_postgres().start().await;
    let (process, far) = app.replica().await;
    let script = app.script([say("Lost |words").then(say("New |words"))]);
    let mut first = Chat::new(&far.user("alice"), "chat", "t").open(json!({ "message": user("u", &script) })).await;
    first.until("text-delta").await;
    let chat = Chat::new(&app.user("alice"), "chat", "t");
    let mut cut = chat.resume().await;
    cut.until("text-delta").await;
    drop(process);
    let cut = cut.finish().await;
    assert_eq!((text(&cut), error(&cut)), ("Lost ".into(), "The run has left this server process".into()));

    let mut resumed = chat.resume().await;
    resumed.until("text-delta").await;
    script.until_paused(1).await;
    script.release();
    let resumed = resumed.finish().await;
    assert_eq!(text(&resumed), "New words");
    assert_eq!([message_id(&cut), message_id(&resumed)], [message_id(&first), message_id(&first)]);
}

#[tokio::test]
async fn a_stream_that_ends_before_its_run_ends_with_an_error() {
    let app = app().with_users().config("[server]\nheartbeat = '100ms'\ndrain = '100ms'").start().await;
    let (_, printed) = app.folder.run("keys create --user alice").await;
    let key = printed.lines().find(|line| line.starts_with("etk_")).unwrap();
    let script = app.script([say("So |far")]);
    let mut stream = Chat::new(&app.bearer(key), "chat", "t").open(json!({ "message": user("u", &script) })).await;
    stream.until("text-delta").await;
    app.folder.succeeds(&format!("keys revoke {key}")).await;
    let stream = stream.finish().await;
    assert!(stream.all("finish").is_empty() && error(&stream).contains("revoked"), "{:?}", stream.frames);

    let mut resumed = Chat::new(&app.user("alice"), "chat", "t").resume().await;
    resumed.until("text-delta").await;
    app.process.signal(Signal::TERM);
    assert_eq!(error(&resumed.finish().await), "The run has left this server process");
}
