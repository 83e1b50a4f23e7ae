//! Reading, sending and deleting messages (§11 to §13).

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use everthread_app::decode_base64;
use everthread_core::{
    self as core,
    file::File,
    id::{MessageId, ThreadId},
    message::{Part, Role},
};
use everthread_engine::{Dedupe, Engine, Error, IfBusy, Input, MessageFilter, Submission, Supersedes};
use everthread_views::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use utoipa::ToSchema;

use super::{Result, read_body_within, routed, typed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, Query, body::idempotency_key},
    transfer::{Upload, crunch},
};

const DEFAULT_PAGE: usize = 100;

#[derive(Serialize, ToSchema)]
struct MessagesPage<'a> {
    messages: Vec<Message<'a>>,
    total: usize,
    #[serde(rename = "hasMore")]
    has_more: bool,
}

#[derive(Deserialize, ToSchema)]
struct SendMessage {
    #[schema(inline)]
    role: Sender,
    content: Option<String>,
    attachments: Option<Vec<Attachment>>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Sender {
    User,
    Assistant,
    System,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    name: String,
    mime_type: String,
    /// Base64.
    data: String,
    #[schema(value_type = Option<f64>)]
    width: Option<Number>,
    #[schema(value_type = Option<f64>)]
    height: Option<Number>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct MessageQueued {
    status: &'static str,
    message_id: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Success {
    success: bool,
}

impl Success {
    pub(super) const TRUE: Self = Self { success: true };
}

/// Read a page of messages, oldest first. Those that still wait come last.
#[utoipa::path(get, path = "/api/threads/{thread_id}/messages", operation_id = "listMessages",
    params(
        ("thread_id" = String, Path), ("limit" = Option<u32>, Query), ("offset" = Option<u32>, Query),
        ("order" = Option<String>, Query, description = "desc selects from the newest, and asc from the oldest"),
        ("includeSilent" = Option<bool>, Query), ("depth" = Option<u32>, Query),
    ),
    responses((status = OK, body = MessagesPage)))]
pub(super) async fn list(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Response> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    let (limit, offset) = query.page(DEFAULT_PAGE)?;
    let from_end = query.choice("order", &[("asc", false), ("desc", true)])?.unwrap_or(true);
    let filter = MessageFilter {
        max_depth: query.depth()?,
        include_silent: query.flag("includeSilent"),
        from_end,
        limit,
        offset,
    };
    let page = thread.messages(&filter).await?;
    let messages = page.items.iter().filter_map(Message::of).collect();
    let (total, has_more, bytes) = (page.total, page.has_more(offset), thread.head().extent.bytes);
    // The page's likely share of the thread.
    let bytes = bytes / total.max(1) * page.items.len();
    Ok(crunch(bytes, || Json(MessagesPage { messages, total, has_more }).into_response()))
}

/// Read one message.
#[utoipa::path(get, path = "/api/threads/{thread_id}/messages/{message_id}", operation_id = "readMessage",
    params(("thread_id" = String, Path), ("message_id" = String, Path)), responses((status = OK, body = Message)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
) -> Result<Response> {
    let entry = routed(engine.thread_for_read(&caller, &id).await?)?.message(&message).await?;
    Ok(Json(Message::of(&entry).ok_or(Error::MessageNotFound)?).into_response())
}

/// Send a message. It is on disk when this answers, and waits its turn if the thread is busy.
#[utoipa::path(post, path = "/api/threads/{thread_id}/messages", operation_id = "sendMessage",
    params(("thread_id" = String, Path), ("Idempotency-Key" = Option<String>, Header)),
    request_body = SendMessage, responses((status = ACCEPTED, body = MessageQueued)))]
