//! A thread's head, which holds all that decides whether a write may happen, and the rules that change a thread.

mod amend;
mod change;
mod child_runs;
mod client;
mod decisions;
mod extent;
mod graph;
mod handover;
mod horizon;
mod input;
mod item;
mod lifecycle;
mod queue;
mod records;
mod rewind;
mod segment;
mod shared_state;
mod upgrade;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

pub use self::{
    change::{RowChange, ThreadChange},
    child_runs::{ChildRun, KeyedRun},
    client::{ClientCalls, ClientResult, ClientSide, Sent},
    decisions::{DecisionContent, DecisionRecord},
    extent::Extent,
    handover::Handover,
    horizon::RetiredCalls,
    input::{QueuedRun, Requester, RunInput},
    item::{CallerReceipt, Effect, Item, MessageReceipt, Metadata, RunReceipt, Shared, StoredValue, ThreadEnv},
    lifecycle::OUTCOME_UNKNOWN,
    queue::MessageQueue,
    records::QueuePlace,
    segment::{Lease, Segment},
    shared_state::{SharedState, StateTooLarge},
    upgrade::Upgrade,
};
use crate::{
    event::Status,
    history::Entry,
    id::{CallId, ReplicaId, Revision, RouteKey, Seq, ThreadId},
    interrupt::Interrupt,
    json::Object,
    message::{Role, Usage},
    run::{Outcome, RunRecord},
    time::Micros,
    user::User,
};

/// A thread without its history. It is rewritten by every change, so nothing that grows belongs here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub id: ThreadId,
    pub revision: Revision,
    pub owner: User,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<ThreadId>,
    /// Set if its parent's workflow has made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub child_run: Option<ChildRun>,
    /// How many of it and its ancestors a workflow has made.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub nesting: u8,
    /// The thread that it began as a copy of. The two have nothing more to do with each other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<ThreadId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub created_at: Micros,
    /// The thread's own clock: it never goes back, whatever the machines' clocks do. Only messages and runs advance
    /// it, so it is also the time from which retention counts.
    pub updated_at: Micros,
    pub last_seq: Seq,
    /// A run reads only the entries after this, since a summary stands for the others.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub horizon: Seq,
    /// The end of the history as the latest run found it. Only a model call needs what lies before.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub run_anchor: Seq,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub extent: Extent,
    /// Of all its model calls, and those of its child threads' finished runs.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub usage: Usage,
    /// The part of that which its parent has not counted yet.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unreported_usage: Usage,
    /// The route of the latest run, or else the one that it was made for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<RouteKey>,
    /// The routes of all its runs.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub routes: BTreeSet<RouteKey>,
    /// The values of that route's `[name]` segments.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub params: Object,
    /// What the middleware last said of the owner.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub context: Object,
    pub state: State,
    /// The record of the latest run that has started. Its row is written only when its status changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunRecord>,
    /// The runs that wait for it, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queued_runs: Vec<QueuePlace>,
    /// What its run is waiting for. The run is parked, unless it has other calls to go on with.
    #[serde(rename = "prompts", default, skip_serializing_if = "Vec::is_empty")]
    pub interrupts: Vec<Arc<Interrupt>>,
    /// When it goes on even if those interrupts are unanswered, because a workflow's sleep ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes_at: Option<Micros>,
    /// Whether its workflow was waiting for a run that it started, when it last parked or went to sleep.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub awaits_children: bool,
    /// Whether it has a [`SharedState`].
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_state: bool,
    /// Set while people answer in its agent's place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<Box<Handover>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub was_handed_over: bool,
    /// Whether the latest run came with a [`ClientSide`].
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_client: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_calls: Option<ClientCalls>,
    /// Whether it has ever had interrupts.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_parked: bool,
    /// When `state` last changed; zero before the first run.
    pub since: Micros,
    #[serde(rename = "inbox", default, skip_serializing_if = "crate::is_default")]
    pub queue: MessageQueue,
    /// When the earliest of its scheduled effects is due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_effect: Option<Micros>,
    /// Rises by one with every commit that writes or removes a file.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files_version: u64,
    /// Of the first message that a list of threads may show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Preview>,
    /// Of the latest such message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<Preview>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terminated: Option<Micros>,
    /// The replicas that have viewers of it, each with the revision at which it said so.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub watchers: BTreeMap<ReplicaId, Revision>,
    /// Its client does not want it kept, so it is deleted soon after its run is over.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub is_temporary: bool,
    /// Its deletion has begun.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub deleting: bool,
}

/// The beginning of a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub at: Micros,
    pub text: String,
}

impl Preview {
    const CHARS: usize = 120;

    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        let message = entry
            .message()
            .filter(|message| !message.silent && !message.is_fragment() && message.role != Role::Tool)?;
        let text = message.text();
        let text = [text.trim()]
            .into_iter()
            .chain(message.attachments.iter().map(|file| &*file.name))
            .find(|text| !text.is_empty())?;
        entry.lane.is_root().then(|| Self { at: entry.at, text: crate::text::excerpt(text, Self::CHARS).into_owned() })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Nothing has run yet.
    Fresh,
    Running(Segment),
    /// How the latest segment ended.
    Settled(Outcome),
}

