//! What a surface asks for, and what it gets back. The options are independent of each other.

use std::{collections::HashSet, sync::Arc};

use everthread_core::{
    file::{File, FilePath},
    graph::GraphOptions,
    history::History,
    id::{MessageId, RouteKey, RunId, SegmentId, Seq, ThreadId},
    interrupt::Answer,
    json::Object,
    message::Message,
    thread::{ClientResult, ClientSide, Thread},
    user::User,
};
use serde_json::Value;

use crate::{error::Error, thread::Viewer};

/// A client's wish to start or continue work on a thread.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    /// `None` is the thread's own route.
    pub route: Option<RouteKey>,
    /// The thread is not made if there is none.
    pub needs_thread: bool,
    /// New input is refused if it and the thread lack a parameter that the agent's prompt shows.
    pub needs_params: bool,
    pub input: Input,
    pub options: RunOptions,
    pub if_busy: IfBusy,
    pub supersedes: Supersedes,
    pub on_disconnect: OnDisconnect,
    pub dedupe: Dedupe,
    pub follow: Follow,
}

#[derive(Clone, Debug, Default)]
pub struct Input {
    pub messages: Vec<Arc<Message>>,
    /// The files that the messages' attachments refer to.
    pub files: Vec<(FilePath, File)>,
    /// The client's input, where the messages do not tell all of it. A workflow, a graph or a chain gets this.
    pub value: Option<Value>,
    /// The values of the route's `[name]` segments.
    pub params: Object,
    /// Continues a run that waits. If they give consent at all, they must name each request for it that is the caller's.
    pub answers: Option<Vec<Answer>>,
    /// Results of the client's own tools. Those that the thread does not await are left out.
    pub results: Vec<ClientResult>,
    /// Lets this run go on, which must have failed and be the thread's latest.
    pub retries: Option<RunId>,
    /// Takes the thread back to one of its turns, and has that answered anew. A run that is not over is in its way,
    /// unless [`IfBusy::Interrupt`] has that cancelled.
    pub redo: Option<Redo>,
    /// The run that this follows. It is [`Error::Overtaken`] if another has come since.
    pub follows: Option<RunId>,
    /// A patch of the thread's state. The surface has left out the keys that a client may not set.
    pub state: Object,
}

#[derive(Clone, Debug)]
pub enum Redo {
    /// The turn that this message is part of.
    Regenerate(MessageId),
    /// The turn that this user's message opens, with this text in the place of its own.
    Edit(MessageId, String),
    /// The turn that this user's message opens, with the input's messages in its place.
    Replace(MessageId),
    /// This run of a graph, with the input in its place.
    Run(RunId),
}

/// What is stored with the run.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The tools and context that the client lends. With `None`, a run that goes on keeps what it has.
    pub client: Option<ClientSide>,
    /// Shown with a new run's record.
    pub metadata: Object,
    /// A valid JSON Schema that a new run's output must fit.
    pub output_schema: Option<Value>,
    /// For [`RunRecord::notes`](everthread_core::run::RunRecord::notes). A run that goes on has these keys replaced.
    pub notes: Object,
    /// For a graph's run, be that new or resumed.
    pub graph: Option<Box<GraphOptions>>,
    /// A thread that this submission makes is deleted soon after its run is over.
    pub is_temporary: bool,
    /// If the run parks, the Agent Protocol calls its thread idle, as it does for a client that only waits.
    pub hides_park: bool,
}

/// What becomes of new input while the thread has an unfinished run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfBusy {
    #[default]
    Reject,
    /// The messages wait for the run's next model call. On a thread at rest they start a run only if they call for one.
    Join,
    /// The input gets a run of its own, after those that the thread has.
    Enqueue,
    /// The unfinished run is cancelled, and the input gets the next.
    Interrupt,
}

/// Which parked runs give way to new input. The others count as busy. With any but `Nothing`, a user's message answers
/// what a model has asked them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Supersedes {
    #[default]
    Nothing,
    /// A run that waits only for its client's tools.
    ClientCalls,
    /// Any run that does not wait for an approver. One that does may do so for days, and is not the sender's to decide,
    /// so the input neither queues behind it nor cancels it.
    OwnersInterrupts,
}

