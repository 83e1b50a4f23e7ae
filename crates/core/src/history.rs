//! A thread's history: entries under a sequence number. Every view of a thread is a projection of these.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    CallId, CallStart, Compaction, Decision, Interrupt, Message, MessageId, Micros, Outcome, Role, RouteKey, RowChange,
    SegmentId, Seq, Todo, Usage,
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
    /// Stored before the tool runs, so that no crash can make it run twice.
    CallStarted(CallStart),
    #[serde(rename = "prompted")]
    InterruptRaised(Arc<Interrupt>),
    Decided(Arc<Decision>),
    /// Stored before a handler gets the message at this position.
    Handled(Seq),
    Journaled(Journaled),
    Compacted(Compaction),
    /// What a reply cost that was empty, and so is no message.
    Spent(Usage),
    #[serde(rename = "run_ended")]
    SegmentEnded(SegmentEnd),
    /// Where a message was. If that answered a call, the call stays answered and never runs again.
    Deleted(Option<CallId>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SegmentStart {
    #[serde(rename = "run")]
    pub segment: SegmentId,
    pub route: RouteKey,
    /// The run continues a parked turn, and does not begin one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub resumes: bool,
    /// The client's input, where the messages that follow do not tell all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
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
}

/// One conversation within a thread: the root's, that of one call to a subagent, or a workflow's calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Lane(Option<Arc<Branch>>);

/// Where a subagent's lane hangs from its caller's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub call: CallId,
    /// The message that made the call.
    pub message: MessageId,
    /// The call whose lane that message is in, unless it is in the root's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outer_call: Option<CallId>,
    pub subagent: String,
    pub route_id: String,
    /// Zero for a workflow's lane, whose `call` and `message` only tell it from others.
    pub depth: u32,
}

impl Lane {
    pub const ROOT: Self = Self(None);

    pub fn is_root(&self) -> bool {
        self.0.is_none()
    }

    pub fn branch(&self) -> Option<&Branch> {
        self.0.as_deref()
    }

    /// The call that this lane answers.
    pub fn call(&self) -> Option<&CallId> {
        self.branch().map(|branch| &branch.call)
    }

    /// The branch, if this is a subagent's lane.
    pub fn task(&self) -> Option<&Branch> {
        self.branch().filter(|branch| branch.depth > 0)
    }

    pub fn depth(&self) -> u32 {
        self.branch().map_or(0, |branch| branch.depth)
    }
}

impl From<Branch> for Lane {
    fn from(branch: Branch) -> Self {
        Self(Some(Arc::new(branch)))
    }
}

impl Entry {
    pub fn message(&self) -> Option<&Arc<Message>> {
        if let Record::Message(message) = &self.record { Some(message) } else { None }
    }

    /// Whether this is a user's message in the root's lane that no model wrote.
    pub fn opens_turn(&self) -> bool {
        self.lane.is_root()
            && self.message().is_some_and(|message| message.role == Role::User && message.reply.is_none())
    }

    pub fn segment_end(&self) -> Option<&SegmentEnd> {
        if let Record::SegmentEnded(end) = &self.record { Some(end) } else { None }
    }

    /// What the model call behind this entry cost.
    pub fn usage(&self) -> Option<Usage> {
        match &self.record {
            Record::Message(message) => message.reply.as_ref()?.usage,
            Record::Compacted(compaction) => compaction.usage,
            Record::Spent(usage) => Some(*usage),
            _ => None,
        }
    }
}

/// Entries in order, with no gap. They may begin at the thread's horizon. Cloning shares them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    entries: Arc<Vec<Arc<Entry>>>,
}

impl History {
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    /// The end of what lies before the first entry here. The default if nothing does.
    pub fn start(&self) -> Seq {
        self.entries.first().map(|first| Seq(first.seq.0 - 1)).unwrap_or_default()
    }

    /// The entries that follow `seq`.
    pub fn after(&self, seq: Seq) -> &[Arc<Entry>] {
        &self.entries[self.count_until(seq)..]
    }

    /// The history as it stood when `seq` was its end: a checkpoint.
    #[must_use]
    pub fn until(&self, seq: Seq) -> Self {
        self.entries[..self.count_until(seq)].iter().cloned().collect()
    }

    pub fn in_lane<'a>(&'a self, lane: &'a Lane) -> impl DoubleEndedIterator<Item = &'a Arc<Entry>> + Clone {
        self.entries.iter().filter(|entry| entry.lane.call() == lane.call())
    }

    /// The messages of one lane that are part of its conversation.
    pub fn messages<'a>(&'a self, lane: &'a Lane) -> impl DoubleEndedIterator<Item = &'a Arc<Message>> + Clone {
        self.in_lane(lane).filter_map(|entry| entry.message()).filter(|message| !message.is_fragment())
    }

    /// The ids of all calls, in every lane.
    pub fn call_ids(&self) -> impl Iterator<Item = &CallId> {
        self.entries.iter().filter_map(|entry| entry.message()).flat_map(|message| message.calls()).map(|call| &call.id)
    }

    /// Those, and the ids that entries still mention after their call was deleted.
    pub fn taken_call_ids(&self) -> impl Iterator<Item = &CallId> {
        self.call_ids().chain(self.entries.iter().filter_map(|entry| match &entry.record {
            Record::CallStarted(start) => Some(&start.call),
            Record::InterruptRaised(interrupt) => Some(&interrupt.call),
            Record::Deleted(answered) => answered.as_ref(),
            _ => None,
        }))
    }

    pub(crate) fn apply(&mut self, change: &RowChange) {
        match change {
            RowChange::Append(entry) if !entry.is_queued() => Arc::make_mut(&mut self.entries).push(entry.clone()),
            RowChange::Replace(entry) => {
                if let Ok(index) = self.entries.binary_search_by_key(&entry.seq, |entry| entry.seq) {
                    Arc::make_mut(&mut self.entries)[index] = entry.clone();
                }
            }
            _ => {}
        }
    }

    /// The plan that a lane wrote last.
    pub fn plan<'a>(&'a self, lane: &'a Lane) -> Option<&'a [Todo]> {
        self.messages(lane).rev().find_map(|message| message.result.as_ref()?.notes.plan.as_deref())
    }

    fn count_until(&self, seq: Seq) -> usize {
        self.entries.partition_point(|entry| entry.seq <= seq)
    }
}

impl FromIterator<Arc<Entry>> for History {
    fn from_iter<I: IntoIterator<Item = Arc<Entry>>>(entries: I) -> Self {
        Self { entries: Arc::new(entries.into_iter().collect()) }
    }
}
