//! The SQLite back end: one file, one server, one writer thread and a few readers.

mod apply;
mod backup;
mod decisions;
mod feedback;
mod jobs;
mod ledger;
mod memories;
mod migrate;
mod open;
mod readers;
mod runs;
mod scrub;
mod search;
mod shared;
mod sql;
mod threads;
mod writer;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use everthread_core::id::ReplicaId;

use self::{open::Durability, readers::Readers, writer::Writer};
use crate::{
    Batch, Decisions, FeedbackList, Jobs, Ledger, Memories, Result, Runs, SharedValues, Store, ThreadIndex, Threads,
    backup::Backups, timing,
};

pub struct Sqlite {
    path: PathBuf,
    replica: ReplicaId,
    // Closed before the writer, whose connection can then fold the log back into the file.
    readers: Readers,
    writer: Writer,
    lock: Option<open::Lock>,
}

impl Sqlite {
    /// Opens the file for serving, making and migrating it as needed. `finish_upgrade` comes next.
    ///
    /// The file stays locked until this is dropped or the process dies. Every other holder of a lease in it is
    /// therefore dead, and a restart can claim their runs at once.
    pub fn open(path: &Path) -> Result<Self> {
        Self::connect(path, Some(open::lock(path)?), Durability::Full)
    }

    /// Like [`Self::open`], for data that is thrown away. A commit does not wait for the disk.
    pub fn open_throwaway(path: &Path) -> Result<Self> {
        Self::connect(path, Some(open::lock(path)?), Durability::None)
    }

    /// Opens the file for a command, whether or not a server has it. It must not be used to run threads.
    pub fn open_beside_server(path: &Path) -> Result<Self> {
        Self::connect(path, None, Durability::Full)
    }

    fn connect(path: &Path, lock: Option<open::Lock>, durability: Durability) -> Result<Self> {
        let writer = Writer::start(open::for_writing(path, lock.as_ref(), durability)?)?;
        Ok(Self { path: path.into(), replica: ReplicaId::generate(), readers: Readers::open(path)?, writer, lock })
    }
}

#[async_trait]
impl Store for Sqlite {
    fn replica(&self) -> &ReplicaId {
        &self.replica
    }

    async fn commit(&self, batch: Batch) -> Result<()> {
        timing::commit(self.writer.commit(batch)).await
    }

    async fn ping(&self) -> Result<()> {
        self.readers.read(|db| Ok(db.prepare_cached("SELECT 1 FROM threads")?.exists([])?)).await.map(drop)
    }

    fn threads(&self) -> &dyn Threads {
        self
    }

    fn runs(&self) -> &dyn Runs {
        self
    }

    fn decisions(&self) -> &dyn Decisions {
        self
    }

    fn feedback(&self) -> &dyn FeedbackList {
        self
    }

    fn thread_index(&self) -> &dyn ThreadIndex {
        self
    }

    fn shared(&self) -> &dyn SharedValues {
        self
    }

    fn memories(&self) -> &dyn Memories {
        self
    }

    fn jobs(&self) -> &dyn Jobs {
        self
    }

    fn ledger(&self) -> &dyn Ledger {
        self
    }

    fn backups(&self) -> &dyn Backups {
        self
    }
}
