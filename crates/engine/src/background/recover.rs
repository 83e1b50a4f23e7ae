//! Finds runs that nobody is working on, and claims them.

use everthread_core::thread::Thread;

use super::sweep::{PAGE, attend_to_all};
use crate::{Engine, Result, thread::retry_on_conflict};

impl Engine {
    pub(crate) async fn recover(&self) -> Result<()> {
        let find = || self.store().threads().unattended(PAGE);
        attend_to_all(find, |thread| async move { retry_on_conflict(|| self.claim(&thread)).await }).await
    }

    pub(crate) async fn claim(&self, found: &Thread) -> Result<()> {
        let mut tx = self.begin(found).await?;
        let Some(segment) = tx.thread.segment().filter(|segment| {
            segment.lease.as_ref() == found.lease() && segment.sleeps_until.is_none_or(|until| until <= tx.now())
        }) else {
            return Ok(());
        };
        if segment.sleeps_until.is_none() {
            tracing::info!(thread_id = %found.id, run_id = %segment.id, lost = segment.lease.is_some(), "recovering a run");
        }
        tx.reserve_permit_to_continue()?;
        let history = tx.salvaged_history().await?;
        tx.claim_run(self.store().replica(), &history);
        tx.after_run().await?;
        tx.commit().await
    }
}
