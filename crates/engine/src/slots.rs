//! Counts the runs that this replica is working on.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Slots(Arc<AtomicUsize>);

/// One run's place in the count, given back when dropped.
pub(crate) struct Slot(Arc<AtomicUsize>);

impl Slots {
    pub(crate) fn reserve(&self, limit: usize) -> Result<Slot> {
        let taken = self.0.fetch_update(Relaxed, Relaxed, |taken| (taken < limit).then_some(taken + 1));
        taken.map(|_| Slot(self.0.clone())).map_err(|_| Error::TooManyRuns(limit))
    }

    /// For a run that the store has already given to this replica.
    pub(crate) fn force(&self) -> Slot {
        self.0.fetch_add(1, Relaxed);
        Slot(self.0.clone())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
