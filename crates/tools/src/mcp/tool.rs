//! Lists and calls a server's tools, in our own terms.

use std::sync::Arc;

use everthread_app::McpServer;
use everthread_core::{
    json::Object,
    message::{Media, Source, ToolSpec},
};
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ResourceContents, Tool},
};
use serde_json::{Value, json};

use super::{http, secrets::Secrets};

/// What providers take. Anything else in a history would have every later request refused.
const MEDIA_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];
/// As Base64, for all the media of one result.
const MAX_MEDIA_BYTES: usize = 5 << 20;

pub struct RemoteTool {
    /// Named `server.tool`.
    pub spec: ToolSpec,
    pub title: Option<String>,
    pub idempotent: bool,
}

pub struct Returned {
    /// Text, or structured content.
    pub value: Value,
    pub media: Vec<Media>,
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The server's own words.
    #[error("{0}")]
    Failed(String),
    #[error("The MCP server is unavailable or refused the request, so the call was not made")]
    Unreachable,
    /// The call may have had its effect.
    #[error("The MCP server gave no answer that could be read.")]
    Lost,
}

/// Sorted by name, so that an interrupt stays the same and providers can cache it.
pub(super) async fn list(peer: &Peer<RoleClient>, server: &McpServer) -> Result<Arc<[RemoteTool]>, String> {
    let mut tools = peer.list_all_tools().await.map_err(|error| describe(&error))?;
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools.dedup_by(|a, b| a.name == b.name);
    Ok(tools.into_iter().map(|tool| RemoteTool::new(tool, server)).collect())
}

pub(super) async fn call(
    peer: &Peer<RoleClient>,
    name: &str,
    args: Object,
    secrets: &Secrets,
) -> Result<Returned, CallError> {
    let failed = |words: &str| CallError::Failed(secrets.hide(words));
    let error = match peer.call_tool_once(CallToolRequestParams::new(name.to_owned()).with_arguments(args)).await {
        Ok(CallToolResponse::Complete(result)) => return Returned::read(result).map_err(|words| failed(&words)),
        Ok(_) => return Err(CallError::Failed("The tool asks for further input, which it cannot be given".into())),
        Err(ServiceError::McpError(error)) => return Err(failed(&error.message)),
        Err(error) => error,
    };
    tracing::warn!(tool = name, reason = secrets.hide(&describe(&error)), "a call to an MCP server failed");
    Err(match error {
        ServiceError::TransportSend(error) if http::was_refused(&error) => CallError::Unreachable,
        _ => CallError::Lost,
    })
}

fn describe(error: &ServiceError) -> String {
    if let ServiceError::TransportSend(error) = error { http::describe(error) } else { error.to_string() }
}

impl RemoteTool {
    fn new(tool: Tool, server: &McpServer) -> Self {
        let mut parameters = Arc::unwrap_or_clone(tool.input_schema);
        // Some providers refuse a schema that lacks either.
        parameters.entry("type").or_insert("object".into());
        parameters.entry("properties").or_insert(json!({}));
        let (hints, description) = (tool.annotations.unwrap_or_default(), tool.description.unwrap_or_default().into());
        Self {
            spec: ToolSpec { name: server.qualify(&tool.name), description, parameters: parameters.into() },
            title: tool.title.or(hints.title),
            idempotent: hints.idempotent_hint == Some(true) || hints.read_only_hint == Some(true),
        }
    }
}

impl Returned {
    fn read(result: CallToolResult) -> Result<Self, String> {
        let mut content = Content::default();
        result.content.into_iter().for_each(|block| content.add(block));
        let text = content.lines.join("\n");
        // Beside a file, structured content tends to repeat its bytes.
        let value = match result.structured_content.filter(|_| !content.has_files) {
            _ if result.is_error == Some(true) && !text.is_empty() => return Err(text),
            Some(structured) => unwrapped(structured, &text),
            None => text.into(),
        };
        match result.is_error {
            Some(true) if value == "" => Err("The tool failed, and gave no reason".into()),
            Some(true) => Err(value.to_string()),
            _ => Ok(Self { value, media: content.media }),
        }
    }
}

/// Servers put a plain value in an object such as `{"result": 5}` only because the protocol asked for one.
fn unwrapped(structured: Value, text: &str) -> Value {
    let only = structured.as_object().filter(|object| object.len() == 1).and_then(|object| object.values().next());
    let is_text = |value: &&Value| *value == text || text.parse::<Value>().is_ok_and(|parsed| parsed == **value);
    only.filter(is_text).cloned().unwrap_or(structured)
}

#[derive(Default)]
struct Content {
    lines: Vec<String>,
    media: Vec<Media>,
    media_bytes: usize,
    has_files: bool,
}

impl Content {
    fn add(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(block) => self.lines.push(block.text),
            ContentBlock::Image(image) => self.add_file(image.mime_type, image.data),
            ContentBlock::Audio(audio) => self.add_file(audio.mime_type, audio.data),
            ContentBlock::ResourceLink(link) => self.lines.push(format!("[{}]({})", link.name, link.uri)),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => self.lines.push(text),
                ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                    self.add_file(mime_type.unwrap_or_else(|| "application/octet-stream".into()), blob);
                }
                _ => self.lines.push("[Left out: a resource of an unknown kind]".into()),
            },
            _ => self.lines.push("[Left out: content of an unknown kind]".into()),
        }
    }

    fn add_file(&mut self, mime_type: String, data: String) {
        self.has_files = true;
        if MEDIA_TYPES.contains(&mime_type.as_str()) && self.media_bytes + data.len() <= MAX_MEDIA_BYTES {
            self.media_bytes += data.len();
            self.media.push(Media { mime_type, name: None, source: Source::Base64(data) });
        } else {
            self.lines.push(format!("[Left out: {mime_type}, about {} bytes]", data.len() / 4 * 3));
        }
    }
}
