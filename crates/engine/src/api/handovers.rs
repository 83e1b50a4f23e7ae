//! Lists the threads that are handed over to a caller, and gives one back.

use everthread_core::{thread::Thread, time::Micros};

use super::{
    Engine,
    handle::{ForAssist, ThreadHandle},
    listing::Listed,
};
use crate::{
    access::{Access, Caller},
    error::{Result, retry_on_conflict},
};

impl Engine {
    /// Those that the app lets the caller read, longest waiting first. A position is a time, and how many threads
    /// that began to wait at just that time have been listed. So a thread that is given back moves no other.
    pub async fn handovers_of(
        &self,
        caller: &Caller,
        after: Option<(Micros, usize)>,
        limit: usize,
    ) -> Result<Listed<Thread, (Micros, usize)>> {
        let (since, passed) = after.unwrap_or_default();
        let mut found =
            self.store().threads().waiting_for(&caller.handover_audiences(), since, limit + 1, passed).await?;
        let next = found.split_off(limit.min(found.len())).first().map(Thread::waiting_since).map(|next| {
            let tied = found.iter().filter(|thread| thread.waiting_since() == next).count();
            (next, if next == since { passed.saturating_add(tied) } else { tied })
        });
        let mut items = Vec::new();
        for thread in found {
            if thread.is_handed_to(caller) && self.may(caller, Some(&thread), Access::Read).await? {
                items.push(thread);
            }
        }
        Ok(Listed { items, next })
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
