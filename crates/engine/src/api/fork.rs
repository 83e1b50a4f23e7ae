//! Copies a thread, up to one of its turns.

use everthread_core::{
    history::History,
    id::{MessageId, ThreadId},
    run::RunRecord,
    thread::{Thread, ThreadChange},
};

use super::{
    Supersedes,
    handle::{ForUpdate, ThreadHandle},
};
use crate::{
    access::Access,
    error::{Error, Result, retry_on_conflict},
    thread::ThreadTx,
};

impl ThreadHandle<ForUpdate> {
    /// Makes a thread with this one's history up to the end of the turn of `until`, or else with all of it.
    pub async fn fork(&self, until: Option<&MessageId>) -> Result<ThreadId> {
        self.fork_with(|source, whole| {
            Supersedes::Nothing.obstacle(source).map_or(Ok(()), Err)?;
            match until {
                Some(id) => Ok(whole.until_turn_end(whole.find(id).ok_or(Error::MessageNotFound)?.seq)),
                None => Ok(whole.clone()),
            }
        })
        .await
    }

    /// Like [`Self::fork`], up to the end of a run that is over. A later run may be going on.
    pub(super) async fn fork_after(&self, run: &RunRecord) -> Result<ThreadId> {
        let last = run.entries.filter(|_| run.status.is_over()).ok_or(Error::RunInFlight)?.1;
        self.fork_with(|_, whole| whole.get(last).map(|_| whole.until(last)).ok_or(Error::MessageNotFound)).await
    }

    /// The source is written in the same commit, so the files and values are those that go with the history.
    async fn fork_with(&self, keep: impl Fn(&Thread, &History) -> Result<History>) -> Result<ThreadId> {
        self.engine.check_access(&self.caller, None, Access::Create).await?;
        self.take_turn_if_large().await;
        retry_on_conflict(|| async {
            let mut source = self.engine.replica.begin(&self.thread).await?;
            source.refuse_if_closed()?;

            let whole = source.whole_history().await?;
            let kept = keep(&source.thread, &whole)?;
            let id = ThreadId::generate();
            let fork = ThreadChange::fork(id.clone(), &source.thread, &kept, &whole, source.now());
            source.linked.push(ThreadTx::new(self.engine.replica.lock_unread(&id).await, fork));
            source.commit().await.map(|()| id)
        })
        .await
    }
}