impl Thread {
    /// The longest title, in characters.
    pub const MAX_TITLE_CHARS: usize = 200;
    pub fn new(id: ThreadId, owner: User, now: Micros) -> Self {
        Self {
            id,
            revision: Revision::generate(),
            owner,
            created_at: now,
            updated_at: now,
            last_seq: Seq::default(),
            horizon: Seq::default(),
            run_anchor: Seq::default(),
            extent: Extent::default(),
            usage: Usage::default(),
            unreported_usage: Usage::default(),
            route: None,
            params: Object::new(),
            state: State::Fresh,
            run: None,
            queued_runs: Vec::new(),
            interrupts: Vec::new(),
            resumes_at: None,
            has_client: false,
            client_calls: None,
            has_parked: false,
            since: Micros::default(),
            parent: None,
            child_run: None,
            nesting: 0,
            forked_from: None,
            title: None,
            awaits_children: false,
            has_state: false,
            handover: None,
            was_handed_over: false,
            context: Object::new(),
            next_effect: None,
            files_version: 0,
            tags: Vec::new(),
            routes: BTreeSet::new(),
            queue: MessageQueue::default(),
            opening: None,
            preview: None,
            terminated: None,
            watchers: BTreeMap::new(),
            is_temporary: false,
            deleting: false,
        }
    }

    pub fn status(&self) -> Status {
        let outcome = if let State::Settled(outcome) = &self.state { Some(outcome.clone()) } else { None };
        Status { running: self.segment().is_some(), terminated: self.terminated.is_some(), outcome, since: self.since }
    }

    pub fn count_usage(&mut self, usage: Usage) {
        self.usage += usage;
        if self.parent.is_some() {
            self.unreported_usage += usage;
        }
    }

    /// Whether it takes no new work.
    pub fn is_closed(&self) -> bool {
        self.deleting || self.terminated.is_some()
    }

    pub fn segment(&self) -> Option<&Segment> {
        if let State::Running(segment) = &self.state { Some(segment) } else { None }
    }

    pub(crate) fn segment_mut(&mut self) -> Option<&mut Segment> {
        if let State::Running(segment) = &mut self.state { Some(segment) } else { None }
    }

    pub fn lease(&self) -> Option<&Lease> {
        self.segment()?.lease.as_ref()
    }

    /// The lease of the runner that has its segment, even if that only dozes.
    pub fn runners_lease(&self) -> Option<&Lease> {
        self.lease().or(self.segment()?.dozer.as_ref())
    }

    /// Whether its run has stopped with calls left open, for interrupts or for its client.
    pub fn is_parked(&self) -> bool {
        self.segment().is_none() && (!self.interrupts.is_empty() || self.client_calls.is_some())
    }

    /// Whether it has a run that is not over.
    pub fn is_busy(&self) -> bool {
        self.segment().is_some() || self.is_parked()
    }

    /// The names under which it is listed as waiting for somebody. `None` if it never has been.
    pub fn audiences(&self) -> Option<BTreeSet<String>> {
        let asked = self.interrupts.iter().flat_map(|interrupt| interrupt.audiences(&self.owner));
        let handed =
            self.handover.iter().filter(|_| !self.is_closed()).flat_map(|handover| handover.audiences(&self.owner));
        (self.has_parked || self.was_handed_over).then(|| asked.chain(handed).collect())
    }

    /// Since when it has waited for its audiences. A thread that is handed over keeps its place as people talk.
    pub fn waiting_since(&self) -> Micros {
        let handover = self.handover.as_ref().filter(|_| self.interrupts.is_empty());
        handover.map_or(self.updated_at, |handover| handover.since)
    }

    pub fn awaits_client_for(&self, call: &CallId) -> bool {
        self.client_calls.as_ref().is_some_and(|awaited| awaited.calls.contains(call))
    }

    /// True if a pending interrupt needs an approver. The owner's messages then wait in the queue.
    pub fn awaits_approver(&self) -> bool {
        self.interrupts.iter().any(|interrupt| !interrupt.by.is_empty())
    }

    /// When the thread next needs attention although nobody has asked for it.
    pub fn wake_at(&self) -> Option<Micros> {
        let expiries = self.interrupts.iter().filter_map(|interrupt| interrupt.expires_at);
        expiries
            .chain(self.segment().and_then(Segment::wakes_at))
            .chain(self.next_effect)
            .chain(self.client_calls.as_ref().map(|awaited| awaited.expires_at))
            .chain(self.resumes_at.filter(|_| self.is_parked()))
            .min()
            .filter(|_| !self.is_closed())
    }

    /// When the sleep of its workflow ends, also one beside a wait for an answer.
    pub fn end_of_sleep(&self) -> Option<Micros> {
        let beside_wait = self.resumes_at.filter(|_| self.is_parked());
        self.segment()
            .and_then(|segment| segment.sleeps_until)
            .or(beside_wait)
            .filter(|end| *end != Micros::NEVER && !self.is_closed())
    }

    /// Whether nothing on it runs, waits or is set for later.
    pub fn is_at_rest(&self) -> bool {
        !self.is_busy() && self.next_effect.is_none() && (self.handover.is_none() || self.is_closed())
    }

    /// Whether `other` is a state of this very thread, and not of a later one that took over its id.
    pub fn is_same(&self, other: &Self) -> bool {
        self.id == other.id && self.created_at == other.created_at
    }
}
