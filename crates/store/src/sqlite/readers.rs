//! A few connections for reading, each lent for one query at a time.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use everthread_core::thread::Thread;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::Semaphore;

use super::open;
use crate::{Error, Result, timing};

const CONNECTIONS: usize = 4;

/// Boxed, so that the code which lends a connection is not compiled once for each query.
type Query<T> = Box<dyn FnOnce(&Connection) -> Result<T> + Send>;

pub(super) struct Readers {
    pool: Arc<Pool>,
    slots: Arc<Semaphore>,
}

struct Pool {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Readers {
    /// Opens all connections now, so that a read never fails for want of a file descriptor.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let connections = (0..CONNECTIONS).map(|_| open::for_reading(path)).collect::<Result<_>>()?;
        let pool = Pool { path: path.to_owned(), idle: Mutex::new(connections) };
        Ok(Self { pool: Arc::new(pool), slots: Arc::new(Semaphore::new(CONNECTIONS)) })
    }

    /// Runs `query` on one snapshot of the database, off the async threads.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        timing::read(self.lend(Box::new(query))).await
    }

    async fn lend<T: Send + 'static>(&self, query: Query<T>) -> Result<T> {
        let slot = self.slots.clone().acquire_owned().await.map_err(unavailable)?;
        let pool = self.pool.clone();
        let read = move || {
            let _slot = slot;
            let idle = pool.idle.lock().pop();
            let mut connection = idle.map_or_else(|| open::for_reading(&pool.path), Ok)?;
            let result = query(&*connection.transaction()?);
            pool.idle.lock().push(connection);
            result
        };
        tokio::task::spawn_blocking(read).await.map_err(unavailable)?
    }

    /// Runs `query` with the thread's row number. A thread that is gone holds nothing.
    pub(super) async fn read_in<T: Default + Send + 'static>(
        &self,
        thread: &Thread,
        query: impl FnOnce(&Connection, i64) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (id, created_at) = (thread.id.clone(), thread.created_at);
        self.read(move |db| {
            let mut find = db.prepare_cached("SELECT pk FROM threads WHERE id = ? AND created_at = ?")?;
            let pk = find.query_one(params![id.as_str(), created_at.0], |row| row.get(0)).optional()?;
            pk.map_or_else(|| Ok(T::default()), |pk| query(db, pk))
        })
        .await
    }
}

fn unavailable(error: impl std::error::Error) -> Error {
    Error::Unavailable(error.to_string())
}
