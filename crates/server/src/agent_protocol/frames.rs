//! The engine's events as this protocol's frames.

use std::ops::ControlFlow;

use everthread_core::{CallId, Channel, Entry, Event, MessageId, Object, Outcome};
use everthread_engine::Detached;
use serde::Serialize;

use super::{
    envelope::{Envelope, UsageMetadata},
    state::Values,
};
use crate::sse::{Encoder, Frames};

/// A frame of a turn. It serialises as its data; [`Frame::name`] is its event type.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Frame<'a> {
    Chunk(&'a str),
    Reasoning(&'a str),
    ToolCallArgs {
        id: &'a CallId,
        name: &'a str,
        delta: &'a str,
        message_id: &'a MessageId,
    },
    Usage {
        provider: &'a str,
        model: &'a str,
        #[serde(rename = "usage_metadata")]
        counts: UsageMetadata,
    },
    MessageEnd {
        message_id: &'a MessageId,
    },
    ToolCall {
        id: &'a CallId,
        name: &'a str,
        input: Object,
        message_id: &'a MessageId,
    },
    ToolResult {
        id: &'a CallId,
        name: &'a str,
        output: Box<Envelope<'a>>,
    },
}

impl<'a> Frame<'a> {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Chunk(_) => "chunk",
            Self::Reasoning(_) => "reasoning",
            Self::ToolCallArgs { .. } => "tool_call_args",
            Self::Usage { .. } => "usage",
            Self::MessageEnd { .. } => "message_end",
            Self::ToolCall { .. } => "tool_call",
            Self::ToolResult { .. } => "tool_result",
        }
    }

    /// Hands `emit` the frames for an event, other than the run's end.
    pub(super) fn each(event: &'a Event, emit: &mut impl FnMut(Self)) {
        match event {
            Event::Delta(writing, delta) => emit(match &delta.channel {
                Channel::Text => Self::Chunk(&delta.text),
                Channel::Reasoning => Self::Reasoning(&delta.text),
                Channel::Arguments { call, tool } => {
                    Self::ToolCallArgs { id: call, name: tool, delta: &delta.text, message_id: &writing.id }
                }
            }),
            Event::Stored(entry) => Self::each_stored(entry, emit),
            Event::Settled(..) => {}
        }
    }

    fn each_stored(entry: &'a Entry, emit: &mut impl FnMut(Self)) {
        let Some(message) = entry.message() else { return };
        let message_id = &message.id;
        if let Some(reply) = &message.reply {
            if let Some(usage) = reply.usage {
                emit(Self::Usage { provider: &reply.provider, model: &reply.model, counts: usage.into() });
            }
            if !message.text().is_empty() || !message.reasoning().is_empty() {
                emit(Self::MessageEnd { message_id });
            }
        }
        for call in message.calls() {
            emit(Self::ToolCall { id: &call.id, name: &call.name, input: call.args().unwrap_or_default(), message_id });
        }
        if let Some((result, output)) = message.result.as_ref().zip(Envelope::of(entry)) {
            emit(Self::ToolResult { id: &result.call, name: &result.tool, output: Box::new(output) });
        }
    }
}

#[derive(Serialize)]
pub(super) struct Done<'a> {
    pub(super) output: Option<Output<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Output<'a> {
    Values(Values<'a>),
    Failed { error: String },
    Cancelled { cancelled: bool },
}

#[derive(Serialize)]
pub(super) struct Detachment {
    pub(super) reason: &'static str,
}

/// Encodes one run, up to its `done`.
pub(super) struct RunEncoder;

impl Encoder for RunEncoder {
    fn event(&mut self, event: &Event, frames: &mut Frames) -> ControlFlow<()> {
        Frame::each(event, &mut |frame| frames.event(frame.name(), &frame));
        let Event::Settled(end, history) = event else { return ControlFlow::Continue(()) };
        let output = match (&end.outcome, end.outcome.error()) {
            (Outcome::Cancelled, _) => Output::Cancelled { cancelled: true },
            (_, Some(error)) => Output::Failed { error },
            (_, None) => Output::Values(Values::of(history)),
        };
        frames.event("done", &Done { output: Some(output) });
        ControlFlow::Break(())
    }

    fn detached(&mut self, why: Detached, frames: &mut Frames) {
        let reason = match why {
            Detached::Overflow => "overflow",
            Detached::Handover => "handover",
            Detached::Deleted => "deleted",
        };
        frames.event("detached", &Detachment { reason });
    }
}
