//! The MCP server, for clients of both generations.

mod asking;
mod calls;
pub(super) mod client;
mod recovery;
mod refusals;
mod transcript;

use everthread_testkit::*;

/// `chat` has the tool `work`, and three that need consent: `gated`, `brief`, which expires, and `staffed`.
fn gated_app() -> AppBuilder {
    let chat = "description: Chats.\ntools: [work, gated, brief, staffed, askUser]\n\
                approve: { gated: {}, brief: { expires: 1s }, staffed: { by: [staff] } }";
    let with_tool = |app: AppBuilder, name| app.file(&format!("tools/{name}.py"), traced_tool(name));
    ["work", "gated", "brief", "staffed"].into_iter().fold(app(), with_tool).with_tenants().agent("chat", chat)
}

fn labelled(tool: &str, label: &str) -> Step {
    call(tool, json!({ "label": label }))
}

fn saying(script: &Script) -> Value {
    json!({ "message": &**script })
}
