//! Activities as the thread stream's frames (§16.1, §16.2).

use everthread_core::{
    activity::{Activity, CallEnd, MessageRef, MessageSource, ProjectedCall},
    history::Entry,
    id::{MessageId, ThreadId},
    message::Channel,
    time::Millis,
};
use everthread_views::{Decision, InterruptView, Message, ThreadStatus};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

/// A text frame of the stream.
#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Frame<'a> {
    ThreadStatus {
        status: ThreadStatus,
    },
    MessageData {
        #[schema(value_type = String)]
        message_id: &'a MessageId,
        depth: u32,
        data: Box<Message<'a>>,
    },
    MessageDeleted {
        #[schema(value_type = String)]
        message_id: &'a MessageId,
    },
    MessageChunk {
        #[schema(value_type = String)]
        message_id: &'a MessageId,
        depth: u32,
        chunk: &'a str,
    },
    ReasoningChunk {
        #[schema(value_type = String)]
        message_id: &'a MessageId,
        depth: u32,
        chunk: &'a str,
    },
    Event {
        #[serde(rename = "eventType")]
        event_type: &'a str,
        data: serde_json::Value,
        /// Milliseconds since the Unix epoch.
        #[schema(value_type = i64)]
        timestamp: Millis,
    },
}

/// Encodes for one connection.
pub(super) struct SocketEncoder {
    pub(super) thread: ThreadId,
    pub(super) max_depth: u32,
    pub(super) include_silent: bool,
    pub(super) reasoning: bool,
}

impl SocketEncoder {
    /// Adds the activity's frames, as JSON.
    pub(super) fn encode(&self, activity: Activity<'_>, frames: &mut Vec<String>) {
        let both = [self.of_message(activity), self.announcement(activity)];
        frames.extend(both.iter().flatten().filter_map(|frame| serde_json::to_string(frame).ok()));
    }

    /// A stored message is sent whole, so only a reply that is being written has a beginning and chunks.
    fn of_message<'a>(&self, activity: Activity<'a>) -> Option<Frame<'a>> {
        match activity {
            Activity::MessageStarted(MessageRef { id, lane, source: MessageSource::Writing(writing), .. })
                if lane.depth() <= self.max_depth =>
            {
                Some(Frame::MessageData {
                    message_id: id,
                    depth: lane.depth(),
                    data: Box::new(Message::opening(writing)),
                })
            }
            Activity::PartDelta {
                message: MessageRef { id: message_id, lane, source: MessageSource::Writing(_), .. },
                channel,
                text: chunk,
                ..
            } if lane.depth() <= self.max_depth => match channel {
                Channel::Text => Some(Frame::MessageChunk { message_id, depth: lane.depth(), chunk }),
                Channel::Reasoning if self.reasoning => {
                    Some(Frame::ReasoningChunk { message_id, depth: lane.depth(), chunk })
                }
                Channel::Reasoning | Channel::Arguments { .. } => None,
            },
            Activity::MessageEnded(MessageRef { source: MessageSource::Stored(entry, _), .. })
            | Activity::CallEnded { end: CallEnd::Answered { entry, .. }, .. }
            | Activity::MessageQueued(entry)
            | Activity::MessageUpdated(entry) => self.record(entry),
            Activity::MessageDeleted(message) if self.shows(message.depth, message.silent) => {
                Some(Frame::MessageDeleted { message_id: &message.id })
            }
            _ => None,
        }
    }

    fn record<'a>(&self, entry: &'a Entry) -> Option<Frame<'a>> {
        let (message, depth) = (entry.message()?, entry.lane.depth());
        let data = Box::new(Message::of(entry).filter(|_| self.shows(depth, message.silent))?);
        Some(Frame::MessageData { message_id: &message.id, depth, data })
    }

    fn shows(&self, depth: u32, silent: bool) -> bool {
        depth <= self.max_depth && (self.include_silent || !silent)
    }

    /// The status and `event` frames, which are sent at any depth.
    fn announcement<'a>(&self, activity: Activity<'a>) -> Option<Frame<'a>> {
        let (event_type, data, at) = match activity {
            Activity::StatusChanged(status) => return Some(Frame::ThreadStatus { status: status.into() }),
            Activity::Custom(emitted) => (&*emitted.name, emitted.data.clone(), emitted.at),
            Activity::StateChanged(change) => ("state_changed", json!({ "patch": change.values }), change.at),
            Activity::InterruptRaised { interrupt, at } => {
                ("interrupt", json!(InterruptView::new(&self.thread, interrupt)), at)
            }
            Activity::InterruptAnswered { decision, at } => ("interrupt_answered", json!(Decision::from(decision)), at),
            Activity::CallRunning { call: ProjectedCall { call, .. }, notes, at } => {
                let progress = notes.display.as_ref().and_then(|display| display.label.as_ref());
                ("tool_call_started", json!({ "id": call.id, "name": call.name, "progress": progress }), at)
            }
            Activity::CallEnded { end: CallEnd::Answered { entry, result, .. }, .. } => {
                let status = everthread_views::tool_status(result.status);
                ("tool_call_done", json!({ "id": result.call, "name": result.tool, "status": status }), entry.at)
            }
            _ => return None,
        };
        Some(Frame::Event { event_type, data, timestamp: at.millis() })
    }
}
