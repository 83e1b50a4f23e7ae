//! Ratings.

use super::*;

async fn listed(client: &Client, query: &str) -> Vec<Value> {
    client.list(&format!("/api/feedback?{query}"), "feedback").await
}

#[tokio::test]
async fn feedback_shows_on_its_message_in_the_listing_and_as_an_event_and_outlasts_a_rewind() {
    let receiver = Receiver::start(Manner::Accepts).await;
    let (app, thread) = started(app().webhook(&receiver, "events = ['feedback.given']")).await;
    thread.turn("Hello").await;
    let (reply, mut socket) = (id_at(&thread, 1).await, thread.watch("").await);
    assert_eq!(rate(&thread, &reply, json!({ "score": 1 })).await.ok()["feedback"], json!({ "score": 1 }));
    rate(&thread, &reply, json!({ "score": -1, "comment": "Too short" })).await.ok();
    assert_eq!(thread.messages("").await[1]["feedback"], json!({ "score": -1, "comment": "Too short" }));
    assert_eq!(socket.until("message_data").await["data"]["feedback"]["score"], 1);
    let rated = format!("/messages/{}", reply.as_str().unwrap());
    assert_eq!(thread.get(&rated).await.ok(), thread.messages("").await[1]);

    rested(&thread, regenerate(&thread, &reply).await).await;
    assert_eq!(thread.get(&rated).await.refusal(), 404);
    let given = listed(&app.user("acme/root"), "").await;
    let expected = json!({ "thread_id": thread.id, "message_id": reply, "agent_id": "chat", "user_id": "alice", "by": "alice", "score": -1, "comment": "Too short" });
    assert_eq!(given.len(), 1);
    assert_has(&given[0], expected);
    assert!(
        receiver.events(2).await.iter().any(|event| event["type"] == "feedback.given" && event["data"] == given[0])
    );
    thread.delete("").await.ok();
    assert!(listed(&app.user("root"), "").await.is_empty());
}

#[tokio::test]
async fn the_listing_is_paged_and_filtered_and_leaves_out_what_the_policy_refuses() {
    needs!("python3");
    let policy = "if request.thread and 'hidden' in request.thread.tags: return False";
    let (_app, first) = started(app().policy("thread_access", policy, "")).await;
    let alice = first.client.clone();
    let threads = [first, alice.create("chat").await, alice.create("chat").await];
    for (thread, score) in threads.iter().zip([1, -1, 1]) {
        thread.turn("Hello").await;
        rate(thread, &id_at(thread, 1).await, json!({ "score": score })).await.ok();
    }
    let page = alice.get("/api/feedback?limit=2").await.ok();
    let rest = listed(&alice, &format!("cursor={}", page["next_cursor"].as_str().unwrap())).await;
    assert_eq!(each(page["feedback"].as_array().unwrap().iter().chain(&rest), "/score"), json!([1, -1, 1]));
    threads[0].patch(json!({ "tags": ["hidden"] })).await.ok();
    assert_eq!(each(&listed(&alice, "score=1").await, "/thread_id"), json!([threads[2].id]));
}

#[tokio::test]
async fn wrong_feedback_is_refused_with_its_cause() {
    let (_app, thread) = started(app()).await;
    thread.turn("Hello").await;
    let (asked, reply) = (id_at(&thread, 0).await, id_at(&thread, 1).await);
    for (id, body, status, cause) in [
        (&reply, json!({ "score": 0 }), 400, "1 or -1"),
        (&reply, json!({ "comment": "No score" }), 400, "1 or -1"),
        (&reply, json!({ "score": 1, "comment": "x".repeat(10_001) }), 400, "`comment`"),
        (&reply, json!({ "score": 1, "coment": "x" }), 400, "Did you mean `comment`?"),
        (&asked, json!({ "score": 1 }), 400, "assistant message"),
        (&json!("none"), json!({ "score": 1 }), 404, "Message not found"),
    ] {
        let reply = rate(&thread, id, body).await;
        assert!(reply.refusal() == status && reply.message().contains(cause), "{cause}: {}", reply.json);
    }
    assert!(listed(&thread.client, "").await.is_empty());
}
