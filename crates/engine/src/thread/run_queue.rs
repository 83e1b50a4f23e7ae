//! Runs that wait for their thread. Each starts in the commit that ends the one before, so a thread at rest has none.

use everthread_core::{id::RunId, run::Outcome, thread::QueuedRun};
use everthread_store::Error as StoreError;

use super::tx::ThreadTx;
use crate::error::{Error, Result};

impl ThreadTx {
    /// Fails unless one more run may wait.
    pub(crate) fn check_run_queue_has_room(&self) -> Result<()> {
        let limit = self.replica().catalog().limits().queued_runs;
        if self.thread.queued_runs.len() >= limit { Err(Error::RunQueueFull(limit)) } else { Ok(()) }
    }

    /// In order, as the transaction found them.
    pub(crate) async fn queued_runs(&mut self) -> Result<Vec<QueuedRun>> {
        let mut queued = Vec::new();
        for place in self.thread.queued_runs.clone() {
            queued.push(self.queued_run(&place.run).await?);
        }
        Ok(queued)
    }

    /// Cancels a run that is queued.
    pub(crate) async fn withdraw_run(&mut self, run: &RunId) -> Result<()> {
        let queued = self.queued_run(run).await?;
        self.cancel_queued_run(&queued);
        Ok(())
    }

    /// Starts the next run on a thread that is neither running nor parked. A closed thread's runs are cancelled instead.
    pub(super) async fn take_up_queued_runs(&mut self) -> Result<()> {
        while let Some(next) = self.thread.queued_runs.first().map(|place| place.run.clone()) {
            if self.thread.is_closed() {
                self.withdraw_run(&next).await?;
                continue;
            }
            let (run, messages) = (self.queued_run(&next).await?, self.queued_messages().await?);
            let replica = self.replica().id().clone();
            self.begin_queued_run(run, &messages, &replica);
            if !self.thread.queued_runs.first().is_some_and(|place| place.preempts) {
                break;
            }
            // It was interrupted before it could start. Its input stays in the thread, as that of any such run does.
            let history = self.salvaged_history().await?;
            self.settle_run(Outcome::Cancelled, &history);
        }
        Ok(())
    }

    async fn queued_run(&mut self, run: &RunId) -> Result<QueuedRun> {
        if let Some(queued) = self.item(run.as_str()).await? {
            return Ok(queued);
        }
        // Another replica may have started or cancelled the run since the head was read.
        let head = self.replica().store().threads().head(&self.thread.id).await?;
        if head.map(|head| head.revision) == self.base {
            return Err(StoreError::Corrupt(format!("the input of the queued run {run} is missing")).into());
        }
        self.lock.cached.forget();
        Err(StoreError::Conflict.into())
    }
}
