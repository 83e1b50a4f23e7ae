//! Deletes a thread and its descendants, in a way that can be repeated if it fails part-way.

use everthread_core::{Thread, ThreadId};

use crate::{Engine, Error, Result, ThreadHandle, edit::uncontended};

/// What to do about a run in flight on the thread that is deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfRunning {
    Refuse,
    Abort,
}

impl ThreadHandle {
    /// Returns the ids of all the threads that are gone.
    ///
    /// A thread is closed before its children are looked up, and making a child writes to its parent, so no child
    /// can slip out of the set. The addressed thread goes last, and stays addressable until all is done.
    pub async fn delete(&self, if_running: IfRunning) -> Result<Vec<ThreadId>> {
        let engine = &self.engine;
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
            unless_gone(engine.change(thread, |edit| edit.purge()).await)?;
        }
        Ok(tree.into_iter().map(|thread| thread.id).collect())
    }
}

impl Engine {
    async fn close_for_deletion(&self, thread: &Thread, if_running: IfRunning) -> Result<()> {
        uncontended(|| async {
            let mut edit = self.edit(thread).await?;
            if edit.thread.run().is_some() && if_running == IfRunning::Refuse {
                return Err(Error::RunInFlight);
            }
            edit.thread.deleting = true;
            edit.stop_run();
            edit.commit().await
        })
        .await
    }
}

/// Another request may be deleting the same threads.
fn unless_gone(result: Result<()>) -> Result<()> {
    if matches!(result, Err(Error::ThreadNotFound)) { Ok(()) } else { result }
}
