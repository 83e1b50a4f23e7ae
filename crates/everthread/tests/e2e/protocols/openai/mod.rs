//! OpenAI's API under `/v1`.

mod access;
mod chat;
mod responses;
mod resume;
mod transcript;

use everthread_testkit::*;

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";

/// `chat` has the tools `work`, `gated` and `askUser`, and takes a client's.
fn with_tools(builder: AppBuilder) -> AppBuilder {
    let front_matter = "tools: [work, gated, askUser]\napprove: [gated]\nclient_tools: true";
    builder.agent("chat", front_matter).shared_tools(&["work", "gated"])
}

/// `body` with the members of `more`.
fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

/// A request for a response of `chat`.
fn asking(text: &str, more: Value) -> Value {
    with(json!({ "model": "chat", "input": text }), more)
}

fn after(previous: &Value, input: Value) -> Value {
    json!({ "model": previous["model"], "input": input, "previous_response_id": previous["id"] })
}

fn approval(request: &Value, approve: bool) -> Value {
    json!({ "type": "mcp_approval_response", "approval_request_id": request["id"], "approve": approve })
}

fn path_of(response: &Value, rest: &str) -> String {
    format!("{RESPONSES}/{}{rest}", response["id"].as_str().unwrap())
}

async fn stream(client: &Client, path: &str, body: Value) -> Sse {
    Sse::open(client.request(Method::POST, path).json(&with(body, json!({ "stream": true })))).await
}

/// The response with which a stream has ended.
fn last_response(stream: &Sse) -> Value {
    stream.frames.last().unwrap().1["response"].clone()
}

fn items(response: &Value) -> &[Value] {
    response["output"].as_array().unwrap()
}

fn output_text(response: &Value) -> String {
    items(response).iter().map(|item| text_of(&item["content"])).collect()
}

fn deltas(stream: &Sse) -> String {
    stream.all("response.output_text.delta").iter().map(|event| event["delta"].as_str().unwrap()).collect()
}

fn total_schema() -> Value {
    json!({ "type": "object", "properties": { "total": { "type": "number" } }, "required": ["total"] })
}
