//! Just enough of an MCP client to see what is on the wire.

use std::sync::atomic::{AtomicU64, Ordering};

use everthread_testkit::*;
use reqwest::RequestBuilder;

const OLDER: &str = "2025-11-25";
const NEWER: &str = "2026-07-28";

#[derive(Clone)]
pub(crate) struct Mcp {
    http: Client,
    /// `None` in the newer generation.
    session: Option<String>,
    capabilities: Value,
}

/// A tool call's stream.
pub(crate) struct Calling {
    pub(crate) id: u64,
    pub(crate) stream: Sse,
    /// How many of its frames have been looked at.
    seen: usize,
}

pub(crate) fn with_forms() -> Value {
    json!({ "elicitation": {} })
}

pub(crate) fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

pub(crate) fn decline() -> Value {
    json!({ "action": "decline" })
}

/// A result's first block.
#[track_caller]
pub(crate) fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

#[track_caller]
pub(crate) fn thread_of(result: &Value) -> &str {
    result["structuredContent"]["thread_id"].as_str().unwrap_or_else(|| panic!("no thread in {result}"))
}

pub(crate) fn status(result: &Value) -> &Value {
    &result["structuredContent"]["status"]
}

impl Mcp {
    pub(crate) async fn older(http: &Client, capabilities: Value) -> Self {
        let client = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": OLDER, "capabilities": capabilities, "clientInfo": client });
        let body = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        let reply = Reply::to(post(http).json(&body)).await;
        let session = Some(reply.header("mcp-session-id").into());
        assert_eq!(reply.ok()["result"]["protocolVersion"], OLDER);
        Self { http: http.clone(), session, capabilities }
    }

    pub(crate) fn newer(http: &Client, capabilities: Value) -> Self {
        Self { http: http.clone(), session: None, capabilities }
    }

    pub(crate) async fn both(http: &Client, capabilities: Value) -> [Self; 2] {
        [Self::older(http, capabilities.clone()).await, Self::newer(http, capabilities)]
    }

    /// The same session, with another server or another credential.
    pub(crate) fn through(&self, http: &Client) -> Self {
        Self { http: http.clone(), ..self.clone() }
    }

    pub(crate) async fn request(&self, method: &str, params: Value) -> Reply {
        Reply::to(self.sending(json!({ "id": 0, "method": method, "params": params }))).await
    }

    pub(crate) async fn begin(&self, tool: &str, arguments: Value) -> Calling {
        self.begin_with(json!({ "name": tool, "arguments": arguments })).await
    }

    pub(crate) async fn begin_with(&self, params: Value) -> Calling {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let stream = Sse::open(self.sending(json!({ "id": id, "method": "tools/call", "params": params }))).await;
        Calling { id, stream, seen: 0 }
    }

    /// The result of a call that asks nothing within its stream.
    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        let body = String::from_utf8(reply.bytes).unwrap();
        let last = body.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap_or(&body);
        last.parse::<Value>().unwrap().get("result").unwrap_or_else(|| panic!("no result in {body}")).clone()
    }

    /// The result of a call whose forms `fill` fills in, in either generation.
    pub(crate) async fn converse(&self, tool: &str, arguments: Value, mut fill: impl FnMut(&Value) -> Value) -> Value {
        let mut calling = self.begin(tool, arguments.clone()).await;
        loop {
            let mut message =
                calling.until(|it| it["method"] == "elicitation/create" || it["result"].is_object()).await;
            if let Some(requests) = message["result"]["inputRequests"].as_object() {
                let responses = requests.iter().map(|(key, request)| (key, fill(&request["params"]))).collect();
                calling = self.again(tool, &arguments, &message["result"], responses).await;
            } else if message["result"].is_object() {
                return message["result"].take();
            } else {
                assert_eq!(self.answer(&message, fill(&message["params"])).await.status, 202);
            }
        }
    }

    /// Repeats a call of the newer generation, with responses to what it has `asked`.
    pub(crate) async fn again(&self, tool: &str, arguments: &Value, asked: &Value, responses: Value) -> Calling {
        let state = &asked["requestState"];
        self.begin_with(
            json!({ "name": tool, "arguments": arguments, "requestState": state, "inputResponses": responses }),
        )
        .await
    }

    pub(crate) async fn answer(&self, elicitation: &Value, result: Value) -> Reply {
        self.send(json!({ "id": elicitation["id"], "result": result })).await
    }

    pub(crate) async fn cancel(&self, calling: &Calling) {
        let notification = json!({ "method": "notifications/cancelled", "params": { "requestId": calling.id } });
        assert_eq!(self.send(notification).await.status, 202);
    }

    pub(crate) async fn send(&self, message: Value) -> Reply {
        Reply::to(self.sending(message)).await
    }

    /// Drops a call's stream, and asks for the rest.
    pub(crate) async fn resume(&self, calling: Calling) -> Calling {
        let (id, last) = (calling.id, calling.stream.last_id.clone().unwrap());
        drop(calling);
        let request = self.in_session(self.http.request(Method::GET, "/mcp")).header("last-event-id", last);
        Calling { id, stream: Sse::open(request).await, seen: 0 }
    }

    fn sending(&self, mut message: Value) -> RequestBuilder {
        message["jsonrpc"] = "2.0".into();
        if self.session.is_some() {
            return self.in_session(post(&self.http)).json(&message);
        }
        let meta = &mut message["params"]["_meta"];
        meta["io.modelcontextprotocol/protocolVersion"] = NEWER.into();
        meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        let mut request = post(&self.http).header("mcp-protocol-version", NEWER);
        if let Some(name) = message["params"]["name"].as_str() {
            request = request.header("mcp-name", name);
        }
        request.header("mcp-method", message["method"].as_str().unwrap()).json(&message)
    }

    fn in_session(&self, request: RequestBuilder) -> RequestBuilder {
        request.header("mcp-session-id", self.session.as_ref().unwrap()).header("mcp-protocol-version", OLDER)
    }
}

impl Calling {
    pub(crate) async fn elicitation(&mut self) -> Value {
        self.notified("elicitation/create").await
    }

    pub(crate) async fn notified(&mut self, method: &str) -> Value {
        self.until(|message| message["method"] == method).await
    }

    pub(crate) async fn result(&mut self) -> Value {
        let mut response = self.until(|message| message["result"].is_object()).await;
        assert_eq!(response["id"], self.id);
        response["result"].take()
    }

    async fn until(&mut self, holds: impl Fn(&Value) -> bool) -> Value {
        let seen = self.seen;
        self.stream.until_true(|stream| stream.frames[seen..].iter().any(|(_, message)| holds(message))).await;
        self.seen = self.stream.frames.len();
        self.stream.frames[self.seen - 1].1.clone()
    }
}

fn post(http: &Client) -> RequestBuilder {
    http.request(Method::POST, "/mcp").header("accept", "application/json, text/event-stream")
}
