//! Reads the records of runs.

use async_trait::async_trait;
use everthread_core::{
    history::Entry,
    id::{RouteKey, RunId, Seq, ThreadId},
    run::{RunRecord, RunStatus},
    thread::Thread,
    time::Micros,
    user::Owners,
};

use crate::{Result, Store, decode};

/// A run with what it takes to show it, all read at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredRun {
    pub record: RunRecord,
    pub thread: Thread,
    /// The entry at [`RunRecord::answer`], if the run is completed.
    pub answer: Option<Entry>,
}

/// Selects runs, newest first: by `created_at`, and then by id.
#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    pub thread: Option<ThreadId>,
    /// Those on the child threads of this one.
    pub parent: Option<ThreadId>,

    pub route: Option<RouteKey>,
    pub status: Option<RunStatus>,
    /// Those created at this time or later.
    pub since: Option<Micros>,
    /// Those created before this time.
    pub until: Option<Micros>,
    /// Those that follow this one in the listing.
    pub after: Option<(Micros, RunId)>,
    pub limit: usize,
}

/// A thread loses its runs with the commit that marks it as being deleted.
#[async_trait]
pub trait Runs: Send + Sync {
    async fn get(&self, id: &RunId) -> Result<Option<StoredRun>>;

    /// A run is its thread's owner's.
    async fn list(&self, owners: &Owners, filter: &RunFilter) -> Result<Vec<StoredRun>>;
}

/// A longer answer, in bytes, is not read with its run. So a page of runs has a bounded size.
pub(crate) const SHORT_ANSWER: usize = 4 << 10;

impl StoredRun {
    /// Where the answer stands, if that was too long to be read with the run.
    pub fn long_answer(&self) -> Option<Seq> {
        answer_position(&self.record).filter(|_| self.answer.is_none()).map(Seq)
    }

    /// From the stored JSON of a record, of its thread's head and of its answer.
    pub(crate) fn decode(record: &str, head: &str, answer: Option<&str>) -> Result<Self> {
        let (record, thread): (RunRecord, Thread) = (decode(record)?, decode(head)?);
        // A row is written only when the status changes, and the head with every step.
        let record = thread.latest_run(&record.id).cloned().unwrap_or(record);
        Ok(Self { record, thread, answer: answer.map(decode).transpose()? })
    }
}

impl dyn Store + '_ {
    /// Gives a run its answer, if that was too long to be read with it.
    pub async fn read_long_answer(&self, run: &mut StoredRun) -> Result<()> {
        if let Some(seq) = run.long_answer() {
            run.answer = self.threads().entries(&run.thread, Seq(seq.0 - 1), seq).await?.pop();
        }
        Ok(())
    }
}

/// The position of the entry that is read with a run's record.
pub(crate) fn answer_position(run: &RunRecord) -> Option<i64> {
    run.answer.filter(|_| run.status == RunStatus::Completed).map(|seq| seq.0)
}
