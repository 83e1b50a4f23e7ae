//! Deletes a thread and its descendants, in a way that can be repeated if it fails part-way.

use everthread_core::{id::ThreadId, thread::Thread};

use super::{
    Engine,
    handle::{ForDelete, ThreadHandle},
};
use crate::{
    access::Access,
    error::{Error, Result},
    thread::retry_on_conflict,
};

/// What to do about a run in flight on the thread that is deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfRunning {
    Refuse,
    Abort,
}

impl ThreadHandle<ForDelete> {
    /// Returns the ids of all the threads that are gone.
    ///
    /// A thread is closed before its children are looked up, and making a child writes to its parent, so no child
    /// can slip out of the set. The addressed thread goes last, and stays addressable until all is done.
    pub async fn delete(&self, if_running: IfRunning) -> Result<Vec<ThreadId>> {
        let engine = &self.engine;
        self.check_descendants().await?;
        engine.close_for_deletion(&self.thread, if_running).await?;
        let mut tree = vec![self.thread.clone()];
        let mut next = 0;
        while let Some(parent) = tree.get(next) {
            for child in engine.store().threads().children(&parent.id).await? {
                unless_gone(engine.close_for_deletion(&child, IfRunning::Abort).await)?;
                tree.push(child);
            }
            next += 1;
        }
        for thread in tree.iter().rev() {
            unless_gone(engine.replica.change(thread, |tx| tx.purge()).await)?;
        }
        Ok(tree.into_iter().map(|thread| thread.id).collect())
    }

    /// Descendants have the thread's owner, so only a policy can protect one and not the other.
    async fn check_descendants(&self) -> Result<()> {
        let guarded = self.engine.catalog().guards_threads();
        let mut parents = Vec::from_iter(guarded.then(|| self.thread.id.clone()));
        while let Some(parent) = parents.pop() {
            for child in self.engine.store().threads().children(&parent).await? {
                self.engine.check_access(&self.caller, Some(&child), Access::Delete).await?;
                parents.push(child.id);
            }
        }
        Ok(())
    }
}

impl Engine {
    async fn close_for_deletion(&self, thread: &Thread, if_running: IfRunning) -> Result<()> {
        retry_on_conflict(|| async {
            let mut tx = self.replica.begin(thread).await?;
            if tx.thread.segment().is_some() && if_running == IfRunning::Refuse {
                return Err(Error::RunInFlight);
            }
            tx.thread.deleting = true;
            tx.stop_run();
            tx.commit().await
        })
        .await
    }
}

/// Another request may be deleting the same threads.
fn unless_gone(result: Result<()>) -> Result<()> {
    if matches!(result, Err(Error::ThreadNotFound)) { Ok(()) } else { result }
}
