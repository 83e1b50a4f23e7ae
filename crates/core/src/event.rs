//! What viewers are told. A projector turns these events into the activities that protocols encode.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    graph,
    history::{Entry, History, Record, SegmentEnd},
    id::{MessageId, RunId},
    json::Object,
    message::{Part, ReplyDelta},
    run::Outcome,
    time::Micros,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// More of a reply. Its content is not yet on disk.
    Delta(ReplyDelta),
    Stored(Arc<Entry>),
    /// A stored message was changed.
    Updated(Arc<Entry>),
    /// Messages were deleted or rewound.
    Deleted(Arc<[DeletedMessage]>),
    StateChanged(Arc<StateChange>),
    Status(Status),
    /// From users' code, for whoever is watching. It is not stored.
    Emitted(Arc<Emitted>),
    /// From a graph's own stream. It is not stored.
    Part(Arc<graph::Part>),
    /// A queued run was cancelled, and so will never have a segment.
    Withdrawn(RunId),
    /// Follows all else of a segment, with the history as the segment left it.
    Settled(SegmentEnd, History),
}

/// What is left to say of a message that is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeletedMessage {
    pub id: MessageId,
    pub depth: u32,
    pub silent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StateChange {
    /// The keys that have changed, with null for one that is deleted.
    pub values: Object,
    /// The values are all of the state, and replace what a viewer has.
    pub is_whole: bool,
    pub at: Micros,
}

/// What a thread is doing, and since when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub running: bool,
    pub terminated: bool,
    /// How the latest run ended, unless one is in flight or none has been.
    pub outcome: Option<Outcome>,
    pub since: Micros,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emitted {
    pub name: String,
    pub data: serde_json::Value,
    pub at: Micros,
}

/// Why a viewer hears no more although its run has not settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detached {
    /// It stopped reading.
    Overflow,
    /// The run has all the onlookers it may have.
    Capacity,
    /// The run goes on in another process.
    Moved,
    Deleted,
    /// The run was cancelled while it was queued.
    Withdrawn,
    /// The viewer could watch only while the thread was handed over.
    HandedBack,
    /// The credential that the stream was opened with no longer holds. The run goes on.
    Unauthenticated(Lapse),
}

/// How a credential has come to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lapse {
    /// Somebody took it back, or signed out.
    Revoked,
    /// Its time ran out.
    Expired,
}

impl Lapse {
    pub fn name(self) -> &'static str {
        match self {
            Self::Revoked => "revoked",
            Self::Expired => "expired",
        }
    }
}

impl DeletedMessage {
    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        let message = entry.message()?;
        Some(Self { id: message.id.clone(), depth: entry.lane.depth(), silent: message.silent })
    }
}

impl Event {
    /// An event that viewers get by its name, and that is not stored.
    pub fn emitted(name: impl Into<String>, data: serde_json::Value, at: Micros) -> Self {
        Self::Emitted(Arc::new(Emitted { name: name.into(), data, at }))
    }
    /// Brings a history that ends where this event begins up to date with it.
    pub(crate) fn apply_to(&self, history: &mut History) {
        match self {
            Self::Stored(entry) if !entry.is_queued() => {
                entry.rewind().into_iter().for_each(|rewind| history.cut(rewind.from));
                history.push(entry.clone());
            }
            Self::Updated(entry) => history.replace(entry.clone()),
            Self::Deleted(messages) => {
                let gone = Vec::from_iter(messages.iter().filter_map(|message| history.find(&message.id).cloned()));
                for entry in gone {
                    history.replace(Arc::new(Entry { record: Record::Deleted(None), ..Entry::clone(&entry) }));
                }
            }
            _ => {}
        }
    }

    /// Roughly how many bytes of content the event holds.
    pub fn weight(&self) -> usize {
        match self {
            Self::Delta(ReplyDelta { delta, .. }) => delta.text.len(),
            Self::Stored(entry) | Self::Updated(entry) => {
                entry.message().map_or(0, |message| message.parts.iter().map(part_weight).sum())
            }
            Self::Emitted(emitted) => emitted.data.to_string().len(),
            Self::Part(part) => crate::json::size_of(&part.data),
            Self::StateChanged(change) => crate::json::size_of(&change.values),
            Self::Deleted(messages) => messages.iter().map(|message| message.id.as_str().len()).sum(),
            Self::Status(_) | Self::Withdrawn(_) | Self::Settled(..) => 0,
        }
    }
}

fn part_weight(part: &Part) -> usize {
    match part {
        Part::Text(text) | Part::Reasoning(text) => text.len(),
        Part::Call(call) => call.arguments.len(),
        Part::Media(_) | Part::Replay(_) => 0,
    }
}
