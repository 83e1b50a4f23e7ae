//! Gives the file tools and `ctx` the thread's own files.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use everthread_core::file::{File, FileInfo, FilePath};
use everthread_tools::{Error, ThreadFiles, ThreadKey, VersionReader};

use super::WorkContext;
use crate::{
    error::{self, Result},
    thread::{Replica, retry_until_stored},
};

#[async_trait]
impl ThreadFiles for WorkContext {
    fn key(&self) -> ThreadKey {
        ThreadKey::from(&self.thread)
    }

    fn version_reader(&self) -> VersionReader {
        let (replica, key) = (Arc::downgrade(&self.replica), self.key());
        Box::new(move || Box::pin(stored_version(replica.clone(), key.clone())))
    }

    async fn read(&self, path: &FilePath) -> Result<Option<File>, Error> {
        let threads = self.replica.store().threads();
        retry_until_stored(|| async { Ok(threads.file(&self.thread, path).await?) }).await.map_err(file_error)
    }

    async fn list(&self, folder: &FilePath) -> Result<Vec<FileInfo>, Error> {
        let threads = self.replica.store().threads();
        retry_until_stored(|| async { Ok(threads.files(&self.thread, folder).await?) }).await.map_err(file_error)
    }

    async fn apply(&self, changes: Vec<(FilePath, Option<File>)>) -> Result<u64, Error> {
        let changes = &changes;
        let written = self.with_fenced_tx(|mut tx| async move {
            changes.iter().for_each(|(path, file)| tx.write_file(path.clone(), file.clone()));
            let version = tx.thread.files_version;
            tx.commit().await?;
            Ok(version)
        });
        written.await.map_err(file_error)
    }
}

impl WorkContext {
    /// The thread's files at the paths that code names. It is an error if one is missing.
    pub(crate) async fn named_files(&self, paths: &[String]) -> Result<Vec<(FilePath, File)>, String> {
        let mut files = Vec::new();
        for path in paths {
            let path = FilePath::parse(path).map_err(|wrong| format!("{path:?}: {wrong}"))?;
            let file = self.read(&path).await.map_err(|error| error.to_string())?;
            files.push((path.clone(), file.ok_or_else(|| format!("The thread has no file {path}"))?));
        }
        Ok(files)
    }
}

/// Asks the store, since the head at hand may lack a write that another replica has acknowledged.
async fn stored_version(replica: Weak<Replica>, key: ThreadKey) -> Result<u64, Error> {
    let replica = replica.upgrade().ok_or_else(|| file_error(error::Error::Draining))?;
    let head = retry_until_stored(|| async { Ok(replica.store().threads().head(&key.id).await?) }).await;
    let head = head.map_err(file_error)?.filter(|head| ThreadKey::from(head) == key);
    head.map(|head| head.files_version).ok_or_else(|| file_error(error::Error::ThreadNotFound))
}

fn file_error(error: impl ToString) -> Error {
    Error::other(error.to_string())
}
