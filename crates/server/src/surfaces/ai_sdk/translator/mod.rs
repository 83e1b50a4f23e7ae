//! Turns a run's activities into the chunks of one assistant message. Streams and stored messages both come from here.

mod calls;
mod ending;

use everthread_core::{
    activity::{Activity, CallEnd, MessageRef, MessageSource},
    id::{CallId, MessageId, RunId},
    message::{Channel, Finish},
};
use serde_json::{Value, json};

use super::{
    chunks::{Chunk, Data},
    known::Known,
    reader::Reader,
    turns::{Opening, answer_id},
};
use crate::wire::chat;

type Out<'a> = dyn FnMut(Chunk<'_>) + 'a;

pub(super) struct Translator {
    reader: Reader,
    run: Option<RunId>,
    message_id: String,
    origin: Origin,
    skip: Option<Until>,
    progress: Progress,
    known: Known,
    /// The messages whose parts are being passed on.
    showing: Vec<MessageId>,
    /// How the latest reply ended.
    finish: Option<Finish>,
    /// The checked value of the latest answer.
    output: Option<Value>,
}

/// How the client comes by the message.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Streamed,
    /// It has the beginning, and has sent that back.
    Continued,
    /// It reads the message whole.
    Stored,
}

/// Where the client's message goes on. It has, or must not get, what comes before.
enum Until {
    Opening(MessageId),
    Call(CallId),
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// The message's id is not settled yet, since more of the user's messages may come.
    NotBegun,
    Begun,
    InStep,
}

impl Translator {
    pub(super) fn new(reader: Reader, run: Option<RunId>) -> Self {
        Self {
            reader,
            message_id: answer_id(run.as_ref(), None),
            run,
            origin: Origin::Streamed,
            skip: None,
            progress: Progress::NotBegun,
            known: Known::default(),
            showing: Vec::new(),
            finish: None,
            output: None,
        }
    }

    pub(super) fn for_stored(reader: Reader, run: Option<RunId>) -> Self {
        Self { origin: Origin::Stored, ..Self::new(reader, run) }
    }

    /// For a message of which the client holds everything up to `last_call`.
    pub(super) fn continuing(reader: Reader, id: &MessageId, known: Known, last_call: CallId) -> Self {
        let (origin, skip) = (Origin::Continued, Some(Until::Call(last_call)));
        Self { message_id: id.to_string(), origin, skip, known, ..Self::new(reader, None) }
    }

    /// Leaves out what comes before `opening`.
    pub(super) fn after(self, opening: Option<MessageId>) -> Self {
        let message_id = answer_id(self.run.as_ref(), opening.as_ref().map(MessageId::as_str));
        Self { message_id, skip: opening.map(Until::Opening), ..self }
    }

    pub(super) fn push(&mut self, activity: Activity<'_>, out: &mut Out<'_>) {
        match activity {
            Activity::PartDelta { message, channel, text, .. } if self.shows(message, channel) => {
                out(delta(message.id, channel, text));
            }
            Activity::PartStarted { message, channel, .. } if self.shows(message, channel) => {
                out(part_start(message.id, channel));
            }
            Activity::PartEnded { message, channel } if self.shows(message, channel) => {
                part_end(message.id, channel).into_iter().for_each(out);
            }
            Activity::CallEnded { call, end: CallEnd::Answered { message, result, .. } } => {
                self.end_call(call, message, result, out);
            }
            Activity::RunEnded(end) => self.end(end, out),
            _ if self.skips(activity) => {}
            _ if let Some(opening) = Opening::of(activity) => self.open(opening, out),
            Activity::MessageStarted(message) if chat::is_answer(message) => self.start_message(message, out),
            Activity::MessageEnded(message) => self.end_message(message, out),
            Activity::CallStarted(call) => self.start_call(call, out),
            Activity::InterruptRaised { interrupt, .. } => self.ask_question(interrupt, out),
            Activity::StateChanged(change) => {
                let data = json!({ "values": change.values, "isWhole": change.is_whole });
                out(Chunk::Data(Data::event("state", data)));
            }
            Activity::Custom(emitted) => out(Chunk::Data(Data::event(&emitted.name, emitted.data.clone()))),
            _ => {}
        }
    }

