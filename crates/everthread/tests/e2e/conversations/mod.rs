//! What people expect of a conversation: going back in it, naming, rating and finding it, typed answers, questions,
//! approvers, and a person who takes over.

mod approvers;
mod decisions;
mod feedback;
mod fork;
mod handover;
mod output;
mod questions;
mod rewind;
mod search;
mod state;
mod titles;

use everthread_testkit::*;

const FOR_STAFF: &str = "tools: [work, gated]\napprove: { gated: { by: [staff], share: true }, work: {} }";

/// Starts the app with two tenants, and gives `acme/alice` a thread with `chat`.
async fn started(app: AppBuilder) -> (TestApp, ApiThread) {
    let app = app.with_tenants().start().await;
    let thread = app.user("acme/alice").create("chat").await;
    (app, thread)
}

/// `chat` has the traced tools `work`, which its owner approves, and `gated`, which staff do.
fn with_approvals() -> AppBuilder {
    app().agent("chat", FOR_STAFF).shared_tools(&["work", "gated"])
}

fn message_path(id: &Value, rest: &str) -> String {
    format!("/messages/{}/{rest}", id.as_str().unwrap())
}

/// The id of the message at this place in a plain read.
async fn id_at(thread: &ApiThread, place: usize) -> Value {
    thread.messages("limit=1000&order=asc").await[place]["id"].take()
}

async fn regenerate(thread: &ApiThread, id: &Value) -> Reply {
    thread.client.post_raw(&thread.path(&message_path(id, "regenerate")), "").await
}

async fn edit(thread: &ApiThread, id: &Value, content: &str) -> Reply {
    thread.post(&message_path(id, "edit"), json!({ "content": content })).await
}

/// The run that the reply holds, once it is at rest.
async fn rested(thread: &ApiThread, reply: Reply) -> Value {
    thread.client.accepted(reply).rested().await
}

async fn fork(thread: &ApiThread, body: Value) -> ApiThread {
    thread.client.thread(thread.post("/_fork", body).await.ok()["threadId"].as_str().unwrap())
}

async fn rate(thread: &ApiThread, id: &Value, body: Value) -> Reply {
    thread.client.put(&thread.path(&message_path(id, "feedback")), body).await
}

async fn facts(thread: &ApiThread) -> Value {
    thread.get("").await.ok()["thread"].take()
}

async fn ag_ui(client: &Client, messages: Value, more: Value) -> Sse {
    let mut input = json!({ "threadId": "t", "runId": "r", "messages": messages });
    input.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Sse::open(client.request(Method::POST, "/agui/%2Fchat%23agent").json(&input)).await.finish().await
}

fn from_user(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "user", "content": text })
}

/// Talks until the model has written one more summary, and returns the ids of the user's messages.
async fn until_summary(app: &TestApp, thread: &ApiThread) -> Vec<Value> {
    let (before, mut said) = (app.model.window().records.len(), Vec::new());
    while app.model.window().records.len() == before {
        said.push(thread.say(&format!("After {before} summaries, turn {}. {}", said.len(), "word ".repeat(100))).await);
        thread.settled().await;
    }
    said
}

#[tokio::test]
async fn a_message_has_its_author_and_a_reply_its_reason_to_end() {
    let (app, thread) = started(app()).await;
    thread.turn(&app.script([say("Cut").ending("length")])).await;
    thread.through(&app.user("acme/root")).turn("From the administrator").await;
    let messages = thread.messages("").await;
    assert_eq!(each(&messages, "/author"), json!(["alice", null, "root", null]));
    assert_eq!(each(&messages, "/finish_reason"), json!([null, "length", null, "stop"]));
}

#[tokio::test]
async fn viewers_on_any_replica_hear_of_a_retry_and_of_a_deletion() {
    needs_postgres!();
    let (app, thread) = started(app().on_postgres()).await;
    let (_process, other) = app.replica().await;
    let mut sockets = [thread.watch("").await, thread.through(&other.user("acme/alice")).watch("").await];
    let script = app.script([fail(503, "overloaded").then(say("At |last"))]);
    thread.say(&script).await;
    let mut retries = Vec::new();
    for socket in &mut sockets {
        retries.push(socket.event("model_retry").await);
    }
    script.release();
    thread.settled().await;
    let reply = id_at(&thread, 1).await;
    thread.delete_message(&reply).await.ok();
    for (socket, retry) in sockets.iter_mut().zip(retries) {
        assert!(retry["reason"].as_str().unwrap().contains("overloaded") && retry["wait"].is_number(), "{retry}");
        assert_eq!(retry["message_id"], reply);
        assert_eq!(socket.until("message_deleted").await, json!({ "type": "message_deleted", "message_id": reply }));
    }
}
