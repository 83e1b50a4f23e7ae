//! Erases a user. Once begun, that is a job, and so goes on whatever becomes of the request.

use std::{collections::HashSet, sync::Arc};

use everthread_core::{
    id::ThreadId,
    interrupt::Rule,
    job::{Erasure, Job, Task},
    memory::MemoryStatus,
    thread::CallerReceipt,
    user::{Account, User},
};
use everthread_store::{Batch, DecisionWrite, JobWrite, LedgerWrite, MemoryFilter, MemoryWrite};
use everthread_telemetry::METRICS;
use futures_util::future::join_all;

use super::{
    deletion::{IfRunning, delete},
    jobs::{rewrite_jobs, see_through},
};
use crate::{
    access::Credentials,
    error::{Error, Result, retry_on_conflict},
    graph::erase_items,
    thread::{ErasedSpending, Replica},
};

/// How many threads or memories go at once.
const PAGE: usize = 64;

/// Returns how many threads are gone. It must be polled to its end, or until the replica has drained.
///
/// The user's keys end in the commit that stores the job, so that they cannot be locked out of a half-done erasure.
pub(crate) async fn erase(replica: &Arc<Replica>, erasure: Erasure) -> Result<usize> {
    let job = Job::new(Task::Erasure(erasure.clone()), replica.now()).claimed_by(replica.id());
    let begin = || async {
        let mut shared = Credentials::new(replica.store()).erasing(&erasure.account).await?;
        shared.push(ErasedSpending::begin(replica.store(), &erasure.account, replica.now()).await?);
        replica.commit(Batch { shared, jobs: vec![JobWrite::Insert(job.clone())], ..Batch::default() }).await
    };
    retry_on_conflict(begin).await?;
    see_through(replica, &job, finish_erasure(replica, &erasure)).await.ok_or(Error::Draining)?
}

/// Each step removes what could add to the later ones.
pub(super) async fn finish_erasure(replica: &Arc<Replica>, Erasure { account, kept }: &Erasure) -> Result<usize> {
    let kept = HashSet::from_iter(kept);
    rewrite_jobs(replica.store(), account, |job| erasing(job, &kept)).await?;
    let deleted = delete_threads(replica, account, &kept).await?;
    rewrite_jobs(replica.store(), account, |job| erasing(job, &kept)).await?;
    delete_memories(replica, account).await?;
    erase_items(replica.store(), account).await?;
    retry_on_conflict(|| forget_account(replica, account)).await?;
    METRICS.erased_users.inc();
    Ok(deleted)
}

/// Leaves the front matter's schedules, and the events of the threads that stay. An event about a budget that is not
/// the user's own stays too, without their id.
fn erasing(job: Job, kept: &HashSet<&ThreadId>) -> Option<JobWrite> {
    let mut new = job.released();
    match &mut new.task {
        Task::Delivery(delivery) if kept.contains(&delivery.event.thread) => None,
        Task::Delivery(delivery) if delivery.event.is_about_others() => {
            delivery.event.owner = User { tenant: delivery.event.owner.tenant.take(), ..User::named("") };
            Some(JobWrite::replace(&job, new))
        }
        Task::Delivery(_) => Some(JobWrite::Remove(job)),
        Task::Schedule(schedule) if schedule.maker.is_some() => Some(JobWrite::Remove(job)),
        _ => None,
    }
}

async fn delete_threads(replica: &Arc<Replica>, account: &Account, kept: &HashSet<&ThreadId>) -> Result<usize> {
    let mut deleted = 0;
    for ids in replica.store().threads().owned_by(account).await?.chunks(PAGE) {
        let deletions = ids.iter().filter(|id| !kept.contains(id)).map(|id| async move {
            match replica.store().threads().head(id).await? {
                // Any other thread goes with its parent.
                Some(top) if top.parent.as_ref().is_none_or(|parent| kept.contains(parent)) => {
                    delete(replica, &top, IfRunning::Abort).await
                }
                _ => Ok(Vec::new()),
            }
        });
        for result in join_all(Vec::from_iter(deletions)).await {
            match result {
                Err(Error::ThreadNotFound) => {}
                ids => deleted += ids?.len(),
            }
        }
    }
    Ok(deleted)
}

async fn delete_memories(replica: &Replica, account: &Account) -> Result<()> {
    for status in MemoryStatus::ALL {
        let filter = &MemoryFilter::new(account.clone().into(), status, PAGE);
        let delete_page = || async {
            let page = replica.store().memories().list(filter, 0).await?;
            let memories = Vec::from_iter(page.into_iter().map(|memory| MemoryWrite::Delete(memory.id, status)));
            if memories.is_empty() {
                return Ok(false);
            }
            replica.commit(Batch { memories, ..Batch::default() }).await.map(|()| true)
        };
        while retry_on_conflict(delete_page).await? {}
    }
    Ok(())
}

/// Removes the rules, the idempotency keys and the decisions of the threads that are gone, and takes the id out of the ledger.
async fn forget_account(replica: &Replica, account: &Account) -> Result<()> {
    let (store, scope) = (replica.store(), account.key());
    let mut shared = store.shared().removals::<Rule>(&scope).await?;
    shared.extend(store.shared().removals::<CallerReceipt>(&scope).await?);
    shared.push(ErasedSpending::keep(store, account, replica.now()).await?);
    let (ledger, decisions) =
        (vec![LedgerWrite::Forget(account.clone())], vec![DecisionWrite::Forget(account.clone())]);
    replica.commit(Batch { shared, ledger, decisions, ..Batch::default() }).await
}
