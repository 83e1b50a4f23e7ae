//! Gives the file tools and `ctx` the thread's own files.

use async_trait::async_trait;
use everthread_core::file::{File, FileInfo, FilePath};
use everthread_tools::{Error, ThreadFiles};

use super::WorkContext;
use crate::error::Result;

#[async_trait]
impl ThreadFiles for WorkContext {
    async fn read(&self, path: &FilePath) -> Result<Option<File>, Error> {
        self.replica.store().threads().file(&self.thread, path).await.map_err(file_error)
    }

    async fn list(&self, folder: &FilePath) -> Result<Vec<FileInfo>, Error> {
        self.replica.store().threads().files(&self.thread, folder).await.map_err(file_error)
    }

    async fn apply(&self, changes: Vec<(FilePath, Option<File>)>) -> Result<(), Error> {
        let written = self.write(|tx| {
            changes.iter().for_each(|(path, file)| tx.write_file(path.clone(), file.clone()));
            Ok(())
        });
        written.await.map_err(file_error)
    }
}

fn file_error(error: impl ToString) -> Error {
    Error::other(error.to_string())
}
