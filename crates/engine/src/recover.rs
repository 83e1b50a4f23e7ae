//! Finds runs that nobody is working on, and claims them.

use everthread_core::Thread;

use crate::{
    Engine, Result,
    edit::uncontended,
    sweep::{PAGE, attend_to_all},
};

impl Engine {
    pub(crate) async fn recover(&self) -> Result<()> {
        let find = || self.store().threads().unattended(PAGE);
        attend_to_all(find, |thread| async move { uncontended(|| self.claim(&thread)).await }).await
    }

    pub(crate) async fn claim(&self, found: &Thread) -> Result<()> {
        let mut edit = self.edit(found).await?;
        let Some(run) = edit.thread.run().filter(|run| {
            run.lease.as_ref() == found.lease() && run.sleeps_until.is_none_or(|until| until <= edit.now())
        }) else {
            return Ok(());
        };
        if run.sleeps_until.is_none() {
            tracing::info!(thread_id = %found.id, run_id = %run.id, lost = run.lease.is_some(), "recovering a run");
        }
        edit.reserve_slot_again()?;
        let history = edit.salvaged_history().await?;
        edit.claim_run(self.store().replica(), &history);
        edit.after_run().await?;
        edit.commit().await
    }
}
