//! What happens on a thread, in the one form that every protocol encodes.
//!
//! A [`Projector`] turns events into activities, and gives the same ones whether it sees a run live or replayed. All
//! that it starts it also ends, even on a cancel or a detach, and no activity refers to something that is not open. So
//! an encoder only translates, and keeps no account of its own.
//!
//! A position means the same on every replica, however deltas were split or merged. Within a message it is a channel
//! and a byte offset into that channel's text, and otherwise it is the `seq` of an entry. [`Positions`] makes one
//! number of that, for protocols whose clients come back with a cursor.

mod calls;
mod parts;
mod position;
mod projector;
mod replay;

use std::sync::Arc;

use serde_json::Value;

pub use self::{
    position::{Marks, Position, Positions},
    projector::Projector,
};
use crate::{
    event::{DeletedMessage, Detached, Emitted, StateChange, Status},
    graph,
    history::{Entry, History},
    id::{MessageId, Seq},
    interrupt::{Decision, Interrupt},
    json::Object,
    message::{
        Branch, Call, CallNotes, CallResult, Channel, Delegation, Lane, Message, ModelName, Role, Todo, Usage, Writing,
    },
    run::Outcome,
    time::Micros,
};

/// It borrows all that it tells of, so a token costs no allocation.
#[derive(Clone, Copy, Debug)]
pub enum Activity<'a> {
    /// A run starts, or goes on after a park. It has no entry if the stream begins before or after that.
    RunStarted(Option<&'a Entry>),
    RunEnded(RunEnd<'a>),

    /// Any message but a call's result, which comes with [`Self::CallEnded`].
    MessageStarted(MessageRef<'a>),
    /// Reasoning ends when another part gets text, and may then start again. Other parts end with their message.
    /// A part `is_empty` if it is the arguments of a call that has none.
    PartStarted {
        message: MessageRef<'a>,
        channel: &'a Channel,
        is_empty: bool,
    },
    /// `text` is never empty, and begins `offset` bytes into its channel.
    PartDelta {
        message: MessageRef<'a>,
        channel: &'a Channel,
        offset: usize,
        text: &'a str,
    },
    PartEnded {
        message: MessageRef<'a>,
        channel: &'a Channel,
    },
    /// The message's source is still [`MessageSource::Writing`] if it was lost before it could be stored.
    MessageEnded(MessageRef<'a>),

    /// A call has been made, and awaits its result.
    CallStarted(&'a ProjectedCall),
    /// Its tool starts. That can happen again after a crash or a park.
    CallRunning {
        call: &'a ProjectedCall,
        notes: &'a CallNotes,
        at: Micros,
    },
    CallEnded {
        call: &'a ProjectedCall,
        end: CallEnd<'a>,
    },

    /// A subagent begins to answer an open call. What it does is in the delegation's lane.
    SubagentStarted(Subagent<'a>),
    SubagentEnded {
        subagent: Subagent<'a>,
        end: SubagentEnd<'a>,
    },

    /// The call has replaced its lane's plan.
    PlanChanged {
        call: &'a ProjectedCall,
        todos: &'a [Todo],
        at: Micros,
    },
    InterruptRaised {
        interrupt: &'a Interrupt,
        at: Micros,
    },
    InterruptAnswered {
        decision: &'a Decision,
        at: Micros,
    },

    /// All of the history, up to a message of the root's that has just been told. Only from a projector that
    /// [keeps it](Projector::keep_history).
    Checkpoint(&'a History),
    /// A message waits for a busy thread. It starts and ends when it joins the history.
    MessageQueued(&'a Entry),
    MessageUpdated(&'a Entry),
    MessageDeleted(&'a DeletedMessage),
    StateChanged(&'a StateChange),
    StatusChanged(&'a Status),
    Custom(&'a Emitted),
    GraphPart(&'a graph::Part),
}

#[derive(Clone, Copy, Debug)]
pub struct MessageRef<'a> {
    pub id: &'a MessageId,
    pub role: Role,
    pub lane: &'a Lane,
    pub source: MessageSource<'a>,
}

/// What an activity of a message was taken from.
#[derive(Clone, Copy, Debug)]
pub enum MessageSource<'a> {
    Writing(&'a Writing),
    Stored(&'a Entry, &'a Message),
}

/// A call without a result, as the projector knows it.
#[derive(Clone, Debug)]
pub struct ProjectedCall {
    pub call: Call,
    pub lane: Lane,
    /// The message that made it.
    pub message: MessageId,
    /// It was made before the last park, or before the projector began. Its client may have heard of it already.
    pub resumed: bool,
    /// What a hook or an approver has put in the place of its arguments.
    edited_args: Option<Object>,
    /// Set once a subagent works on it.
    delegation: Option<Delegation>,
}

#[derive(Clone, Copy, Debug)]
pub enum CallEnd<'a> {
    Answered {
        entry: &'a Entry,
        message: &'a Message,
        result: &'a CallResult,
    },
    /// The run waits for interrupts, among them this one about the call.
    Parked(Option<&'a Interrupt>),
    /// The stream ends first, or the run waits for its client's result.
    Unanswered,
}

#[derive(Clone, Copy, Debug)]
pub struct Subagent<'a> {
    pub lane: &'a Lane,
    pub branch: &'a Branch,
    pub description: Option<&'a str>,
}

#[derive(Clone, Copy, Debug)]
pub enum SubagentEnd<'a> {
    Returned(&'a str),
    Failed(&'a str),
    Cancelled(&'a str),
    /// The run waits for these interrupts, some of which may be the subagent's.
    Parked(&'a [Arc<Interrupt>]),
    /// The stream ends first.
    CutOff,
}

#[derive(Clone, Copy, Debug)]
pub struct RunEnd<'a> {
    pub ending: Ending<'a>,
    /// The position of the last entry that has been told of. For a segment, that is its end.
    pub last: Seq,
    /// What the run waits for. Empty unless it has parked on them.
    pub interrupts: &'a [Arc<Interrupt>],
    /// The calls that have no result.
    pub unanswered: &'a [ProjectedCall],
    /// Of all model calls since [`Activity::RunStarted`], summaries included.
    pub usage: &'a [ModelUsage],
}

#[derive(Clone, Copy, Debug)]
pub enum Ending<'a> {
    /// `output` is what a workflow returned. `history` is as much of the thread's as the viewer asked for.
    Settled {
        outcome: &'a Outcome,
        output: Option<&'a Value>,
        history: &'a History,
    },
    Detached(Detached),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelUsage {
    /// `None` for summaries and empty replies that were stored in format 1.
    pub model: Option<ModelName>,
    pub usage: Usage,
}

impl ProjectedCall {
    /// The arguments that its tool gets, and so those that an interrupt asks about.
    pub fn args(&self) -> Object {
        self.edited_args.clone().or_else(|| self.call.args().ok()).unwrap_or_default()
    }
}

impl<'a> RunEnd<'a> {
    /// Each interrupt, with the call that it is about.
    pub fn asks(&self) -> impl Iterator<Item = (&'a Interrupt, &'a ProjectedCall)> + use<'a> {
        let unanswered = self.unanswered;
        self.interrupts
            .iter()
            .filter_map(move |it| Some((&**it, unanswered.iter().find(|open| open.call.id == it.call)?)))
    }
}

impl MessageRef<'_> {
    /// Whether a model wrote the message.
    pub fn is_reply(&self) -> bool {
        match self.source {
            MessageSource::Writing(_) => true,
            MessageSource::Stored(_, message) => message.reply.is_some(),
        }
    }
}

impl<'a> From<&'a Writing> for MessageRef<'a> {
    fn from(writing: &'a Writing) -> Self {
        Self { id: &writing.id, role: writing.role, lane: &writing.lane, source: MessageSource::Writing(writing) }
    }
}

impl<'a> Subagent<'a> {
    /// `None` unless the delegation's lane is a subagent's.
    pub fn of(delegation: &'a Delegation) -> Option<Self> {
        Some(Self {
            lane: &delegation.lane,
            branch: delegation.lane.task()?,
            description: delegation.description.as_deref(),
        })
    }
}
