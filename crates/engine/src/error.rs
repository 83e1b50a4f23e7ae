//! Why the engine refuses a request. Each surface maps these to its own error body.

use everthread_core::{
    event::Lapse,
    history::DamagedLog,
    id::{RouteKey, ThreadId},
    job::JobStatus,
    run::RunStatus,
    thread::{ClientResult, StateTooLarge},
    time::Micros,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Thread not found")]
    ThreadNotFound,
    #[error("The caller may not do this with the thread")]
    AccessDenied,
    #[error("The caller has none of the roles that this agent asks for")]
    RoleRequired,
    /// The middleware's own answer.
    #[error("The app's middleware refused the request")]
    Refused { status: u16, body: Option<serde_json::Value> },
    /// Users' code failed.
    #[error("{0}")]
    Code(String),
    #[error("The thread is closed to new work")]
    Closed,
    #[error("The thread already has {0} messages waiting (limits.queued_messages)")]
    QueueFull(usize),
    #[error("The thread already has {0} runs waiting (limits.queued_runs)")]
    RunQueueFull(usize),
    #[error(
        "The thread has reached its size limit of {0} bytes (limits.thread_size); begin another, or delete some of its messages"
    )]
    ThreadFull(usize),
    #[error("Message not found")]
    MessageNotFound,
    #[error("Rule not found")]
    RuleNotFound,
    #[error("The thread is handed over to a person; give it back first")]
    HandedOver,
    #[error(transparent)]
    StateTooLarge(#[from] StateTooLarge),
    #[error("Run not found")]
    RunNotFound,
    #[error("Only a failed run can be retried, and this one is {}", .0.name())]
    NotFailed(RunStatus),
    #[error("Only a thread's latest run can be retried, and another has followed this one")]
    NotLatest,
    #[error("A thread id has 1 to {} characters, and no control character", ThreadId::MAX_CHARS)]
    BadThreadId,
    #[error("Unknown route: {route}{}", suggestion(nearest))]
    UnknownRoute { route: RouteKey, nearest: Vec<RouteKey> },
    #[error("The thread has no known route")]
    RouteUnknown,
    #[error("A run is already in flight on this thread")]
    RunInFlight,
    #[error("{0} is a {kind}, whose runs can neither be joined by a message nor redone; start a new one instead", kind = without_messages(.0))]
    WorkflowTakesNoMessages(RouteKey),
    #[error("No run is in flight on this thread")]
    NoRunInFlight,
    #[error("The thread's interrupts are already being answered")]
    ResumeInProgress,
    #[error("The thread is waiting for answers to its interrupts")]
    ResumeRequired,
    #[error("The thread waits for an approver, and takes no message until they have answered or its run is cancelled")]
    AwaitsApprover,
    #[error("The thread can be resumed only on the route that parked it")]
    ParkedElsewhere,
    #[error("No interrupt is pending on this thread")]
    NothingPending,
    #[error("The answers must name each pending interrupt once: {0}")]
    WrongInterrupts(String),
    #[error("Only a caller with the role {0} may answer")]
    NotApprover(String),
    #[error("{0}")]
    BadArguments(String),
    #[error("A client tool's result may have {} bytes", ClientResult::MAX_BYTES)]
    ResultTooLarge,
    #[error("The file was replaced or deleted while it was being read")]
    FileChanged,
    #[error("Memory not found")]
    MemoryNotFound,
    #[error("The memory is not a candidate")]
    NotCandidate,
    #[error("This Idempotency-Key was already used for a different request")]
    KeyReused,
    #[error("The server is at its limit of {0} active runs (limits.active_runs); try again shortly")]
    TooManyRuns(usize),
    #[error("The thread's owner already has {0} runs going (limits.user_runs); try again when one has ended")]
    TooManyUserRuns(usize),
    #[error("The server is at its limit of {0} open streams (limits.streams); try again shortly")]
    TooManyStreams(usize),
    #[error("The caller already has {0} streams open (limits.user_streams); close one first")]
    TooManyUserStreams(usize),
    #[error("The server has its limit of {0} bytes on their way in or out (limits.bytes_in_flight); try again shortly")]
    TooManyBytes(usize),
    #[error(
        "The caller has their share of {0} bytes on their way in or out (a quarter of limits.bytes_in_flight); \
         try again when a request has ended"
    )]
    TooManyUserBytes(usize),
    #[error("{budget} is used up until {}", until.iso())]
    BudgetExceeded { budget: String, until: Micros },
    #[error("Only an administrator with no tenant may do this")]
    OperatorRequired,
    #[error("Only that user or one of their administrators may do this")]
    AdministratorRequired,
    #[error("Job not found")]
    JobNotFound,
    #[error("Only a job that has failed can be retried, and this one is {}", .0.name())]
    JobNotFailed(JobStatus),
    #[error("The app has no webhook or hook that takes this event any more")]
    NoReceiver,
    #[error("Schedule not found")]
    ScheduleNotFound,
    #[error("The app no longer has the token that made this schedule")]
    ScheduleTokenMissing,
    #[error("The caller already has {0} schedules; remove one first")]
    TooManySchedules(usize),
    #[error("This schedule is in an agent's front matter; remove it there")]
    DeclaredSchedule,
    #[error("A thread with this id exists already")]
    ThreadExists,
    #[error("The conversation has gone on since then")]
    Overtaken,
    #[error("The credential {}", match .0 { Lapse::Revoked => "was revoked", Lapse::Expired => "has expired" })]
    Lapsed(Lapse),
    #[error("The server is shutting down")]
    Draining,
    #[error(transparent)]
    Store(#[from] everthread_store::Error),
}

impl From<DamagedLog> for Error {
    fn from(damage: DamagedLog) -> Self {
        everthread_store::Error::Corrupt(damage.to_string()).into()
    }
}

impl Error {
    /// Whether this is a route access check's "no", and not a failure to ask it.
    pub(crate) fn is_route_refusal(&self) -> bool {
        matches!(self, Self::RoleRequired | Self::Refused { .. } | Self::RouteUnknown)
    }

    /// Makes a thread that the caller may not read look like one that does not exist.
    #[must_use]
    pub fn hiding_denial(self) -> Self {
        if matches!(self, Self::AccessDenied) { Self::ThreadNotFound } else { self }
    }

    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(everthread_store::Error::Conflict))
    }

    /// Whether the same request may succeed later with nothing else changed.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Store(everthread_store::Error::Unavailable(_)))
    }
}

/// Repeats `attempt` until no other replica's write gets between its reading and its commit.
pub(crate) async fn retry_on_conflict<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    loop {
        match attempt().await {
            Err(error) if error.is_conflict() => {}
            result => return result,
        }
    }
}

fn without_messages(route: &RouteKey) -> &str {
    if route.is_graph() { "graph without `messages`" } else { route.kind() }
}

fn suggestion(nearest: &[RouteKey]) -> String {
    let keys: Vec<_> = nearest.iter().map(RouteKey::as_str).collect();
    if keys.is_empty() { String::new() } else { format!(". Did you mean {}?", keys.join(" or ")) }
}