pub(super) async fn send(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
    mut upload: Upload,
) -> Result<(StatusCode, Json<MessageQueued>)> {
    let accepted = match engine.thread_for_update(&caller, &id).await {
        Err(Error::AccessDenied) => {
            let thread = routed(engine.thread_for_assist(&caller, &id).await?)?;
            thread.submit(submission(read_message(&mut upload).await?, &headers)?).await?
        }
        thread => {
            let (mut thread, body) = (routed(thread?)?, read_message(&mut upload).await?);
            thread.note_body(&body);
            thread.submit(submission(body, &headers)?).await?
        }
    };
    let id = accepted.message.ok_or(Fault::Bug)?;
    Ok((StatusCode::ACCEPTED, Json(MessageQueued { status: "queued", message_id: id.to_string() })))
}

async fn read_message(upload: &mut Upload) -> Result<Value, Fault> {
    read_body_within(upload, (upload.limits().message_body, "limits.message_body")).await
}

fn submission(body: Value, headers: &HeaderMap) -> Result<Submission, Fault> {
    let request = SendMessage::read(body)?;
    Ok(Submission {
        dedupe: idempotency_key(headers)?.map_or(Dedupe::None, Dedupe::MessageKey),
        input: request.into_input()?,
        if_busy: IfBusy::Join,
        supersedes: Supersedes::OwnersInterrupts,
        ..Submission::default()
    })
}

/// Delete a message, with the results of its calls and its attachments.
#[utoipa::path(delete, path = "/api/threads/{thread_id}/messages/{message_id}", operation_id = "deleteMessage",
    params(("thread_id" = String, Path), ("message_id" = String, Path)), responses((status = OK, body = Success)))]
pub(super) async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
) -> Result<Json<Success>> {
    let found = routed(engine.thread_for_update(&caller, &id).await?)?.delete_message(&message).await?;
    if found { Ok(Json(Success::TRUE)) } else { Err(Error::MessageNotFound.into()) }
}

impl SendMessage {
    fn read(body: Value) -> Result<Self, Fault> {
        // serde would also read an object as the name of a variant, and a list as a struct's fields in order.
        if body["role"].is_object() {
            return Err(Fault::invalid("`role` must be one of `user`, `assistant`, `system`"));
        }
        match body["attachments"].as_array().into_iter().flatten().position(Value::is_array) {
            Some(index) => Err(Fault::invalid(format!("`attachments[{index}]` must be an object"))),
            None => typed(body),
        }
    }

    fn into_input(self) -> Result<Input, Fault> {
        let attachments = self.attachments.unwrap_or_default();
        if attachments.is_empty() && self.content.as_ref().is_none_or(|text| text.trim().is_empty()) {
            return Err(Fault::invalid("A message needs `content` or `attachments`"));
        }
        let role = match self.role {
            Sender::User => Role::User,
            Sender::Assistant => Role::Assistant,
            Sender::System => Role::System,
        };
        let (mut message, mut files) =
            (core::message::Message::new(role, Vec::from_iter(self.content.map(Part::Text))), Vec::new());
        for (index, attachment) in attachments.into_iter().enumerate() {
            let stored =
                attachment.into_file().map_err(|wrong| Fault::invalid(format!("`attachments[{index}].{wrong}")));
            let (attachment, file) = stored?;
            files.push((attachment.path.clone(), file));
            message.attachments.push(attachment);
        }
        Ok(Input { messages: vec![message.into()], files, ..Input::default() })
    }
}

impl Attachment {
    fn into_file(self) -> Result<(core::message::Attachment, File), &'static str> {
        let Self { name, mime_type, data, width, height } = self;
        let bytes = decode_base64(&data).ok_or("data` is not valid base64")?;
        // A browser gives a file of a kind that it does not know no type at all.
        let mime_type = Some(mime_type.trim()).filter(|given| !given.is_empty()).unwrap_or("application/octet-stream");
        if !mime_type.is_ascii() || mime_type.len() > 255 || HeaderValue::from_str(mime_type).is_err() {
            return Err("mimeType` is not a media type");
        }
        let (attachment, file) = core::message::Attachment::new(name, mime_type, bytes);
        Ok((core::message::Attachment { width, height, ..attachment }, file))
    }
}
