//! What viewers are told. Each protocol translates this one type, live or replayed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    history::{Entry, History, SegmentEnd},
    message::{Channel, Delta, Part, Reply, Writing},
    run::Outcome,
    time::Micros,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// More of a reply. Its content is not yet on disk.
    Delta(Arc<Writing>, Delta),
    Stored(Arc<Entry>),
    /// A stored message was changed.
    Updated(Arc<Entry>),
    Status(Status),
    /// From users' code, for whoever is watching. It is not stored.
    Emitted(Arc<Emitted>),
    /// Follows all else of a run, with the history as the run left it.
    Settled(SegmentEnd, History),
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

impl Event {
    /// The events that a viewer saw as `entry` came about, with each part of a reply in one delta.
    pub fn replay(entry: &Arc<Entry>) -> Vec<Self> {
        let mut events = Vec::new();
        if let Some(message) = entry.message()
            && let Some(reply) = &message.reply
        {
            let Reply { provider, model, started_at, .. } = reply.clone();
            let writing = Arc::new(Writing {
                id: message.id.clone(),
                role: message.role,
                lane: entry.lane.clone(),
                started_at,
                provider,
                model,
            });
            events.extend(message.parts.iter().filter_map(as_delta).map(|delta| Self::Delta(writing.clone(), delta)));
        }
        events.push(Self::Stored(entry.clone()));
        events
    }

    /// Extends this delta with another of the same part of the same reply. False if they are not that.
    pub fn absorb(&mut self, writing: &Writing, next: &Delta) -> bool {
        match self {
            Self::Delta(own, delta) if own.id == writing.id && delta.channel == next.channel => {
                delta.text.push_str(&next.text);
                true
            }
            _ => false,
        }
    }

    /// Roughly how many bytes of content the event holds.
    pub fn weight(&self) -> usize {
        match self {
            Self::Delta(_, delta) => delta.text.len(),
            Self::Stored(entry) | Self::Updated(entry) => {
                entry.message().map_or(0, |message| message.parts.iter().map(part_weight).sum())
            }
            Self::Emitted(emitted) => emitted.data.to_string().len(),
            Self::Status(_) | Self::Settled(..) => 0,
        }
    }
}

fn as_delta(part: &Part) -> Option<Delta> {
    let (channel, text) = match part {
        Part::Text(text) => (Channel::Text, text),
        Part::Reasoning(text) => (Channel::Reasoning, text),
        Part::Call(call) => (Channel::Arguments { call: call.id.clone(), tool: call.name.clone() }, &call.arguments),
        Part::Media(_) | Part::Replay(_) => return None,
    };
    (!text.is_empty()).then(|| Delta { channel, text: text.clone() })
}

fn part_weight(part: &Part) -> usize {
    match part {
        Part::Text(text) | Part::Reasoning(text) => text.len(),
        Part::Call(call) => call.arguments.len(),
        Part::Media(_) | Part::Replay(_) => 0,
    }
}
