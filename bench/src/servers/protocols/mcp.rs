//! MCP, in both generations. Neither streams text, so a turn is a call of the agent's tool and its whole result.

use futures_util::TryStreamExt;
use reqwest::{
    RequestBuilder, Response,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap},
};
use serde_json::{Value, json};
use uuid::Uuid;

use super::wire::{Wire, json_of};
use crate::{
    Result,
    script::{ANSWER, QUESTION},
    servers::answer::send,
};

pub(super) const WITH_SESSION: &str = "2025-11-25";
pub(super) const STATELESS: &str = "2026-07-28";

const SESSION_ID: &str = "mcp-session-id";

/// The outcome of the older generation's handshake.
pub(super) struct Session {
    /// The session's id, if the server gave one.
    headers: HeaderMap,
}

impl Session {
    pub(super) async fn open(wire: &Wire<'_>) -> Result<Self> {
        let params = json!({"protocolVersion": WITH_SESSION, "capabilities": {}, "clientInfo": client_info()});
        let response = send(post(wire, WITH_SESSION, &request("initialize", params))).await?;
        let mut headers = HeaderMap::new();
        if let Some(id) = response.headers().get(SESSION_ID) {
            headers.insert(SESSION_ID, id.clone());
        }
        result(wire, response).await?;
        let session = Self { headers };
        send(session.post(wire, &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))).await?;
        Ok(session)
    }

    pub(super) async fn turn(&self, wire: &Wire<'_>) -> Result {
        call(wire, self.post(wire, &request("tools/call", call_params(wire)))).await
    }

    fn post(&self, wire: &Wire<'_>, message: &Value) -> RequestBuilder {
        post(wire, WITH_SESSION, message).headers(self.headers.clone())
    }
}

pub(super) async fn stateless_turn(wire: &Wire<'_>) -> Result {
    let mut params = call_params(wire);
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientInfo": client_info(),
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let post = post(wire, STATELESS, &request("tools/call", params));
    call(wire, post.header("mcp-method", "tools/call").header("mcp-name", wire.agent())).await
}

async fn call(wire: &Wire<'_>, post: RequestBuilder) -> Result {
    let result = result(wire, send(post).await?).await?;
    if result["isError"] == true || result["content"][0]["text"] != *ANSWER {
        return Err(format!("a call had the wrong result: {result}").into());
    }
    Ok(())
}

/// The server may answer with JSON, or with a stream whose last message is the reply.
async fn result(wire: &Wire<'_>, response: Response) -> Result<Value> {
    let kind = response.headers().get(CONTENT_TYPE).ok_or("a reply has no content type")?;
    let mut reply = if kind.as_bytes().starts_with(b"text/event-stream") {
        let events: Vec<_> = wire.events(response).try_collect().await?;
        json_of(events.last().ok_or("a stream had no reply")?)?
    } else {
        wire.json(response).await?
    };
    Ok(reply.get_mut("result").map(Value::take).ok_or_else(|| format!("a request failed: {reply}"))?)
}

fn post(wire: &Wire<'_>, version: &str, message: &Value) -> RequestBuilder {
    let post = wire.post("/mcp", message).header(ACCEPT, "application/json, text/event-stream");
    post.header("mcp-protocol-version", version)
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": Uuid::now_v7().to_string(), "method": method, "params": params})
}

fn call_params(wire: &Wire<'_>) -> Value {
    json!({"name": wire.agent(), "arguments": {"message": QUESTION}})
}

fn client_info() -> Value {
    json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")})
}
