//! LangGraph's runs API and events API.

mod interrupts;
mod rejoin;
mod runs;
mod threads;
mod transcript;

use everthread_testkit::*;

const T: &str = "/langgraph/threads/t";

/// A run of `chat` on this text, with these further fields. It makes its thread if need be.
fn run(text: &str, fields: Value) -> Value {
    let mut body = json!({
        "assistant_id": "chat",
        "input": { "messages": [{ "type": "human", "content": text }] },
        "if_not_exists": "create",
    });
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

fn resume(value: Value) -> Value {
    json!({ "assistant_id": "chat", "command": { "resume": value } })
}

fn decisions(types: &[&str]) -> Value {
    json!({ "decisions": Vec::from_iter(types.iter().map(|kind| json!({ "type": kind }))) })
}

async fn wait(client: &Client, body: Value) -> Reply {
    client.post(&format!("{T}/runs/wait"), body).await
}

async fn stream(client: &Client, body: Value) -> Sse {
    Sse::open(client.request(Method::POST, &format!("{T}/runs/stream")).json(&body)).await
}

async fn listen(client: &Client, subscription: Value) -> Sse {
    Sse::open(client.request(Method::POST, &format!("{T}/stream/events")).json(&subscription)).await
}

async fn command(client: &Client, method: &str, params: Value) -> Value {
    client.post(&format!("{T}/commands"), json!({ "id": 1, "method": method, "params": params })).await.ok()
}

/// The messages in some values, as `type: text`.
fn said(values: &Value) -> Vec<String> {
    let line = |message: &Value| format!("{}: {}", message["type"].as_str().unwrap(), text_of(&message["content"]));
    values["messages"].as_array().unwrap_or_else(|| panic!("no messages in {values}")).iter().map(line).collect()
}

/// The text that a stream's deltas have brought, on either API.
fn streamed(stream: &Sse) -> String {
    let texts = stream.frames.iter().filter_map(|(name, data)| match name.as_str() {
        "messages" if data[0]["type"] == "AIMessageChunk" => data[0]["content"].as_str(),
        _ => data["params"]["data"]["delta"]["text"].as_str(),
    });
    texts.collect()
}

/// The states of a run that the events API has told of.
fn lifecycle(stream: &Sse) -> Vec<&str> {
    let events = stream.frames.iter().map(|(_, frame)| frame).filter(|frame| frame["method"] == "lifecycle");
    events.map(|frame| frame["params"]["data"]["event"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_refused(reply: Reply, status: u16, naming: &str) {
    assert!(
        reply.status == status && reply.json["detail"].as_str().unwrap().contains(naming),
        "{} {}",
        reply.status,
        reply.json
    );
}
