//! Durable storage behind one narrow trait.
//!
//! There is one write, [`Store::commit`]: a batch of changes, each valid only against the revision it was made from.
//! Every rule about who may change what is thereby checked in the transaction that makes the change, while the rules
//! themselves stay in `everthread-core`, written once for all back ends.
//!
//! This crate knows nothing of agents or protocols. It is internal to Everthread, with no stable API.

pub mod backup;
mod batch;
mod decisions;
mod error;
mod feedback;
mod fleet;
mod jobs;
mod ledger;
mod listing;
mod memories;
mod owners;
mod postgres;
mod runs;
mod search;
mod shared;
mod snippet;
mod sqlite;
mod timing;
mod upgrade;
mod words;

use async_trait::async_trait;
use everthread_core::{
    file::{File, FileInfo, FilePart, FilePath},
    history::Entry,
    id::{ReplicaId, Seq, ThreadId},
    thread::{Item, Thread},
    time::Micros,
    user::{Account, Owners},
};

pub use self::{
    batch::*,
    decisions::*,
    error::Error,
    feedback::*,
    fleet::*,
    jobs::*,
    ledger::*,
    listing::*,
    memories::*,
    postgres::{Postgres, PostgresAddress},
    runs::*,
    search::*,
    shared::*,
    sqlite::Sqlite,
    words::Hit,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// All writes go through [`Store::commit`]. Reads are grouped by what they read.
#[async_trait]
pub trait Store: Send + Sync {
    /// The name under which this process holds leases. It is new each time the store is opened.
    fn replica(&self) -> &ReplicaId;

    /// Applies all of the batch or none of it, and returns once it is on disk.
    ///
    /// Fails with [`Error::Conflict`] if any thread is not at the revision that its write expects, or
    /// any other write finds something else than it expects.
    async fn commit(&self, batch: Batch) -> Result<()>;

    /// Fails if the store cannot be reached.
    async fn ping(&self) -> Result<()>;

    fn threads(&self) -> &dyn Threads;

    fn runs(&self) -> &dyn Runs;

    fn decisions(&self) -> &dyn Decisions;

    fn feedback(&self) -> &dyn FeedbackList;

    fn thread_index(&self) -> &dyn ThreadIndex;

    fn shared(&self) -> &dyn SharedValues;

    fn memories(&self) -> &dyn Memories;

    fn jobs(&self) -> &dyn Jobs;

    fn ledger(&self) -> &dyn Ledger;

    fn backups(&self) -> &dyn backup::Backups;

    /// `None` for a store that only one server can have at a time.
    fn fleet(&self) -> Option<&dyn Fleet> {
        None
    }
}

/// Reads that take a [`Thread`] see that thread only, never a later one that took over its id.
#[async_trait]
pub trait Threads: Send + Sync {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>>;

    /// The entries that follow `after`, in order, up to and including `until` or the one with which they reach `bytes`.
    async fn page_of_entries(&self, thread: &Thread, after: Seq, until: Seq, bytes: usize) -> Result<Vec<Entry>>;

    async fn messages(&self, thread: &Thread, filter: &MessageFilter) -> Result<Page<Entry>>;

    /// One item as JSON. [`item`](#method.item) is the typed form.
    async fn raw_item(&self, thread: &Thread, shelf: &'static str, key: &str) -> Result<Option<String>>;

    /// All of one shelf as JSON, in order of their keys' bytes.
    async fn raw_items(&self, thread: &Thread, shelf: &'static str) -> Result<Vec<String>>;

    async fn file(&self, thread: &Thread, path: &FilePath) -> Result<Option<File>>;

    /// Up to `length` bytes of a file, from `offset` on.
    async fn file_part(&self, thread: &Thread, path: &FilePath, offset: u64, length: usize)
    -> Result<Option<FilePart>>;

    /// Every file below `folder`, at any depth, in order of their paths' bytes.
    async fn files(&self, thread: &Thread, folder: &FilePath) -> Result<Vec<FileInfo>>;

    async fn list(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Page<Thread>>;

    /// All of an account's threads, with or without a route, in any order.
    async fn owned_by(&self, account: &Account) -> Result<Vec<ThreadId>>;

    /// Up to `limit` threads that have no parent and were last active before `before`, in order of that time and of
    /// their ids, from the one that follows `after`.
    async fn inactive_roots(&self, before: Micros, after: Option<&Thread>, limit: usize) -> Result<Vec<Thread>>;

    /// Oldest first.
    async fn children(&self, parent: &ThreadId) -> Result<Vec<Thread>>;

    /// Threads that have one of `audiences` among [their own](Thread::audiences), longest waiting first, from those
    /// that [began to wait](Thread::waiting_since) at `since`.
    async fn waiting_for(
        &self,
        audiences: &[String],
        since: Micros,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<Thread>>;

    /// Up to `limit` threads whose run was released, or is leased to a replica that is gone. The released runs of
    /// the owners in `except` are left out.
    async fn unattended(&self, except: &[Account], limit: usize) -> Result<Vec<Thread>>;

    /// Up to `limit` threads whose [`Thread::wake_at`] has come, earliest first, less those of the owners in `except`.
    async fn due(&self, now: Micros, except: &[Account], limit: usize) -> Result<Vec<Thread>>;

    /// How many threads there are, with or without a route.
    async fn count(&self) -> Result<usize>;

    /// Up to `limit` of all threads, in order of their ids as they are stored, from the one that follows `after`. Each
    /// comes with that id, even if its head cannot be read.
    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Thread>)>>;
}

impl dyn Threads + '_ {
    /// All the entries that follow `after`, in order, up to and including `until`.
    pub async fn entries(&self, thread: &Thread, after: Seq, until: Seq) -> Result<Vec<Entry>> {
        self.page_of_entries(thread, after, until, usize::MAX).await
    }

    /// The messages in the thread's queue, in order.
    pub async fn queued_messages(&self, thread: &Thread) -> Result<Vec<Entry>> {
        self.entries(thread, Seq::QUEUE, Seq::MAX).await
    }

    pub async fn items<I: Item>(&self, thread: &Thread) -> Result<Vec<I>> {
        self.raw_items(thread, I::KIND).await?.iter().map(|item| decode(item)).collect()
    }

    pub async fn item<I: Item>(&self, thread: &Thread, key: &str) -> Result<Option<I>> {
        self.raw_item(thread, I::KIND, key).await?.as_deref().map(decode).transpose()
    }
}

/// Runs `work` off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Unavailable(error.to_string()))?
}

fn encode(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

fn decode<T: serde::de::DeserializeOwned>(stored: &str) -> Result<T> {
    Ok(serde_json::from_str(stored)?)
}
