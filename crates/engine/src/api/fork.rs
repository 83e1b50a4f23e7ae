//! Copies a thread, up to one of its turns.

use everthread_core::{
    id::{MessageId, ThreadId},
    thread::ThreadChange,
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
    ///
    /// The source is written in the same commit, so the files and values are those that go with the history.
    pub async fn fork(&self, until: Option<&MessageId>) -> Result<ThreadId> {
        self.engine.check_access(&self.caller, None, Access::Create).await?;
        self.take_turn_if_large().await;
        retry_on_conflict(|| async {
            let mut source = self.engine.replica.begin(&self.thread).await?;
            source.refuse_if_closed()?;
            Supersedes::Nothing.obstacle(&source.thread).map_or(Ok(()), Err)?;
            let whole = source.whole_history().await?;
            let kept = match until {
                Some(id) => whole.until_turn_end(whole.find(id).ok_or(Error::MessageNotFound)?.seq),
                None => whole.clone(),
            };
            let id = ThreadId::generate();
            let fork = ThreadChange::fork(id.clone(), &source.thread, &kept, &whole, source.now());
            source.linked.push(ThreadTx::new(self.engine.replica.lock_unread(&id).await, fork));
            source.commit().await.map(|()| id)
        })
        .await
    }
}
