//! Durable storage behind one narrow trait.
//!
//! There is one write, [`Store::commit`]: a batch of drafts, each valid only against the revision it was made from.
//! Every rule about who may change what is thereby checked in the transaction that makes the change, while the rules
//! themselves stay in `everthread-core`, written once for all back ends.
//!
//! This crate knows nothing of agents or protocols. It is internal to Everthread, with no stable API.

mod error;
mod sqlite;

use async_trait::async_trait;
use everthread_core::{Change, Draft, Entry, Item, ReplicaId, Revision, Seq, Thread, ThreadId};

pub use self::{error::Error, sqlite::Sqlite};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Reads that take a [`Thread`] see that thread only, never a later one that took over its id.
#[async_trait]
pub trait Store: Send + Sync {
    /// The name under which this process holds leases. It is new each time the store is opened.
    fn replica(&self) -> &ReplicaId;

    /// Applies all of the batch or none of it, and returns once it is on disk.
    ///
    /// Fails with [`Error::Conflict`] if any thread is not at the revision that its write expects.
    async fn commit(&self, batch: Batch) -> Result<()>;

    async fn thread(&self, id: &ThreadId) -> Result<Option<Thread>>;

    /// The entries that follow `after`, in order, up to the thread's `last_seq`.
    async fn entries(&self, thread: &Thread, after: Seq) -> Result<Vec<Entry>>;

    /// One item as JSON. [`item`](#method.item) is the typed form.
    async fn raw_item(&self, thread: &Thread, shelf: &'static str, key: &str) -> Result<Option<String>>;

    /// Up to `limit` threads whose run was released, or is leased to a replica that is gone.
    async fn unattended(&self, limit: usize) -> Result<Vec<Thread>>;

    /// Fails if the store cannot be reached.
    async fn ping(&self) -> Result<()>;
}

impl dyn Store {
    pub async fn item<I: Item>(&self, thread: &Thread, key: &str) -> Result<Option<I>> {
        self.raw_item(thread, I::SHELF, key).await?.as_deref().map(decode).transpose()
    }
}

/// Writes that succeed or fail together.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub writes: Vec<Write>,
}

/// The part of a [`Draft`] that is stored.
#[derive(Clone, Debug)]
pub struct Write {
    pub base: Option<Revision>,
    pub thread: Thread,
    pub changes: Vec<Change>,
}

impl<'a> FromIterator<&'a Draft> for Batch {
    fn from_iter<I: IntoIterator<Item = &'a Draft>>(drafts: I) -> Self {
        let write = |draft: &Draft| Write {
            base: draft.base.clone(),
            thread: draft.thread.clone(),
            changes: draft.changes.clone(),
        };
        Self { writes: drafts.into_iter().map(write).collect() }
    }
}

impl From<&Draft> for Batch {
    fn from(draft: &Draft) -> Self {
        Self::from_iter([draft])
    }
}

fn encode(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

fn decode<T: serde::de::DeserializeOwned>(stored: &str) -> Result<T> {
    Ok(serde_json::from_str(stored)?)
}
