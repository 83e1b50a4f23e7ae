//! Reads a thread's history from the store, without keeping other users' reads waiting.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, History},
    id::Seq,
    run::RunRecord,
    thread::Thread,
};

use super::replica::Replica;
use crate::{error::Result, quota::Reservation};

/// A connection to the store is taken for this much at a time. To read more is a long read, and takes a turn.
const PAGE_BYTES: usize = 256 << 10;

impl Replica {
    /// The entries that follow `after`.
    pub(crate) async fn read_history(&self, thread: &Thread, after: Seq) -> Result<History> {
        Ok(self.read_entries(thread, after, thread.last_seq).await?.into_iter().collect())
    }

    /// The last `count` entries up to `until`. It takes a further read to get past each gap that a rewind has left.
    pub(crate) async fn read_last(&self, thread: &Thread, mut until: Seq, count: usize) -> Result<History> {
        let mut entries = Vec::new();
        while until > Seq::default() && entries.len() < count {
            let after = Seq(until.0.saturating_sub_unsigned((count - entries.len()) as u64).max(0));
            let earlier = self.read_entries(thread, after, until).await?;
            until = earlier.first().map_or(after, |first| after.min(first.first_seq().previous()));
            entries.splice(..0, earlier);
        }
        Ok(entries.into_iter().collect())
    }

    /// The latest run's entries.
    pub(crate) async fn read_run(&self, thread: &Thread) -> Result<History> {
        self.read_history(thread, thread.run_anchor).await
    }

    /// Any run's entries, less those that were rewound.
    pub(crate) async fn read_entries_of(&self, thread: &Thread, run: &RunRecord) -> Result<History> {
        let Some((first, last)) = run.entries else { return Ok(History::default()) };
        Ok(self.read_entries(thread, first.previous(), last).await?.into_iter().collect())
    }

    /// `history` with all that came before it.
    pub(crate) async fn complete(&self, thread: &Thread, history: &History) -> Result<History> {
        if !history.is_truncated() {
            return Ok(history.clone());
        }
        let earlier = self.read_entries(thread, Seq::default(), history.start()).await?;
        Ok(earlier.into_iter().chain(history.entries().iter().cloned()).collect())
    }

    /// The next few of the entries that follow `after`, up to and including `until`. Empty if none is left.
    pub(crate) async fn read_page(&self, thread: &Thread, after: Seq, until: Seq) -> Result<Vec<Entry>> {
        if after >= until {
            return Ok(Vec::new());
        }
        Ok(self.store().threads().page_of_entries(thread, after, until, PAGE_BYTES).await?)
    }

    /// A turn to read much of `thread`, unless it holds little.
    pub(crate) async fn turn_if_long(&self, thread: &Thread) -> Option<Reservation> {
        if thread.extent.bytes > PAGE_BYTES { Some(self.await_turn_to_read(&thread.owner).await) } else { None }
    }

    pub(crate) async fn read_entries(&self, thread: &Thread, mut after: Seq, until: Seq) -> Result<Vec<Arc<Entry>>> {
        let extent = &thread.extent;
        let at_most = match after {
            _ if after >= thread.run_anchor => extent.of_run,
            _ if after >= thread.horizon => extent.after_horizon(),
            _ => extent.bytes,
        };
        let _turn = if at_most > PAGE_BYTES { Some(self.await_turn_to_read(&thread.owner).await) } else { None };
        let mut entries = Vec::new();
        while let page = self.read_page(thread, after, until).await?
            && let Some(last) = page.last()
        {
            after = last.seq;
            entries.extend(page.into_iter().map(Arc::new));
        }
        Ok(entries)
    }
}
