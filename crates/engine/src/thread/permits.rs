//! Counts the runs that this replica is working on, in all and by owner.

use std::{collections::HashMap, sync::Arc};

use everthread_core::id::UserId;
use parking_lot::Mutex;

use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct RunPermits(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    all: usize,
    by_owner: HashMap<UserId, usize>,
}

/// One run's place in the counts, given back when dropped.
pub(crate) struct RunPermit(Arc<Mutex<Counts>>, UserId);

impl RunPermits {
    pub(crate) fn reserve(&self, owner: &UserId, limit: usize, owners_limit: Option<usize>) -> Result<RunPermit> {
        let mut counts = self.0.lock();
        match owners_limit {
            _ if counts.all >= limit => Err(Error::TooManyRuns(limit)),
            Some(limit) if counts.by_owner.get(owner).is_some_and(|own| *own >= limit) => {
                Err(Error::TooManyUserRuns(limit))
            }
            _ => Ok(self.take(&mut counts, owner)),
        }
    }

    /// For a run that the store has already given to this replica.
    pub(crate) fn force(&self, owner: &UserId) -> RunPermit {
        self.take(&mut self.0.lock(), owner)
    }

    fn take(&self, counts: &mut Counts, owner: &UserId) -> RunPermit {
        counts.all += 1;
        *counts.by_owner.entry(owner.clone()).or_default() += 1;
        RunPermit(self.0.clone(), owner.clone())
    }
}

impl Drop for RunPermit {
    fn drop(&mut self) {
        let mut counts = self.0.lock();
        counts.all -= 1;
        match counts.by_owner.get_mut(&self.1) {
            Some(own @ 2..) => *own -= 1,
            _ => _ = counts.by_owner.remove(&self.1),
        }
    }
}
