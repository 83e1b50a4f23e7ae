//! Claims a run that nobody is working on: one that was lost or released, or whose sleep is over.

use std::sync::Arc;

use everthread_core::thread::Thread;

use crate::{error::Result, thread::Replica};

pub(super) async fn claim(replica: &Arc<Replica>, found: &Thread) -> Result<()> {
    let is_awake =
        |thread: &Thread| thread.segment().is_some_and(|it| it.wakes_at().is_none_or(|at| at <= replica.now()));
    if !is_awake(found) {
        return Ok(());
    }
    // A run that was lost had a permit where it ran, and may have been asked to stop.
    let is_lost = found.lease().is_some();
    let permit = if is_lost { replica.try_permit_past_share(&found.owner) } else { replica.try_permit(&found.owner) }?;
    let mut tx = replica.begin(found).await?;
    if !is_awake(&tx.thread) || tx.thread.lease() != found.lease() {
        return Ok(());
    }
    if tx.thread.segment().is_some_and(|segment| segment.sleeps_until.is_none()) {
        let run_id = tx.thread.run.as_ref().map(|run| run.id.as_str());
        tracing::info!(thread_id = %found.id, run_id, lost = is_lost, "recovering a run");
    }
    tx.lock.permit = Some(permit);
    tx.claim_run(replica.id());
    tx.commit().await
}
