//! Makes a response.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{activity::Positions, id::ThreadId, json::Object, time::Micros};
use everthread_engine::Engine;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    events::{Events, Numbering},
    note::Note,
    object::{Echo, Head, ResponseObject},
    whole::Whole,
};
use crate::{
    auth::Caller,
    http::sse::{self, Frames},
    surfaces::openai::{
        ApiError, Result,
        fields::Ignored,
        ids,
        output::Output,
        transcript::Transcript,
        turn::{After, Delivery, Turn, read_body, read_format, read_tools},
    },
    transfer::Upload,
    wire::typed,
};

#[derive(Deserialize, ToSchema)]
#[schema(as = NewOpenAiResponse)]
pub(super) struct Request {
    /// An agent or a workflow.
    model: String,
    /// Text, or a list of items.
    input: Value,
    previous_response_id: Option<String>,
    /// A thread's id, or `{id}`.
    conversation: Option<Value>,
    instructions: Option<String>,
    tools: Option<Vec<Value>>,
    tool_choice: Option<Value>,
    /// Its `format` may ask for JSON.
    text: Option<Value>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    stream: Option<bool>,
    background: Option<bool>,
    /// With `false`, the thread is deleted soon after its run is over.
    store: Option<bool>,
}

/// Start a run, or continue one that waits. Unless it is in the background, it is cancelled if the client disconnects.
#[utoipa::path(post, path = "/v1/responses", operation_id = "createOpenAiResponse", request_body = Request,
    responses((status = OK, description = "The response, or its events",
        content((ResponseObject = "application/json"), ("text/event-stream")))))]
pub(super) async fn create(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Response> {
    let (body, mut ignored) = read_body(&mut upload, &mut caller).await?;
    let (turn, note, echo) = typed::<Request>(body)?.read(&mut ignored)?;
    let (metadata, store, delivery) = (turn.metadata.clone(), turn.store, turn.delivery);
    let started = turn.submit(&engine, &mut caller, &mut ignored).await?;
    drop(upload);

    let (id, model) = (ids::response(&started.segment), started.source.model.clone());
    let head = Head { id, model, note, candidates: Vec::new(), metadata, store, is_queued: false, echo };
    let (positions, numbering) = match delivery.is_background {
        true => (Positions::after(None).in_fixed_pieces(), Numbering::Positions),
        false => (Positions::after(None), Numbering::Count(0)),
    };
    let output = Output::new(started.source.clone(), started.has_schema, positions);
    let headers = (ignored, started.thread_header());
    let answer = if delivery.is_streamed {
        let (playback, heartbeat) = (started.play(&engine, &caller).await?, engine.catalog().config().server.heartbeat);
        sse::play(Frames::default(), playback, Events { head, output, numbering }, heartbeat)
    } else if delivery.is_background {
        Json(head.with(&[], None)).into_response()
    } else {
        Whole::gather(head, output, started.play(&engine, &caller).await?).await?.if_answered().into_response()
    };
    Ok((headers, answer).into_response())
}

impl Request {
    fn read(self, ignored: &mut Ignored) -> Result<(Turn, Note, Echo)> {
        let Self { previous_response_id, instructions, tool_choice, text, .. } = self;
        let conversation = self.conversation.as_ref().map(conversation_id).transpose()?;
        let after = match (&previous_response_id, &conversation) {
            (None, None) => After::Nothing,
            (Some(previous), None) => After::Response(ids::segment_of(previous)?),
            (None, Some(id)) => After::Conversation(id.clone()),
            (Some(_), Some(_)) => return Err(ApiError::invalid("conversation", "excludes `previous_response_id`")),
        };
        let (store, is_background) = (self.store.unwrap_or(true), self.background.unwrap_or(false));
        if is_background && !store {
            return Err(ApiError::invalid("store", "must be true for a response in the background"));
        }
        let schema = read_format(text.as_ref().map_or(&Value::Null, |text| &text["format"]), "text.format")?;
        let note =
            Note { at: Micros::now(), previous_response_id, conversation, is_background, has_schema: schema.is_some() };
        let tools = self.tools.unwrap_or_default();
        let turn = Turn {
            model: self.model,
            after,
            transcript: Transcript::of_input(self.input, ignored)?,
            instructions: instructions.iter().filter(|text| !text.is_empty()).cloned().collect(),
            tools: read_tools(&tools, tool_choice.as_ref())?,
            schema,
            metadata: self.metadata.unwrap_or_default(),
            notes: note.to_notes(),
            store,
            delivery: Delivery { is_streamed: self.stream.unwrap_or(false), is_background },
        };
        Ok((turn, note, Echo { instructions, tools, tool_choice, text }))
    }
}

fn conversation_id(given: &Value) -> Result<ThreadId> {
    let id = given.as_str().or(given["id"].as_str()).map(ThreadId::from).filter(ThreadId::is_acceptable);
    id.ok_or_else(|| ApiError::invalid("conversation", "must be a conversation's id"))
}
