//! Lists the threads that are handed over to a caller, and gives one back.

use everthread_core::thread::Thread;

use super::{
    Engine,
    handle::{ForAssist, ThreadHandle},
};
use crate::{
    access::{Access, Caller},
    error::{Result, retry_on_conflict},
};

impl Engine {
    /// Those that the app lets the caller read, from a page of the ones that have waited longest, and whether there
    /// are more.
    pub async fn handovers_of(&self, caller: &Caller, limit: usize, offset: usize) -> Result<(Vec<Thread>, bool)> {
        let found = self.store().threads().waiting_for(&caller.handover_audiences(), limit + 1, offset).await?;
        let (has_more, mut threads) = (found.len() > limit, Vec::new());
        for thread in found.into_iter().take(limit) {
            if thread.is_handed_to(caller) && self.may(caller, Some(&thread), Access::Read).await? {
                threads.push(thread);
            }
        }
        Ok((threads, has_more))
    }
}

impl ThreadHandle<ForAssist> {
    /// Ends the thread's hand-over, unless it has since gone to other roles than the caller's. No run starts.
    pub async fn hand_back(&self) -> Result<()> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            if !self.is_guest() || tx.thread.is_handed_to(&self.caller) {
                tx.end_handover();
            }
            tx.commit_if_changed().await
        })
        .await
    }
}
