//! Edits and regenerations, and the turns that they must leave alone.

use everthread_testkit::*;

use super::{Chat, message_id, text, user};

const REGENERATE: &str = "regenerate-message";

#[tokio::test]
async fn a_turn_goes_only_if_the_request_names_it_or_the_page_has_shown_it() {
    needs!("python3");
    let nudge = "await ctx.queue_message(role='user', content=request.body['text'], silent=True)";
    let app = app().with_users().endpoint("nudge.post", nudge, "").start().await;
    let alice = app.user("alice");
    let chat = Chat::new(&alice, "chat", "t");
    let [one, two, other, late, edit] = ["1", "2", "O", "L", "E"].map(|answer| app.script([say(answer)]));
    chat.say("u1", &one).await;
    let first_turn = chat.messages().await;
    let after_first = |last: Value| Vec::from_iter(first_turn.iter().cloned().chain([last]));
    chat.say("u2", &two).await;
    alice.wait("t", &other).await.ok();

    // A page that has not heard of the other protocol's turn.
    let seen = json!(["u1", "u2"]);
    for body in [
        json!({ "messages": after_first(user("u2", &two)), "trigger": REGENERATE }),
        json!({ "messages": after_first(user("u2", &two)), "messageId": "u2" }),
        json!({ "messages": after_first(user("u2", &edit)), "messageId": "u2", "seen": seen }),
        json!({ "messages": after_first(user("e", &edit)), "seen": seen }),
    ] {
        let refusal = chat.refusal(body).await;
        assert!(refusal.0 == 409 && refusal.1.contains("Reload"), "{refusal:?}");
    }
    // One that has heard of neither turn.
    chat.post(json!({ "messages": after_first(user("late", &late)), "seen": ["u1", "gone"] })).await;
    assert_eq!(chat.shown().await, [&one, "1", &two, "2", &other, "O", &late, "L"]);

    // One that has shown them all edits its second message, and later goes back to the old branch.
    let old = chat.messages().await;
    let edited = chat.post(json!({ "messages": after_first(user("e", &edit)), "seen": each(&old, "/id") })).await;
    assert_eq!((text(&edited), message_id(&edited)), ("E".into(), chat.messages().await[3]["id"].take()));
    assert_eq!(chat.shown().await, [&one, "1", &edit, "E"]);
    let branch = Vec::from_iter(old[..4].iter().cloned().chain([user("back", &late)]));
    assert_eq!(text(&chat.post(json!({ "messages": branch, "seen": ["u1", "u2", "e"] })).await), "L");
    assert_eq!(chat.shown().await, [&one, "1", &two, "2", &late, "L"]);

    let again = chat.post(json!({ "trigger": REGENERATE, "messageId": first_turn[1]["id"] })).await;
    assert_eq!(chat.shown().await, [&one, "1"]);
    assert!(message_id(&again) != first_turn[1]["id"] && message_id(&again) == chat.messages().await[1]["id"]);

    // The retry button after a request that never arrived.
    chat.post(json!({ "messages": after_first(user("new", &two)), "trigger": REGENERATE })).await;
    assert_eq!(chat.shown().await, [&one, "1", &two, "2"]);

    // A turn that a silent message has opened is in the transcript by its answer alone.
    alice.thread("t").post("/nudge", json!({ "text": &*other })).await.ok();
    alice.settled("t").await;
    let mut messages = chat.messages().await;
    let seen = Vec::from_iter(messages.iter().map(|message| message["id"].clone()).chain(["e".into()]));
    messages.push(user("last", &late));
    chat.post(json!({ "messages": messages, "seen": seen })).await;
    assert_eq!(chat.shown().await[3..], ["2", "O", &late, "L"]);
}
