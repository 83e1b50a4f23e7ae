//! The end of a thread's history, cut into turns, for the routes that restore its activity.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, History, Record},
    thread::Thread,
};
use everthread_engine::{Error, ForActivity, ThreadHandle};

pub(crate) struct Recent {
    history: History,
    pub(crate) truncated: bool,
}

impl Recent {
    /// Bounds the work of one request. A turn of one question and one answer is four entries.
    pub(crate) const MAX_ENTRIES: u32 = 2_000;

    pub(crate) async fn of(thread: &ThreadHandle<ForActivity>) -> Result<Self, Error> {
        Ok(Self::of_history(thread.head(), thread.recent_history(Self::MAX_ENTRIES).await?))
    }

    pub(crate) fn of_history(thread: &Thread, history: History) -> Self {
        Self { history, truncated: thread.last_seq.0 > i64::from(Self::MAX_ENTRIES) }
    }

    /// Each from a run's start up to the next that is no resume. The first may lack its start.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &[Arc<Entry>]> {
        self.history
            .entries()
            .chunk_by(|_, next| !matches!(&next.record, Record::SegmentStarted(start) if !start.resumes))
    }

    /// Each from a user's message up to the next. A turn whose start was cut off is left out, unless it is all there is.
    pub(crate) fn turns(&self) -> impl Iterator<Item = &[Arc<Entry>]> {
        let pieces: Vec<_> = self.history.entries().chunk_by(|_, next| !next.opens_turn()).collect();
        let headless = |piece: &[Arc<Entry>]| !piece[0].opens_turn() && (self.truncated || !has_activity(piece));
        let skipped = usize::from(pieces.len() > 1 && headless(pieces[0]));
        // The start of the next run comes just before that run's message, and is no part of this turn.
        pieces.into_iter().skip(skipped).map(|piece| match piece {
            [turn @ .., last]
                if !turn.is_empty() && matches!(&last.record, Record::SegmentStarted(start) if !start.resumes) =>
            {
                turn
            }
            whole => whole,
        })
    }
}

fn has_activity(entries: &[Arc<Entry>]) -> bool {
    entries.iter().any(|entry| entry.message().is_some_and(|message| message.reply.is_some()))
}
