//! Chat completions. Each gets a new thread, with the request's messages as its history.

mod reply;
mod wire;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::{Activity, Positions},
    json::Object,
    time::Micros,
};
use everthread_engine::{Engine, Playback};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use self::{
    reply::{Piece, Reply},
    wire::{Choice, Completion, Head, Said, TokenUsage},
};
use super::{
    ErrorBody, Result,
    output::Output,
    transcript::Transcript,
    turn::{After, Delivery, Turn, read_body, read_format, read_tools},
};
use crate::{
    auth::Caller,
    http::{
        Fault,
        sse::{self, Encoder, Frames},
    },
    transfer::Upload,
    wire::typed,
};

#[derive(Deserialize, ToSchema)]
#[schema(as = NewOpenAiChatCompletion)]
pub(super) struct Request {
    /// An agent or a workflow.
    model: String,
    messages: Vec<Value>,
    stream: Option<bool>,
    #[schema(value_type = Option<Object>)]
    stream_options: Option<StreamOptions>,
    tools: Option<Vec<Value>>,
    tool_choice: Option<Value>,
    response_format: Option<Value>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    /// With `false`, the thread is deleted soon after its run is over.
    store: Option<bool>,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

struct Chat {
    head: Head,
    output: Output,
    reply: Reply,
    wants_usage: bool,
}

/// Answer a list of messages on a new thread. The run is cancelled if the client disconnects.
#[utoipa::path(post, path = "/v1/chat/completions", operation_id = "createOpenAiChatCompletion",
    request_body = Request,
    responses((status = OK, description = "The completion, or its chunks",
        content((Object = "application/json"), ("text/event-stream")))))]
pub(super) async fn create(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Response> {
    let (body, mut ignored) = read_body(&mut upload, &mut caller).await?;
    let request: Request = typed(body)?;
    let wants_usage = request.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true));
    let turn = request.into_turn()?;
    let (is_streamed, wants_json) = (turn.delivery.is_streamed, turn.schema.is_some());
    let started = turn.submit(&engine, &mut caller, &mut ignored).await?;
    drop(upload);

    let head = Head {
        id: format!("chatcmpl-{}", started.segment),
        created: Micros::now().seconds(),
        model: started.source.model.clone(),
    };
    let output = Output::new(started.source.clone(), started.has_schema, Positions::after(None));
    let chat = Chat { head, output, reply: Reply::new(started.thread.clone(), wants_json), wants_usage };
    let headers = (ignored, started.thread_header());
    let playback = started.play(&engine, &caller).await?;
    let answer = match is_streamed {
        true => sse::play(Frames::default(), playback, chat, engine.catalog().config().server.heartbeat),
        false => chat.whole(playback).await.into_response(),
    };
    Ok((headers, answer).into_response())
}

impl Request {
    fn into_turn(self) -> Result<Turn> {
        let (transcript, instructions) = Transcript::of_messages(&self.messages)?;
        Ok(Turn {
            model: self.model,
            after: After::Nothing,
            transcript,
            instructions,
            tools: read_tools(&self.tools.unwrap_or_default(), self.tool_choice.as_ref())?,
            schema: read_format(&self.response_format.unwrap_or_default(), "response_format")?,
            metadata: self.metadata.unwrap_or_default(),
            notes: Object::new(),
            store: self.store.unwrap_or(true),
            delivery: Delivery { is_streamed: self.stream.unwrap_or(false), is_background: false },
        })
    }
}

impl Chat {
    async fn whole(mut self, mut playback: Playback) -> Result<Response> {
        let (mut said, mut end) = (Said::default(), None);
        while !playback.is_over() {
            let mut gather = self.reply.telling(|piece| match piece {
                Piece::Said(more) => said.extend(more),
                Piece::Ended(ended) => end = Some(ended),
            });
            playback.step(&mut |activity| self.output.push(activity, &mut gather)).await;
        }
        let (reason, usage) = end.ok_or(Fault::Bug)??;
        let choices = &[Choice::whole(said, reason)];
        let usage = Some(TokenUsage::from(usage));
        Ok(Json(Completion { head: &self.head, object: "chat.completion", choices, usage }).into_response())
    }
}

impl Encoder for Chat {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        let head = &self.head;
        let mut send = self.reply.telling(|piece| match piece {
            Piece::Said(said) => frames.data(&head.chunk(&[Choice::delta(said, None)], None)),
            Piece::Ended(Ok((reason, usage))) => {
                frames.data(&head.chunk(&[Choice::delta(Said::default(), Some(reason))], None));
                if self.wants_usage {
                    frames.data(&head.chunk(&[], Some(usage.into())));
                }
                frames.done();
            }
            Piece::Ended(Err(error)) => frames.data(&ErrorBody { error }),
        });
        self.output.push(activity, &mut send);
    }
}
