//! AG-UI.

mod official;
mod requests;

use everthread_testkit::*;

const URL: &str = "/agui/%2Fchat%23agent";

fn user(id: &str, text: &str) -> Value {
    json!({ "id": id, "role": "user", "content": text })
}

fn result(call: &Value, content: &str) -> Value {
    json!({ "id": format!("of-{}", call.as_str().unwrap()), "role": "tool", "toolCallId": call, "content": content })
}

fn tool(name: &str) -> Value {
    json!({ "name": name, "description": "Lives in the page.", "parameters": { "type": "object" } })
}

fn answer(interrupt: &Value, choice: &str) -> Value {
    json!([{ "interruptId": interrupt["id"], "status": "resolved", "payload": choice }])
}
