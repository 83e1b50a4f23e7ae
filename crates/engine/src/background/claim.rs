//! Claims a run that nobody is working on: one that was lost or released, or whose sleep is over.

use std::sync::Arc;

use everthread_core::thread::Thread;

use crate::{error::Result, thread::Replica};

pub(super) async fn claim(replica: &Arc<Replica>, found: &Thread) -> Result<()> {
    let mut tx = replica.begin(found).await?;
    let Some(segment) = tx.thread.segment().filter(|segment| {
        segment.lease.as_ref() == found.lease() && segment.sleeps_until.is_none_or(|until| until <= tx.now())
    }) else {
        return Ok(());
    };
    if segment.sleeps_until.is_none() {
        let run_id = tx.thread.run.as_ref().map(|run| run.id.as_str());
        tracing::info!(thread_id = %found.id, run_id, lost = segment.lease.is_some(), "recovering a run");
    }
    tx.reserve_permit_to_continue()?;
    let history = tx.salvaged_history().await?;
    tx.claim_run(replica.id(), &history);
    tx.after_run().await?;
    tx.commit().await
}
