//! Cancels a run when the client that started it goes away.

use std::sync::Arc;

use everthread_core::{id::SegmentId, thread::Thread};

use super::{replica::Replica, retry::retry_until_stored, tx::ThreadTx};
use crate::error::Result;

/// Cancels a segment, or the queued run that it will begin, when dropped. It does nothing once that segment has ended.
pub(crate) struct CancelOnDrop(Option<(Arc<Replica>, Thread, SegmentId)>);

impl CancelOnDrop {
    pub(crate) fn new(tx: &ThreadTx, segment: &SegmentId) -> Self {
        Self(Some((tx.replica().clone(), tx.thread.clone(), segment.clone())))
    }

    pub(crate) fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let Some((replica, thread, segment)) = self.0.take() else { return };
        replica.tasks.clone().spawn(async move {
            // The thread may be gone, and then so is its run.
            let _ = retry_until_stored(|| async { Ok(cancel(&replica, &thread, &segment).await?) }).await;
        });
    }
}

async fn cancel(replica: &Arc<Replica>, thread: &Thread, segment: &SegmentId) -> Result<()> {
    let mut tx = replica.begin(thread).await?;
    let queued = tx.thread.queued_runs.iter().find(|place| place.run.first_segment() == *segment);
    match queued.map(|place| place.run.clone()) {
        Some(run) => tx.withdraw_run(&run).await?,
        None if tx.thread.segment().is_some_and(|found| found.id == *segment) => tx.cancel_segment().await?,
        None => return Ok(()),
    }
    tx.commit().await
}
