//! The engine's events as the thread stream's frames (§16.1, §16.2).

use everthread_core::{
    event::Event,
    history::{Entry, Record},
    id::{MessageId, ThreadId},
    message::{Channel, Delta, Writing},
    time::{Micros, Millis},
};
use everthread_views::{Decision, Message, ThreadStatus};
use serde::Serialize;
use serde_json::json;

use crate::wire::interrupts::InterruptView;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Frame<'a> {
    ThreadStatus {
        status: ThreadStatus,
    },
    MessageData {
        message_id: &'a MessageId,
        depth: u32,
        data: Box<Message<'a>>,
    },
    MessageChunk {
        message_id: &'a MessageId,
        depth: u32,
        chunk: &'a str,
    },
    ReasoningChunk {
        message_id: &'a MessageId,
        depth: u32,
        chunk: &'a str,
    },
    Event {
        #[serde(rename = "eventType")]
        event_type: &'a str,
        data: serde_json::Value,
        timestamp: Millis,
    },
}

/// Encodes for one connection.
pub(super) struct Encoder {
    pub(super) thread: ThreadId,
    pub(super) max_depth: u32,
    pub(super) include_silent: bool,
    pub(super) reasoning: bool,
    /// The replies whose start the client has been told of, and not yet their end.
    pub(super) open: Vec<MessageId>,
}

impl Encoder {
    pub(super) fn encode(&mut self, event: &Event) -> Vec<String> {
        let frames = match event {
            Event::Status(status) => {
                // A reply that was lost with its run is announced again.
                self.open.clear();
                vec![Frame::ThreadStatus { status: status.into() }]
            }
            Event::Delta(writing, delta) if writing.lane.depth() <= self.max_depth => self.of_delta(writing, delta),
            Event::Stored(entry) => self.message(entry).into_iter().chain(self.announcement(entry)).collect(),
            Event::Emitted(emitted) => {
                vec![Frame::Event {
                    event_type: &emitted.name,
                    data: emitted.data.clone(),
                    timestamp: emitted.at.millis(),
                }]
            }
            Event::Updated(entry) => Vec::from_iter(self.message(entry)),
            Event::Delta(..) | Event::Settled(..) => Vec::new(),
        };
        frames.iter().filter_map(|frame| serde_json::to_string(frame).ok()).collect()
    }

    fn of_delta<'a>(&mut self, writing: &'a Writing, delta: &'a Delta) -> Vec<Frame<'a>> {
        let (message_id, depth, chunk, mut frames) = (&writing.id, writing.lane.depth(), &delta.text, Vec::new());
        if !self.open.contains(message_id) {
            self.open.push(message_id.clone());
            frames.push(Frame::MessageData { message_id, depth, data: Box::new(Message::opening(writing)) });
        }
        match delta.channel {
            Channel::Text => frames.push(Frame::MessageChunk { message_id, depth, chunk }),
            Channel::Reasoning if self.reasoning => frames.push(Frame::ReasoningChunk { message_id, depth, chunk }),
            Channel::Reasoning | Channel::Arguments { .. } => {}
        }
        frames
    }

    fn message<'a>(&mut self, entry: &'a Entry) -> Option<Frame<'a>> {
        let (message, depth) = (entry.message()?, entry.lane.depth());
        self.open.retain(|id| *id != message.id);
        let visible = depth <= self.max_depth && (self.include_silent || !message.silent);
        let data = Box::new(Message::of(entry).filter(|_| visible)?);
        Some(Frame::MessageData { message_id: &message.id, depth, data })
    }

    /// The `event` frames that the server sends by itself.
    fn announcement<'a>(&self, entry: &'a Entry) -> Option<Frame<'a>> {
        let (event_type, data) = match &entry.record {
            Record::InterruptRaised(interrupt) => ("interrupt", json!(InterruptView::new(&self.thread, interrupt))),
            Record::Decided(decision) => ("interrupt_answered", json!(Decision::from(&**decision))),
            Record::CallStarted(start) => {
                let progress = start.notes.display.as_ref().and_then(|display| display.label.as_ref());
                ("tool_call_started", json!({ "id": start.call, "name": start.tool, "progress": progress }))
            }
            _ => {
                let result = entry.message()?.result.as_ref()?;
                let status = everthread_views::tool_status(result.status);
                ("tool_call_done", json!({ "id": result.call, "name": result.tool, "status": status }))
            }
        };
        Some(Frame::Event { event_type, data, timestamp: Micros::millis(entry.at) })
    }
}
