//! What a commit writes.

use everthread_core::{
    id::Revision,
    thread::{RowChange, Thread, ThreadChange},
};

use crate::{DecisionWrite, IndexWrite, JobWrite, LedgerWrite, MemoryWrite, ReplicaMessage, SharedWrite};

/// Writes that succeed or fail together.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub writes: Vec<Write>,
    pub shared: Vec<SharedWrite>,
    pub memories: Vec<MemoryWrite>,
    pub jobs: Vec<JobWrite>,
    pub ledger: Vec<LedgerWrite>,
    pub decisions: Vec<DecisionWrite>,
    /// Only a search makes these.
    pub index: Vec<IndexWrite>,
    /// Only for a store that has a [`Fleet`](crate::Fleet).
    pub mail: Vec<ReplicaMessage>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        let Self { writes, shared, memories, jobs, ledger, decisions, index, mail } = self;
        [writes.len(), shared.len(), memories.len(), jobs.len(), ledger.len(), decisions.len(), index.len(), mail.len()]
            == [0; 8]
    }

    /// Adds all the writes of `other`.
    pub fn merge(&mut self, other: Self) {
        let Self { writes, shared, memories, jobs, ledger, decisions, index, mail } = other;
        self.writes.extend(writes);
        self.shared.extend(shared);
        self.memories.extend(memories);
        self.jobs.extend(jobs);
        self.ledger.extend(ledger);
        self.decisions.extend(decisions);
        self.index.extend(index);
        self.mail.extend(mail);
    }
}

impl From<JobWrite> for Batch {
    fn from(write: JobWrite) -> Self {
        Self { jobs: vec![write], ..Self::default() }
    }
}

/// The part of a [`ThreadChange`] that is stored.
#[derive(Clone, Debug)]
pub struct Write {
    pub base: Option<Revision>,
    pub thread: Thread,
    pub changes: Vec<RowChange>,
}

impl From<&ThreadChange> for Write {
    fn from(change: &ThreadChange) -> Self {
        Self { base: change.base.clone(), thread: change.thread.clone(), changes: change.changes.clone() }
    }
}

impl<'a> FromIterator<&'a ThreadChange> for Batch {
    fn from_iter<I: IntoIterator<Item = &'a ThreadChange>>(changes: I) -> Self {
        Self { writes: changes.into_iter().map(Write::from).collect(), ..Self::default() }
    }
}

impl From<&ThreadChange> for Batch {
    fn from(change: &ThreadChange) -> Self {
        Self::from_iter([change])
    }
}
