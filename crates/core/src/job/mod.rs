//! Work that is due later, or must get done whatever becomes of the request or the process that began it.

mod delivery;
mod schedule;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::{
    delivery::{AppEvent, Delivery, EventType, Receiver},
    schedule::{Maker, MakersCredential, Schedule},
};
use crate::{
    id::{JobId, ReplicaId, Revision, RunId, ThreadId},
    text::fingerprint,
    thread::Effect,
    time::Micros,
    user::{Account, User},
};

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_hours(1);
/// The longest wait of a job that is never given up.
const LONGEST_SHORT_WAIT: Duration = Duration::from_mins(1);

/// A job is stored in the commit that causes it, and removed when it is done. It may be started more than once, so its
/// task must be safe to repeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    /// New with every write, which succeeds only against the revision that it read.
    pub revision: Revision,
    pub task: Task,
    pub created_at: Micros,
    /// For one that was given up, when it is removed.
    pub due_at: Micros,
    /// The replica that works on it. That keeps it for as long as the store counts it as alive.
    pub holder: Option<ReplicaId>,
    /// How often it has been started. A schedule counts from its last tick.
    pub attempts: u32,
    /// Why the latest attempt failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// It is kept only so that somebody can see it and try it again.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub given_up: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Deletes the thread, with its descendants.
    Deletion(ThreadId),
    /// Makes the call of a thread's effect that has come due, and whose tool is idempotent.
    Effect(ThreadId, Effect),
    Delivery(Box<Delivery>),
    /// Starts a run, and stays for the next tick.
    Schedule(Box<Schedule>),
    Erasure(Erasure),
    /// Cancels the runs that a thread's run has started, now that it is cancelled itself.
    Cancellation(ThreadId, RunId),
    /// Has a model name a thread of this account's.
    Title(ThreadId, Account),
    /// Deletes a temporary thread, unless it has been given more work.
    Discard(ThreadId),
}

/// Deletes all that a user has, less the threads in `kept`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Erasure {
    pub account: Account,
    pub kept: Vec<ThreadId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobStatus {
    Pending,
    Running,
    /// Its latest attempt failed. It may be tried again by itself, or have been given up.
    Failed,
}

impl Job {
    /// The queue of all schedules.
    pub const SCHEDULES: &str = "schedules";
    /// The queue of the server's own work.
    pub const CHORES: &str = "chores";
    /// How long a job that was given up is kept.
    pub const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

    /// A job that is due at once.
    pub fn new(task: Task, now: Micros) -> Self {
        Self {
            id: JobId::generate(),
            revision: Revision::generate(),
            task,
            created_at: now,
            due_at: now,
            holder: None,
            attempts: 0,
            error: None,
            given_up: false,
        }
    }

    /// The thread with which it is removed. A delivery outlives its thread.
    pub fn thread(&self) -> Option<&ThreadId> {
        match &self.task {
            Task::Deletion(thread)
            | Task::Effect(thread, _)
            | Task::Discard(thread)
            | Task::Cancellation(thread, _)
            | Task::Title(thread, _) => Some(thread),
            Task::Schedule(schedule) => schedule.thread.as_ref(),
            Task::Delivery(_) | Task::Erasure(_) => None,
        }
    }

    /// Whose data it holds, apart from a thread's.
    pub fn owner(&self) -> Option<&User> {
        match &self.task {
            Task::Delivery(delivery) => Some(&delivery.event.owner),
            Task::Schedule(schedule) => Some(&schedule.user),
            Task::Deletion(_)
            | Task::Discard(_)
            | Task::Effect(..)
            | Task::Erasure(_)
            | Task::Cancellation(..)
            | Task::Title(..) => None,
        }
    }

    /// The jobs of one queue wait for each other when a replica has no room for them all, and for no other queue's.
    ///
    /// Each receiver has sixteen queues, as do the titles, and an account always uses the same one. So one user's flood
    /// holds up few of the others, and finding theirs takes no search.
    pub fn queue(&self) -> String {
        match &self.task {
            Task::Delivery(delivery) => {
                format!("{} {:.1}", delivery.receiver.key(), fingerprint(&delivery.event.owner.account().key()))
            }
            Task::Schedule(_) => Self::SCHEDULES.into(),
            Task::Title(_, account) => format!("titles {:.1}", fingerprint(&account.key())),
            Task::Deletion(_) | Task::Discard(_) | Task::Effect(..) | Task::Erasure(_) | Task::Cancellation(..) => {
                Self::CHORES.into()
            }
        }
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        if let Task::Schedule(schedule) = &self.task { Some(schedule) } else { None }
    }

    pub fn status(&self) -> JobStatus {
        match (&self.holder, &self.error) {
            (Some(_), _) => JobStatus::Running,
            (None, Some(_)) => JobStatus::Failed,
            (None, None) => JobStatus::Pending,
        }
    }

    /// A copy under a new revision, to be changed and written in this one's place.
    #[must_use]
    pub fn revised(&self) -> Self {
        Self { revision: Revision::generate(), ..self.clone() }
    }

    /// The job as it is once `replica` starts on it.
    #[must_use]
    pub fn claimed_by(&self, replica: &ReplicaId) -> Self {
        Self { holder: Some(replica.clone()), attempts: self.attempts + 1, ..self.revised() }
    }

    /// The job as it is once nobody holds it, to be started at `due_at`.
    #[must_use]
    pub fn due(&self, due_at: Micros) -> Self {
        Self { holder: None, due_at, given_up: false, ..self.revised() }
    }

    /// A copy that nobody holds, and that is otherwise as due or as given up as this one.
    #[must_use]
    pub fn released(&self) -> Self {
        Self { holder: None, ..self.revised() }
    }

    /// The job as it is once an attempt has failed. The wait doubles each time, and a delivery is given up after a day.
    #[must_use]
    pub fn failed(&self, error: String, now: Micros) -> Self {
        let is_delivery = matches!(self.task, Task::Delivery(_));
        let wait = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(self.attempts.saturating_sub(1)));
        let wait = wait.min(if is_delivery { LONGEST_WAIT } else { LONGEST_SHORT_WAIT });
        // A server that was down for that day has not tried for a day.
        let given_up = is_delivery && wait == LONGEST_WAIT && now.since(self.created_at) >= Delivery::PATIENCE;
        Self { error: Some(error), given_up, ..self.due(now + if given_up { Self::KEPT_FOR } else { wait }) }
    }
}

impl JobStatus {
    pub const ALL: [Self; 3] = [Self::Pending, Self::Running, Self::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Failed => "failed",
        }
    }
}
