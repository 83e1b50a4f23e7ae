//! What a commit writes.

use everthread_core::{Change, Draft, Revision, Thread};

use crate::{Letter, MemoryWrite, SharedWrite};

/// Writes that succeed or fail together.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub writes: Vec<Write>,
    pub shared: Vec<SharedWrite>,
    pub memories: Vec<MemoryWrite>,
    /// Only for a store that has a [`Fleet`](crate::Fleet).
    pub letters: Vec<Letter>,
}

/// The part of a [`Draft`] that is stored.
#[derive(Clone, Debug)]
pub struct Write {
    pub base: Option<Revision>,
    pub thread: Thread,
    pub changes: Vec<Change>,
}

impl From<&Draft> for Write {
    fn from(draft: &Draft) -> Self {
        Self { base: draft.base.clone(), thread: draft.thread.clone(), changes: draft.changes.clone() }
    }
}

impl<'a> FromIterator<&'a Draft> for Batch {
    fn from_iter<I: IntoIterator<Item = &'a Draft>>(drafts: I) -> Self {
        Self { writes: drafts.into_iter().map(Write::from).collect(), ..Self::default() }
    }
}

impl From<&Draft> for Batch {
    fn from(draft: &Draft) -> Self {
        Self::from_iter([draft])
    }
}
