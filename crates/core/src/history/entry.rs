//! One step of a thread's history, and the kinds that there are.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Carried, Chunk};
use crate::{
    hook::Screening,
    id::{CallId, MessageId, RouteKey, RunId, SegmentId, Seq},
    interrupt::{Decision, Interrupt},
    message::{CallStart, Lane, Message, ModelName, Notice, Role, Usage},
    run::Outcome,
    time::Micros,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: Seq,
    /// Later than that of the entry before.
    pub at: Micros,
    #[serde(default, skip_serializing_if = "Lane::is_root")]
    pub lane: Lane,
    pub record: Record,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    #[serde(rename = "run_started")]
    SegmentStarted(SegmentStart),
    Message(Arc<Message>),
    /// What the `before_tool` hooks said of a call. Stored before the call is judged.
    Screened(Arc<Screening>),
    /// Stored before the tool runs, so that no crash can make it run twice.
    CallStarted(CallStart),
    #[serde(rename = "prompted")]
    InterruptRaised(Arc<Interrupt>),
    Decided(Arc<Decision>),
    /// Stored before a handler gets the message at this position.
    Handled(Seq),
    /// The handler's latest turn has failed. Only the timeline reads it.
    HandlerFailed,
    Journaled(Journaled),
    Compacted(Compaction),
    /// What a reply cost that was empty, and so is no message.
    Spent(Spent),
    AttemptFailed(Arc<FailedAttempt>),
    #[serde(rename = "run_ended")]
    SegmentEnded(SegmentEnd),
    /// Where a message was. If that answered a call, the call stays answered and never runs again.
    Deleted(Option<CallId>),
    /// Tells the runner of a workflow that a run which it may be waiting for is over.
    ChildEnded(RunId),
    Rewound(Rewind),
    /// Part of a graph's log. The latest one is rewritten as it grows.
    Graph(Chunk),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentStart {
    #[serde(rename = "run")]
    pub segment: SegmentId,
    pub route: RouteKey,
    /// The segment continues a run, and does not begin one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub resumes: bool,
    /// It continues a run that had failed. The run's limits count from here.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub retries: bool,
    /// The run answers the latest user's message once more, and so belongs to that message's turn.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub same_turn: bool,
    /// The client's input, where the messages that follow do not tell all of it.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "crate::present")]
    pub input: Option<Value>,
    /// The JSON Schema that the client wants the run's output to fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
}

/// Stands for the entries that a rewind has removed, which lay just before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewind {
    /// The position of the first of them.
    pub from: Seq,
    /// Of the root's lane. A client that sends its whole transcript must not bring them back.
    pub messages: Vec<MessageId>,
    /// Their tools may have run, so no later call gets one of these ids.
    pub calls: Vec<CallId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentEnd {
    #[serde(rename = "run")]
    pub segment: SegmentId,
    pub outcome: Outcome,
    /// What a workflow returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
}

/// A summary that stands in for the early part of a conversation. The messages themselves stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    /// Whose view it sums up. One side does not see the other's tool calls.
    pub speaker: Role,
    /// The model still gets the lane's messages from here on.
    pub keeps: Seq,
    /// Of all that came before, earlier summaries included.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub carried: Carried,
    /// `None` if no model wrote it, or if it was stored in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    #[serde(flatten)]
    pub usage: Usage,
    /// `None` if it was stored in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
}

/// One try at a model's reply that has failed. Only the timeline reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    pub model: ModelName,
    pub reason: String,
    pub started_at: Micros,
    pub ended_at: Micros,
    /// The earliest time of the next try, if the model's client makes one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<Micros>,
}

/// One `ctx` call of a workflow, with what it was told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Journaled {
    pub name: String,
    /// Of its arguments.
    pub hash: String,
    pub answer: Result<Value, String>,
    /// It was made inside a step, where code is free to vary.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub nested: bool,
    /// Set at the end of a `ctx.step`, except in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<Box<TimedStep>>,
}

