//! Jobs: their writes, their listings, and finding those that nobody is working on.

use async_trait::async_trait;
use everthread_core::{
    id::{JobId, Revision, ThreadId},
    job::{Job, JobStatus},
    time::Micros,
    user::Owners,
};

use crate::Result;

/// A write is a conflict unless it finds the job at the revision that it names.
#[derive(Clone, Debug)]
pub enum JobWrite {
    Insert(Job),
    Update(Job, Revision),
    Remove(Job),
}

/// Selects jobs, in order of their ids. Ids that were generated are in order of time.
#[derive(Clone, Debug, Default)]
pub struct JobFilter {
    pub only_schedules: bool,
    pub status: Option<JobStatus>,
    /// Those that are removed with this thread.
    pub thread: Option<ThreadId>,
    pub after: Option<JobId>,
    pub limit: usize,
}

#[async_trait]
pub trait Jobs: Send + Sync {
    async fn get(&self, id: &JobId) -> Result<Option<Job>>;

    /// A job that has no [owner](Job::owner) is listed only for [`Owners::ALL`].
    async fn list(&self, owners: &Owners, filter: &JobFilter) -> Result<Vec<Job>>;

    /// Up to `limit` jobs that are held by a replica that is gone.
    async fn abandoned(&self, limit: usize) -> Result<Vec<Job>>;

    /// Each queue that has a job which nobody holds, with the time at which the first of these is due. It reads one
    /// index entry for each queue, however long they are.
    async fn queues(&self) -> Result<Vec<(String, Micros)>>;

    /// Up to `limit` jobs that nobody holds and that are due, earliest first. `queue` is as [`Self::queues`] gave it.
    async fn due(&self, queue: &str, now: Micros, limit: usize) -> Result<Vec<Job>>;
}

impl JobWrite {
    /// Puts `new`, which must have a revision of its own, in the place of `old`.
    pub fn replace(old: &Job, new: Job) -> Self {
        Self::Update(new, old.revision.clone())
    }
}

impl JobFilter {
    /// The conditions that have no parameter, so that partial indexes can serve them.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &'static str> {
        let status = self.status.map(|status| match status {
            JobStatus::Pending => "holder IS NULL AND NOT failed",
            JobStatus::Running => "holder IS NOT NULL",
            JobStatus::Failed => "failed",
        });
        status.into_iter().chain(self.only_schedules.then_some("queue = 'schedules'"))
    }
}
