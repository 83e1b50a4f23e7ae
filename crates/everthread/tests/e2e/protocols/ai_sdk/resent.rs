//! A page sends its whole transcript with each message, and none of that may take effect twice.

use everthread_testkit::*;

use super::{Chat, text, user};

fn followed_by(transcript: &[Value], last: Value) -> Value {
    json!({ "messages": Vec::from_iter(transcript.iter().cloned().chain([last])) })
}

#[tokio::test]
async fn a_retry_is_replayed_and_what_was_refused_or_deleted_stays_out() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    let chat = Chat::new(&alice, "chat", "t");
    let retry = json!({ "messages": [user("u1", "One")], "messageId": "u1" });
    for _ in 0..2 {
        assert_eq!(text(&chat.post(retry.clone()).await), "ok");
    }
    assert_eq!(alice.runs("").await.len(), 1);

    let mut page = chat.messages().await;
    assert_eq!(chat.refusal(followed_by(&page, user("empty", ""))).await.0, 400);
    page.push(user("empty", ""));
    chat.post(followed_by(&page, user("u2", "Secret"))).await;
    let page = chat.messages().await;
    alice.thread("t").delete("/messages/u2").await.ok();
    chat.post(followed_by(&page, user("u3", "Three"))).await;
    assert_eq!(alice.transcript("t").await, ["Human: One", "AI: ok", "AI: ok", "Human: Three", "AI: ok"]);
}

#[tokio::test]
async fn code_is_given_no_message_twice() {
    needs!("python3");
    let handler = "await ctx.inject_message(role='assistant', content='Got ' + message['content'])";
    let app = app().with_users().workflow("quiet", "", "await ctx.set_state({'got': input})", "");
    let app = app.handler("echo", "", handler, "").start().await;
    let alice = app.user("alice");

    let chat = Chat::new(&alice, "quiet", "flow");
    chat.post(followed_by(&[], user("u1", "One"))).await;
    chat.post(followed_by(&[user("u1", "One")], user("u2", "Two"))).await;
    let given = json!({ "messages": [{ "role": "user", "content": "Two" }] });
    assert_has(&alice.thread("flow").get("/_state").await.ok(), json!({ "state": { "got": given } }));

    let answer = json!({ "id": "a", "role": "assistant", "parts": [{ "type": "text", "text": "Got One" }] });
    let brought = followed_by(&[user("u1", "One"), answer], user("u2", "Two"));
    assert_eq!(text(&Chat::new(&alice, "echo", "new").post(brought).await), "Got Two");
}

#[tokio::test]
async fn what_a_rewind_has_removed_does_not_count_against_the_turns_that_a_reload_shows() {
    let app = app().start().await;
    let chat = Chat::new(&app, "chat", "t");
    let mut transcript = Vec::from_iter((0..2_100).map(|number| user(&format!("u{number}"), "Hi")));
    chat.post(json!({ "messages": transcript })).await;
    transcript.truncate(2);
    let mut edit = followed_by(&transcript, user("u2", "Edited"));
    edit["messageId"] = "u2".into();
    chat.post(edit).await;
    let shown = chat.shown().await;
    assert_eq!(Vec::from_iter(shown.iter().filter(|text| !text.is_empty())), ["Hi", "Hi", "Edited", "ok"]);
}