    /// Whether the activity lies before the point at which the client's message goes on.
    fn skips(&mut self, activity: Activity<'_>) -> bool {
        let (is_last_skipped, is_past) = match (&self.skip, activity) {
            (None, _) => return false,
            (Some(Until::Call(last)), Activity::CallStarted(call)) => (call.call.id == *last, false),
            // What is being written is new, also to a client whose last call the run does not have.
            (Some(Until::Call(_)), Activity::MessageStarted(message)) => {
                (false, message.lane.is_root() && matches!(message.source, MessageSource::Writing(_)))
            }
            // The message was stored by an earlier run, which broke off.
            (Some(Until::Opening(_)), Activity::RunStarted(Some(entry))) => {
                (false, entry.segment_start().is_some_and(|start| start.same_turn))
            }
            (Some(Until::Opening(own)), _) => {
                (false, Opening::of(activity).is_some_and(|opening| MessageId::from(opening.id()).is_copy_of(own)))
            }
            _ => (false, false),
        };
        self.skip.take_if(|_| is_last_skipped || is_past);
        !is_past
    }

    /// A stream cannot begin a second message, so what a user says while it goes on becomes a part of this one.
    fn open(&mut self, opening: Opening<'_>, out: &mut Out<'_>) {
        let text = match opening {
            _ if self.progress == Progress::NotBegun && self.origin != Origin::Continued => {
                self.message_id = answer_id(self.run.as_ref(), Some(opening.id()));
                return;
            }
            Opening::Message(message) if message.silent => return,
            Opening::Message(message) => message.text(),
            Opening::Answer(_, value) => chat::output_text(value),
        };
        self.begin(out);
        out(Chunk::Data(Data::part("user-message", opening.id(), json!({ "text": text }))));
    }

    fn begin(&mut self, out: &mut Out<'_>) {
        if self.progress == Progress::NotBegun {
            self.progress = Progress::Begun;
            out(Chunk::Start { message_id: Some(&self.message_id) });
        }
    }

    fn start_step(&mut self, out: &mut Out<'_>) {
        self.begin(out);
        self.finish_step(out);
        self.known.last_step.clear();
        self.progress = Progress::InStep;
        out(Chunk::StartStep);
    }

    fn finish_step(&mut self, out: &mut Out<'_>) {
        if self.progress == Progress::InStep {
            self.progress = Progress::Begun;
            out(Chunk::FinishStep);
        }
    }

    fn start_message(&mut self, message: MessageRef<'_>, out: &mut Out<'_>) {
        if matches!(message.source, MessageSource::Stored(_, stored) if stored.is_fragment()) {
            return;
        }
        if message.is_reply() {
            self.start_step(out);
        } else {
            self.begin(out);
        }
        self.showing.push(message.id.clone());
    }

    fn end_message(&mut self, message: MessageRef<'_>, out: &mut Out<'_>) {
        let Some(at) = self.showing.iter().position(|id| id == message.id) else { return };
        self.showing.swap_remove(at);
        if let MessageSource::Stored(_, stored) = message.source {
            stored.media().for_each(|media| out(Chunk::File(media.into())));
            self.finish = stored.reply.as_ref().map(|reply| reply.finish);
            self.output = stored.output.as_deref().cloned();
        }
    }

    /// A call to one of the client's tools is held back until the run waits for it, since the client runs what it gets.
    fn shows(&self, message: MessageRef<'_>, channel: &Channel) -> bool {
        self.showing.contains(message.id)
            && !matches!(channel, Channel::Arguments { tool, .. } if self.reader.is_client_tool(tool))
    }

    /// Adds text that no message holds.
    fn say(&mut self, id: &str, text: &str, out: &mut Out<'_>) {
        self.begin(out);
        out(Chunk::TextStart { id });
        out(Chunk::TextDelta { id, delta: text });
        out(Chunk::TextEnd { id });
    }
}

fn part_start<'a>(message: &'a MessageId, channel: &'a Channel) -> Chunk<'a> {
    match channel {
        Channel::Text => Chunk::TextStart { id: message.as_str() },
        Channel::Reasoning => Chunk::ReasoningStart { id: message.as_str() },
        Channel::Arguments { call, tool } => {
            Chunk::ToolInputStart { tool_call_id: call, tool_name: tool, provider_executed: true }
        }
    }
}

fn delta<'a>(message: &'a MessageId, channel: &'a Channel, delta: &'a str) -> Chunk<'a> {
    match channel {
        Channel::Text => Chunk::TextDelta { id: message.as_str(), delta },
        Channel::Reasoning => Chunk::ReasoningDelta { id: message.as_str(), delta },
        Channel::Arguments { call, .. } => Chunk::ToolInputDelta { tool_call_id: call, input_text_delta: delta },
    }
}

/// A call's arguments end when the call starts.
fn part_end<'a>(message: &'a MessageId, channel: &Channel) -> Option<Chunk<'a>> {
    match channel {
        Channel::Text => Some(Chunk::TextEnd { id: message.as_str() }),
        Channel::Reasoning => Some(Chunk::ReasoningEnd { id: message.as_str() }),
        Channel::Arguments { .. } => None,
    }
}
