//! Deletes a thread and its descendants. Once begun, that is a job, and so goes on whatever becomes of the request.
//!
//! A thread is closed before its children are looked up, and making a child writes to its parent, so no child can
//! slip out of the set. Children go before their parents, so whatever is left can be found again from the root.

use std::sync::Arc;

use everthread_core::{
    file::FilePath,
    id::ThreadId,
    job::{Job, Task},
    thread::Thread,
};
use everthread_store::JobWrite;
use futures_util::future::join_all;

use super::jobs::see_through;
use crate::{
    error::{Error, Result, retry_on_conflict},
    thread::{Halt, Replica, ThreadTx, retry_until_stored},
};

/// How many threads are closed or purged at once, and so share a commit.
const AT_ONCE: usize = 32;
/// How many bytes of files one commit deletes, so that other commits are not kept waiting.
const FILE_BYTES: u64 = 8 << 20;

/// What to do about a run in flight on the thread that is deleted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfRunning {
    Refuse,
    Abort,
}

/// Returns the ids of all the threads that are gone. It must be polled to its end, or until the replica has drained.
pub(crate) async fn delete(replica: &Arc<Replica>, root: &Thread, if_running: IfRunning) -> Result<Vec<ThreadId>> {
    let job = retry_on_conflict(|| async {
        let tx = replica.begin(root).await?;
        if tx.thread.segment().is_some() && if_running == IfRunning::Refuse {
            return Err(Error::RunInFlight);
        }
        begin_deletion(tx).await
    });
    delete_rest(replica, &job.await?, root).await
}

/// Closes the thread, and commits that with the job that deletes its tree.
pub(super) async fn begin_deletion(mut tx: ThreadTx) -> Result<Job> {
    let job = Job::new(Task::Deletion(tx.thread.id.clone()), tx.now()).claimed_by(tx.replica().id());
    tx.begin_deletion();
    tx.extra_writes.jobs.push(JobWrite::Insert(job.clone()));
    tx.commit().await.map(|()| job)
}

/// Does the job that [`begin_deletion`] has stored.
pub(super) async fn delete_rest(replica: &Arc<Replica>, job: &Job, root: &Thread) -> Result<Vec<ThreadId>> {
    see_through(replica, job, delete_tree(replica, root)).await.ok_or(Error::Draining)?
}

/// Goes on with a deletion that was cut off.
pub(super) async fn finish_deletion(replica: &Arc<Replica>, id: &ThreadId) -> Result<()> {
    match replica.store().threads().head(id).await?.filter(|root| root.deleting) {
        Some(root) => delete_tree(replica, &root).await.map(drop),
        None => Ok(()),
    }
}

/// Deletes a temporary thread that is at rest. One that has gone on since gets another job when that is over.
pub(super) async fn discard(replica: &Arc<Replica>, id: &ThreadId) -> Result<()> {
    let Some(root) = replica.store().threads().head(id).await? else { return Ok(()) };
    let job = retry_on_conflict(|| async {
        let tx = replica.begin(&root).await?;
        if tx.thread.is_temporary && !tx.thread.is_busy() { begin_deletion(tx).await.map(Some) } else { Ok(None) }
    });
    match job.await? {
        Some(job) => delete_rest(replica, &job, &root).await.map(drop),
        None => Ok(()),
    }
}

async fn delete_tree(replica: &Arc<Replica>, root: &Thread) -> Result<Vec<ThreadId>> {
    let (mut generations, mut parents) = (Vec::new(), vec![root.clone()]);
    while !parents.is_empty() {
        let children = for_each(&parents, |parent| async { Ok(replica.store().threads().children(&parent.id).await?) });
        let children = children.await?.concat();
        for_each(&children, |child| replica.change(child, |tx| tx.begin_deletion())).await?;
        generations.push(std::mem::replace(&mut parents, children));
    }
    for generation in generations.iter().rev() {
        for_each(generation, |thread| purge(replica, thread)).await?;
    }
    Ok(generations.into_iter().flatten().map(|thread| thread.id).collect())
}

async fn purge(replica: &Arc<Replica>, thread: &Thread) -> Result<()> {
    let (mut paths, mut bytes) = (Vec::new(), 0);
    for file in replica.store().threads().files(thread, &FilePath::root()).await? {
        paths.push(file.path);
        bytes += file.size;
        if bytes > FILE_BYTES {
            replica.change(thread, |tx| paths.iter().for_each(|path| tx.write_file(path.clone(), None))).await?;
            (paths, bytes) = (Vec::new(), 0);
        }
    }
    replica.change(thread, |tx| tx.purge()).await?;
    replica.catalog().shell.forget_thread(&thread.id).await;
    Ok(())
}

/// Does `work` for each thread that still exists, a few at a time. An outage of the store only delays it.
pub(super) async fn for_each<'a, T, F>(threads: &'a [Thread], work: impl Fn(&'a Thread) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>>,
{
    let mut done = Vec::new();
    for some in threads.chunks(AT_ONCE) {
        let attempts = some.iter().map(|thread| retry_until_stored(|| async { Ok(work(thread).await?) }));
        for result in join_all(Vec::from_iter(attempts)).await {
            match result {
                Ok(value) => done.push(value),
                Err(Halt::Engine(error)) => return Err(error),
                // Another request is deleting the same threads.
                Err(_) => {}
            }
        }
    }
    Ok(done)
}
