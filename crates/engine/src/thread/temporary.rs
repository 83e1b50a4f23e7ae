//! Sets the deletion of a thread that its client does not want kept.

use std::time::Duration;

use everthread_core::job::{Job, Task};
use everthread_store::JobWrite;

use super::tx::ThreadTx;

/// Long enough for the client to read how the run has ended.
const GRACE: Duration = Duration::from_secs(10);

impl ThreadTx {
    /// Adds the job if this transaction ends the run of a temporary thread.
    pub(super) fn discard_if_done(&mut self) {
        if self.thread.is_temporary && !self.thread.deleting && self.written_runs().any(|run| run.status.is_over()) {
            let job = Job::new(Task::Discard(self.thread.id.clone()), self.now()).due(self.now() + GRACE);
            self.extra_writes.jobs.push(JobWrite::Insert(job));
        }
    }
}
