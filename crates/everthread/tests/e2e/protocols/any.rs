//! Sends a message or gives an approval on any of the eight protocols, with nothing but that protocol's own routes.

use everthread_testkit::*;

use super::{
    a2a::{rpc, sending},
    ai_sdk::Chat,
    mcp::client::{Mcp, accept, with_forms},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Protocol {
    Agent,
    AgUi,
    ThreadApi,
    AiSdk,
    OpenAi,
    LangGraph,
    Mcp,
    A2a,
}

impl Protocol {
    pub(super) const ALL: [Self; 8] =
        [Self::Agent, Self::AgUi, Self::ThreadApi, Self::AiSdk, Self::OpenAi, Self::LangGraph, Self::Mcp, Self::A2a];
    pub(super) const OPTIONAL: [Self; 5] = [Self::AiSdk, Self::OpenAi, Self::LangGraph, Self::Mcp, Self::A2a];

    /// Without `thread`, it begins one.
    pub(super) async fn say(self, client: &Client, agent: &str, thread: Option<&str>, text: &str) -> Reply {
        let fresh = format!("id{}", fastrand::u64(..));
        let id = thread.unwrap_or(&fresh);
        let message = json!({ "id": fresh, "role": "user", "content": text });
        let (path, body) = match self {
            Self::Agent => return client.using(agent).wait(id, text).await,
            Self::AgUi => (agui(agent), json!({ "threadId": id, "runId": fresh, "messages": [message] })),
            Self::ThreadApi => {
                ("/api/runs".into(), json!({ "route": format!("/{agent}#agent"), "thread_id": thread, "input": text }))
            }
            Self::AiSdk => {
                let message = json!({ "id": fresh, "role": "user", "parts": [{ "type": "text", "text": text }] });
                (format!("/ai-sdk/{agent}"), json!({ "id": id, "message": message }))
            }
            Self::OpenAi => ("/v1/responses".into(), json!({ "model": agent, "conversation": thread, "input": text })),
            Self::LangGraph => (
                format!("/langgraph/threads/{id}/runs/wait"),
                json!({ "assistant_id": agent, "input": { "messages": [message] }, "if_not_exists": "create" }),
            ),
            Self::Mcp => {
                let call = json!({ "name": agent, "arguments": { "message": text, "thread_id": thread } });
                return Mcp::newer(client, json!({})).request("tools/call", call).await;
            }
            Self::A2a => (format!("/a2a/{agent}"), sending(text, json!({ "contextId": thread }))),
        };
        client.post(&path, body).await
    }

    /// Finds the one approval that `chat` waits for on `thread`, and gives it.
    pub(super) async fn approve(self, client: &Client, thread: &str) {
        let (path, body) = match self {
            Self::Agent => {
                let pending = client.pending(thread).await;
                (format!("/threads/{thread}/resume"), client.resume_body(&pending, "once"))
            }
            Self::AgUi => {
                let events = client.list(&format!("/threads/{thread}/events"), "events").await;
                let interrupt = &events.last().unwrap()["outcome"]["interrupts"][0]["id"];
                let resume = json!([{ "interruptId": interrupt, "status": "resolved", "payload": "once" }]);
                (agui("chat"), json!({ "threadId": thread, "runId": "r", "messages": [], "resume": resume }))
            }
            Self::ThreadApi => {
                let path = format!("/api/threads/{thread}/interrupts");
                let pending = client.list(&path, "interrupts").await;
                (path, json!({ "resume": [answer(&pending[0], "once")] }))
            }
            Self::AiSdk => {
                let mut body = Chat::new(client, "chat", thread).answering(true).await;
                body["id"] = thread.into();
                ("/ai-sdk/chat".into(), body)
            }
            Self::OpenAi => {
                let request = &client.list(&format!("/v1/conversations/{thread}/items"), "data").await[0]["id"];
                let input =
                    json!([{ "type": "mcp_approval_response", "approval_request_id": request, "approve": true }]);
                ("/v1/responses".into(), json!({ "model": "chat", "conversation": thread, "input": input }))
            }
            Self::LangGraph => (
                format!("/langgraph/threads/{thread}/runs/wait"),
                json!({ "assistant_id": "chat", "command": { "resume": { "decisions": [{ "type": "approve" }] } } }),
            ),
            Self::Mcp => {
                let (mcp, arguments) =
                    (Mcp::newer(client, with_forms()), json!({ "message": "", "thread_id": thread }));
                mcp.converse("chat", arguments, |_| accept(json!({}))).await;
                return;
            }
            Self::A2a => {
                let listed = client.post("/a2a/chat", rpc("ListTasks", json!({ "contextId": thread }))).await.ok();
                ("/a2a/chat".into(), sending("approve", json!({ "taskId": listed["result"]["tasks"][0]["id"] })))
            }
        };
        let reply = client.post(&path, body).await;
        assert!(reply.status < 300, "{self:?}: {} {}", reply.status, reply.text());
    }
}

fn agui(agent: &str) -> String {
    format!("/agui/%2F{agent}%23agent")
}
