//! The PostgreSQL back end, which any number of replicas share.
//!
//! Each exchange with the database is one unnamed statement that leaves nothing behind in its session. So a replica
//! that freezes holds no lock, and a pooler may hand every statement to another connection. Only a backup differs.

mod address;
mod backup;
mod decisions;
mod failure;
mod feedback;
mod fleet;
mod jobs;
mod lease;
mod ledger;
mod memories;
mod migrate;
mod pool;
mod runs;
mod search;
mod shared;
mod sql;
mod steps;
mod text;
mod threads;
mod tls;
mod writer;

use std::time::Duration;

use async_trait::async_trait;
use everthread_core::id::ReplicaId;

pub use self::address::PostgresAddress;
use self::{
    fleet::Member,
    migrate::OlderServers,
    pool::{Link, Pool},
    sql::params,
    writer::Writer,
};
use crate::{
    Batch, Decisions, Error, FeedbackList, Fleet, Jobs, Ledger, Memories, Result, Runs, SharedValues, Store,
    ThreadIndex, Threads, backup::Backups, timing,
};

/// The longest that a read may take while the database is otherwise answering.
const READ_LIMIT: Duration = Duration::from_secs(30);

pub struct Postgres {
    replica: ReplicaId,
    readers: Pool,
    writer: Writer,
    member: Option<Member>,
    /// The schema of the pgvector extension, quoted, if it is installed.
    pgvector: Option<String>,
}

impl Postgres {
    /// Opens the database for serving, migrating it as needed, and takes out a lease. `finish_upgrade` comes next.
    ///
    /// Reads share up to `connections`. Commits, the lease and the mail have one more each.
    pub async fn open(address: &PostgresAddress, lease: Duration, connections: usize) -> Result<Self> {
        let open = async {
            let link = Link::new(address)?;
            let mut store = Self::connect(&link, connections, OlderServers::Fence).await?;
            store.member = Some(Member::join(&link, &store.readers, &store.replica, lease).await?);
            Ok(store)
        };
        open.await.map_err(|error| address.cannot_open(error))
    }

    /// Opens the database for a command, which is no replica. It must not be used to run threads.
    pub async fn open_beside_server(address: &PostgresAddress) -> Result<Self> {
        let open = async { Self::connect(&Link::new(address)?, 1, OlderServers::Spare).await };
        open.await.map_err(|error| address.cannot_open(error))
    }

    async fn connect(link: &Link, connections: usize, older_servers: OlderServers) -> Result<Self> {
        let (replica, readers) = (ReplicaId::generate(), link.pool(connections, READ_LIMIT)?);
        migrate::migrate(&readers, older_servers).await?;
        let pgvector = memories::find_pgvector(&readers).await?;
        Ok(Self {
            writer: Writer::start(link, replica.clone())?,
            replica,
            readers: readers.timed(),
            member: None,
            pgvector,
        })
    }
}

#[async_trait]
impl Store for Postgres {
    fn replica(&self) -> &ReplicaId {
        &self.replica
    }

    async fn commit(&self, batch: Batch) -> Result<()> {
        timing::commit(self.writer.commit(batch)).await
    }

    async fn ping(&self) -> Result<()> {
        let row = self.readers.row("SELECT current_setting('transaction_read_only')::boolean", &params![]).await?;
        if row.try_get(0)? { Err(Error::Unavailable("the database is read-only".into())) } else { Ok(()) }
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

    fn fleet(&self) -> Option<&dyn Fleet> {
        self.member.as_ref().map(|member| member as _)
    }
}
