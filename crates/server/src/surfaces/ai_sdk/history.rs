//! A chat as UI messages, for a page that has been reloaded.

use axum::{
    Json,
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::Projector,
    id::{CallId, ThreadId},
    message::{Attachment, Part, Role},
};
use everthread_engine::Engine;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    Result,
    chunks::{Chunk, Data},
    if_begun,
    reader::Reader,
    translator::Translator,
    turns::{Opening, run_of},
};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::chat,
};

#[derive(Default, Serialize, ToSchema)]
#[schema(as = AiSdkChat)]
struct Chat {
    /// UI messages, oldest first.
    #[schema(value_type = Vec<Object>)]
    messages: Vec<StoredMessage>,
    /// Whether the last answer is still in flight.
    running: bool,
    /// Whether there are earlier turns than these.
    truncated: bool,
}

#[derive(Serialize)]
struct StoredMessage {
    id: String,
    role: Role,
    parts: Vec<Value>,
    #[serde(skip_serializing_if = "Value::is_null")]
    metadata: Value,
}

/// Read a chat's newest turns as UI messages. A chat that has not begun has none.
#[utoipa::path(get, path = "/ai-sdk/{agent_id}/{thread_id}/messages", operation_id = "getAiSdkMessages",
    params(("agent_id" = String, Path), ("thread_id" = String, Path)), responses((status = OK, body = Chat)))]
pub(super) async fn read(
    Caller(caller): Caller,
    State(engine): State<Engine>,
    Addressed((agent_id, id)): Addressed<(String, ThreadId)>,
    headers: HeaderMap,
) -> Result<Response> {
    let reader = Reader::new(&engine, &caller, &agent_id, id, &headers)?;
    let Some(thread) = if_begun(engine.thread_for_activity(&caller, &reader.chat).await)? else {
        return Ok((NO_STORE, Json(Chat::default())).into_response());
    };

    let (head, history) = (thread.head(), thread.recent_history().await?);
    let mut chat = Chat { messages: Vec::new(), running: head.segment().is_some(), truncated: history.is_truncated() };
    for turn in history.turns() {
        let run = run_of(&turn, &history, head);
        let start = || Translator::for_stored(reader.clone(), run.clone());
        let mut translator = start();
        Projector::replay(&turn, head, |_, activity| {
            if let Some(opening) = Opening::of(activity) {
                chat.messages.extend(StoredMessage::of_user(opening));
                translator = start();
            }
            translator.push(activity, &mut |chunk| chat.take(chunk));
        });
    }
    Ok((NO_STORE, Json(chat)).into_response())
}

impl Chat {
    /// Does with a chunk what a client does.
    fn take(&mut self, chunk: Chunk<'_>) {
        if let Chunk::Start { message_id: Some(id) } = chunk {
            self.messages.push(StoredMessage::new(id, Role::Assistant, Vec::new()));
        } else if let Some(message) = self.messages.last_mut().filter(|last| last.role == Role::Assistant) {
            message.take(chunk);
        }
    }
}

impl StoredMessage {
    fn new(id: &str, role: Role, parts: Vec<Value>) -> Self {
        Self { id: id.into(), role, parts, metadata: Value::Null }
    }

    fn of_user(opening: Opening<'_>) -> Option<Self> {
        let text = |text: &str| json!({ "type": "text", "text": text });
        let message = match opening {
            Opening::Message(message) if message.silent => return None,
            Opening::Message(message) => message,
            Opening::Answer(_, value) => {
                return Some(Self::new(opening.id(), Role::User, vec![text(&chat::output_text(value))]));
            }
        };
        let content = message.parts.iter().filter_map(|part| match part {
            Part::Text(said) => Some(text(said)),
            Part::Media(media) => Some(json!(Chunk::File(media.into()))),
            Part::Reasoning(_) | Part::Call(_) | Part::Replay(_) => None,
        });
        let attached = message.attachments.iter().map(|Attachment { id, name, mime_type, path, size, .. }| {
            let file = json!({ "filename": name, "mediaType": mime_type, "path": path, "size": size });
            json!(Data::part("attachment", id, file))
        });
        let metadata = if message.metadata.is_empty() { Value::Null } else { message.metadata.clone().into() };
        Some(Self { metadata, ..Self::new(opening.id(), Role::User, content.chain(attached).collect()) })
    }

    fn take(&mut self, chunk: Chunk<'_>) {
        match chunk {
            Chunk::StartStep => self.parts.push(json!({ "type": "step-start" })),
            Chunk::TextStart { .. } => self.parts.push(json!({ "type": "text", "text": "", "state": "done" })),
            Chunk::ReasoningStart { id } => {
                self.parts.push(json!({ "type": "reasoning", "id": id, "text": "", "state": "done" }));
            }
            Chunk::TextDelta { delta, .. } => self.append("text", delta),
            Chunk::ReasoningDelta { delta, .. } => self.append("reasoning", delta),
            Chunk::File(_) | Chunk::Data(Data { transient: false, .. }) => self.parts.push(json!(chunk)),
            Chunk::ToolInputAvailable { tool_call_id, tool_name, input, provider_executed } => {
                let kind = format!("tool-{tool_name}");
                let fields = json!({ "type": kind, "input": input, "providerExecuted": provider_executed });
                self.update(tool_call_id, "input-available", fields);
            }
            Chunk::ToolApprovalRequest { approval_id, tool_call_id, reason, approval_descriptor } => {
                let approval = json!({ "id": approval_id, "requestReason": reason, "descriptor": approval_descriptor });
                self.update(tool_call_id, "approval-requested", json!({ "approval": approval }));
            }
            Chunk::ToolOutputAvailable { tool_call_id, output, .. } => {
                self.update(tool_call_id, "output-available", json!({ "output": output }));
            }
            Chunk::ToolOutputError { tool_call_id, error_text, .. } => {
                self.update(tool_call_id, "output-error", json!({ "errorText": error_text }));
            }
            Chunk::ToolOutputDenied { tool_call_id, approval_id } => {
                let approval = json!({ "id": approval_id, "approved": false });
                self.update(tool_call_id, "output-denied", json!({ "approval": approval }));
            }
            Chunk::Finish { message_metadata: Some(metadata), .. } => self.metadata = json!(metadata),
            Chunk::Error { error_text } => self.metadata = json!({ "error": error_text }),
            _ => {}
        }
    }

    fn append(&mut self, kind: &str, delta: &str) {
        let part = self.parts.iter_mut().rfind(|part| part["type"] == kind);
        if let Some(Value::String(text)) = part.map(|part| &mut part["text"]) {
            text.push_str(delta);
        }
    }

    /// Sets the state and `fields` of the call's part, which is made if need be.
    fn update(&mut self, call: &CallId, state: &str, mut fields: Value) {
        fields["state"] = state.into();
        fields["toolCallId"] = call.as_str().into();
        match (self.parts.iter_mut().rfind(|part| part["toolCallId"] == call.as_str()), fields) {
            (Some(Value::Object(part)), Value::Object(fields)) => part.extend(fields),
            (_, fields) => self.parts.push(fields),
        }
    }
}
