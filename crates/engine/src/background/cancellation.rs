//! Cancels the runs that a cancelled workflow has started. Each of those then does the same for its own.

use std::sync::Arc;

use everthread_core::id::{RunId, ThreadId};

use super::deletion::for_each;
use crate::{error::Result, thread::Replica};

pub(super) async fn cancel_children(replica: &Arc<Replica>, parent: &ThreadId, run: &RunId) -> Result<()> {
    let mut children = replica.store().threads().children(parent).await?;
    children.retain(|child| child.is_busy() && child.child_run.as_ref().is_some_and(|it| it.started_by == *run));
    let cancelling = for_each(&children, |child| async move {
        let mut tx = replica.begin(child).await?;
        match &child.child_run {
            Some(started) if tx.cancel_run(&started.id).await? => tx.commit().await,
            _ => Ok(()),
        }
    });
    cancelling.await.map(drop)
}