/// What the timeline shows of a workflow's step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedStep {
    /// As the code gave it.
    pub name: String,
    pub started_at: Micros,
}

impl Entry {
    /// Whether this is a message that waits for a busy thread, and so is not yet part of its history.
    pub fn is_queued(&self) -> bool {
        self.seq > Seq::QUEUE
    }

    /// How many bytes it takes as it is stored, and also unpacked if it is stored packed.
    pub fn size(&self) -> usize {
        crate::json::size_of(self) + if let Record::Graph(chunk) = &self.record { chunk.size } else { 0 }
    }

    /// The calls that it makes, screens, starts, asks about, decides on, answers or has rewound.
    pub fn call_ids(&self) -> impl Iterator<Item = &CallId> {
        let about = match &self.record {
            Record::Message(message) => message.result.as_ref().map(|result| &result.call),
            Record::Screened(screening) => Some(&screening.call),
            Record::CallStarted(start) => Some(&start.call),
            Record::InterruptRaised(interrupt) => Some(&interrupt.call),
            Record::Decided(decision) => Some(&decision.call),
            Record::Deleted(answered) => answered.as_ref(),
            _ => None,
        };
        let rewound = self.rewind().into_iter().flat_map(|rewind| &rewind.calls);
        self.message().into_iter().flat_map(|message| message.calls()).map(|call| &call.id).chain(about).chain(rewound)
    }

    pub fn message(&self) -> Option<&Arc<Message>> {
        if let Record::Message(message) = &self.record { Some(message) } else { None }
    }

    /// Whether this is a user's message in the root's lane that no model wrote.
    pub fn opens_turn(&self) -> bool {
        self.lane.is_root()
            && self.message().is_some_and(|message| message.role == Role::User && message.reply.is_none())
    }

    /// Its message, if a user or the assistant said that for all to see. Only such text is searched or shared.
    pub fn visible_message(&self) -> Option<&Arc<Message>> {
        let is_said = |message: &&Arc<Message>| matches!(message.role, Role::User | Role::Assistant);
        self.message()
            .filter(is_said)
            .filter(|message| self.lane.is_root() && !message.silent && !message.is_fragment())
    }

    pub fn notice(&self) -> Option<&Notice> {
        self.message()?.notice.as_ref()
    }

    pub fn decision(&self) -> Option<&Arc<Decision>> {
        if let Record::Decided(decision) = &self.record { Some(decision) } else { None }
    }

    pub fn rewind(&self) -> Option<&Rewind> {
        if let Record::Rewound(rewind) = &self.record { Some(rewind) } else { None }
    }

    /// The first position that it stands for.
    pub fn first_seq(&self) -> Seq {
        self.rewind().map_or(self.seq, |rewind| rewind.from)
    }

    pub fn segment_start(&self) -> Option<&SegmentStart> {
        if let Record::SegmentStarted(start) = &self.record { Some(start) } else { None }
    }

    pub fn segment_end(&self) -> Option<&SegmentEnd> {
        if let Record::SegmentEnded(end) = &self.record { Some(end) } else { None }
    }

    /// What a workflow returned, or a message's output.
    pub fn output(&self) -> Option<Value> {
        match &self.record {
            Record::SegmentEnded(end) => end.output.clone(),
            Record::Message(message) => Some(message.output()),
            _ => None,
        }
    }

    /// The model that was called for this entry.
    pub fn model(&self) -> Option<ModelName> {
        match &self.record {
            Record::Message(message) => message
                .reply
                .as_ref()
                .map(|reply| ModelName { provider: reply.provider.clone(), model: reply.model.clone() }),
            Record::Compacted(Compaction { model, .. }) | Record::Spent(Spent { model, .. }) => model.clone(),
            _ => None,
        }
    }

    /// What the model call behind this entry cost.
    pub fn usage(&self) -> Option<Usage> {
        match &self.record {
            Record::Message(message) => message.reply.as_ref()?.usage,
            Record::Compacted(compaction) => compaction.usage,
            Record::Spent(spent) => Some(spent.usage),
            _ => None,
        }
    }
}