/// What it means when the [`RunStream`] is dropped before its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnDisconnect {
    #[default]
    Continue,
    /// The run is cancelled then, and also where it would be handed to another replica.
    Cancel,
}

/// How a submission is recognised when it is sent again. A repeat stores nothing, and gets what the first one got.
#[derive(Clone, Debug, Default)]
pub enum Dedupe {
    #[default]
    None,
    /// By a key that stands for one run on the thread.
    RunKey(Idempotency),
    /// By a key that stands for one run of the caller's, on whichever thread.
    CallerKey(Idempotency),
    /// By a key that stands for one message on the thread, whatever the repeat says.
    MessageKey(String),
    /// By the ids that the client gave its messages, which are its whole transcript. One without parts only marks its
    /// place. With nothing new in it, a submission starts nothing.
    MessageIds,
    /// By the id of each message: one that the thread has or had is left out. If that is all of them, the submission
    /// starts nothing, and gets the latest run if that holds the last of them.
    EachMessage,
}

#[derive(Clone, Debug)]
pub struct Idempotency {
    pub key: String,
    /// Equal for requests that mean the same.
    pub fingerprint: String,
}

/// What the client wants to hear of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Follow {
    #[default]
    Nothing,
    /// Only how it ends, or that it parks.
    Outcome,
    Everything,
}

/// A submission that is on disk.
pub struct Accepted {
    pub thread: ThreadId,
    /// The run that it has started, queued, joined or continued.
    pub run: Option<RunId>,
    /// The segment of that run which it has begun, or else the one in flight.
    pub segment: Option<SegmentId>,
    /// The end of the history as it was found. All that the submission causes lies after this.
    pub after: Seq,
    /// The last of its messages.
    pub message: Option<MessageId>,
    /// `None` if there is nothing to follow, or if the caller is an approver who may not see the run.
    pub stream: Option<RunStream>,
}

/// A run's events from one point on, up to its next park or its end.
pub struct RunStream {
    pub viewer: Viewer,
    pub route: RouteKey,
    /// The run's history up to that point, perhaps with earlier entries. Empty if the events begin with its start.
    pub before: History,
    /// The thread's state at that point. `None` if it has none, or if the events begin with all of it.
    pub state: Option<Object>,
}

impl Submission {
    /// Fails if a message has a call whose result is not among them. The run would take that for its model's.
    pub(super) fn refuse_open_calls(&self) -> Result<(), Error> {
        let mut open = HashSet::new();
        for message in &self.input.messages {
            open.extend(message.calls().map(|call| &call.id));
            message.result.iter().for_each(|result| _ = open.remove(&result.call));
        }
        match open.into_iter().min() {
            Some(call) => Err(Error::BadArguments(format!("The tool call {call} has no result among the messages"))),
            None => Ok(()),
        }
    }

    pub(super) fn refuse_if_overtaken(&self, thread: &Thread) -> Result<(), Error> {
        let is_overtaken = |run| thread.latest_run(run).is_none() && !thread.has_queued(run);
        if self.input.follows.as_ref().is_some_and(is_overtaken) { Err(Error::Overtaken) } else { Ok(()) }
    }

    /// Marks the messages as `sender` is entitled to send them.
    pub(super) fn sent_by(mut self, sender: &User) -> Self {
        let mark = |message| Arc::new(Arc::<Message>::unwrap_or_clone(message).sent_by(sender));
        self.input.messages = self.input.messages.into_iter().map(mark).collect();
        self
    }
}

impl Supersedes {
    /// Why the thread counts as busy, if it does.
    pub(in crate::api) fn obstacle(self, thread: &Thread) -> Option<Error> {
        let gives_way = match self {
            Self::Nothing => !thread.is_parked(),
            Self::ClientCalls => thread.interrupts.is_empty(),
            Self::OwnersInterrupts => !thread.awaits_approver(),
        };
        match thread.segment() {
            None if gives_way => None,
            None if self == Self::OwnersInterrupts => Some(Error::AwaitsApprover),
            None if !thread.interrupts.is_empty() => Some(Error::ResumeRequired),
            _ => Some(Error::RunInFlight),
        }
    }
}
