//! What replicas write to each other. During a deploy the reader may be the release before or after the writer's.

use std::sync::Arc;

use everthread_core::{
    event::{DeletedMessage, Emitted, Event, StateChange, Status},
    graph,
    history::{Entry, History},
    id::{Fence, ReplicaId, Revision, RunId, ThreadId},
    message::ReplyDelta,
    thread::Thread,
};
use everthread_store::ReplicaMessage;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::live::LeaseState;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Envelope {
    /// A run is free to be claimed.
    Released,
    About {
        thread: ThreadId,
        /// The revision at which the reader subscribed. A run's holder is written to even if it has not.
        subscription: Option<Revision>,
        /// [`Update`], read apart, so that news which cannot be read still tell which thread has a gap.
        update: Box<RawValue>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Update {
    /// The head has changed in a way that the replica message does not tell.
    Changed,
    /// With no `revision`, the thread is gone.
    Committed {
        base: Option<Revision>,
        revision: Option<Revision>,
        events: Vec<WireEvent>,
        lease: LeaseState,
    },
    /// Events with no change behind them.
    Passing(Vec<WireEvent>),
    Deltas {
        fence: Fence,
        deltas: Vec<ReplyDelta>,
    },
}

/// An [`Event`] of a commit.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WireEvent {
    Stored(Arc<Entry>),
    Updated(Arc<Entry>),
    Deleted(Arc<[DeletedMessage]>),
    StateChanged(Arc<StateChange>),
    Status(Status),
    Emitted(Arc<Emitted>),
    Part(Arc<graph::Part>),
    Withdrawn(RunId),
    /// With the run's last entry for a history. A viewer who wants the rest reads it from the store.
    Settled(Arc<Entry>),
}

impl Envelope {
    pub(crate) fn to(&self, replica: Option<&ReplicaId>) -> ReplicaMessage {
        ReplicaMessage { to: replica.cloned(), body: serde_json::to_string(self).expect(ALWAYS_JSON) }
    }
}

const ALWAYS_JSON: &str = "messages have only text keys, so they are always JSON";

impl Update {
    pub(crate) fn addressed<'a>(
        &self,
        thread: &ThreadId,
        readers: impl IntoIterator<Item = (&'a ReplicaId, Option<&'a Revision>)>,
    ) -> Vec<ReplicaMessage> {
        let message = |(replica, subscription): (_, Option<&Revision>)| {
            let update = serde_json::value::to_raw_value(self).expect(ALWAYS_JSON);
            Envelope::About { thread: thread.clone(), subscription: subscription.cloned(), update }.to(Some(replica))
        };
        readers.into_iter().map(message).collect()
    }
}

impl WireEvent {
    pub(crate) fn all(events: &[Event]) -> Vec<Self> {
        let wire_event = |event: &Event| match event {
            Event::Delta(..) => None,
            Event::Stored(entry) => Some(Self::Stored(entry.clone())),
            Event::Updated(entry) => Some(Self::Updated(entry.clone())),
            Event::Deleted(messages) => Some(Self::Deleted(messages.clone())),
            Event::StateChanged(change) => Some(Self::StateChanged(change.clone())),
            Event::Status(status) => Some(Self::Status(status.clone())),
            Event::Emitted(emitted) => Some(Self::Emitted(emitted.clone())),
            Event::Part(part) => Some(Self::Part(part.clone())),
            Event::Withdrawn(run) => Some(Self::Withdrawn(run.clone())),
            Event::Settled(_, history) => history.entries().last().cloned().map(Self::Settled),
        };
        events.iter().filter_map(wire_event).collect()
    }

    pub(crate) fn into_event(self) -> Option<Event> {
        Some(match self {
            Self::Stored(entry) => Event::Stored(entry),
            Self::Updated(entry) => Event::Updated(entry),
            Self::Deleted(messages) => Event::Deleted(messages),
            Self::StateChanged(change) => Event::StateChanged(change),
            Self::Status(status) => Event::Status(status),
            Self::Emitted(emitted) => Event::Emitted(emitted),
            Self::Part(part) => Event::Part(part),
            Self::Withdrawn(run) => Event::Withdrawn(run),
            Self::Settled(entry) => Event::Settled(entry.segment_end()?.clone(), History::from_iter([entry.clone()])),
        })
    }
}

/// The other replicas that have viewers of the thread, each with the revision at which it subscribed.
pub(crate) fn subscribers<'a>(
    thread: &'a Thread,
    me: &'a ReplicaId,
) -> impl Iterator<Item = (&'a ReplicaId, Option<&'a Revision>)> {
    thread.watchers.iter().filter(move |(replica, _)| *replica != me).map(|(replica, since)| (replica, Some(since)))
}
