//! Moves what a user has with no tenant into one. Each step is safe to repeat, so a move that was cut off can be run
//! again.

use everthread_core::{
    id::{TenantId, ThreadId, UserId},
    interrupt::Rule,
    job::{Job, Task},
    memory::{Memory, MemoryStatus},
    thread::ThreadChange,
    time::Micros,
    user::Account,
};
use everthread_store::{Batch, DecisionWrite, JobWrite, LedgerWrite, MemoryFilter, MemoryWrite, SharedWrite, Store};
use futures_util::future::join_all;

use crate::{
    background::rewrite_jobs,
    error::{Result, retry_on_conflict},
    graph::move_items,
};

/// How many threads or memories are moved at once.
const PAGE: usize = 64;

/// How much of each kind was moved.
#[derive(Debug, PartialEq, Eq)]
pub struct Adopted {
    pub threads: usize,
    pub memories: usize,
    pub rules: usize,
    pub schedules: usize,
}

pub async fn adopt(store: &dyn Store, user: UserId, tenant: &TenantId) -> Result<Adopted> {
    let account = &Account { tenant: None, user };
    // First, so that no tick leaves a thread behind.
    let schedules = move_jobs(store, account, tenant).await?;
    let threads = move_threads(store, account, tenant).await?;
    let memories = move_memories(store, account, tenant).await?;
    move_items(store, account, tenant).await?;

    let rules = store.shared().list::<Rule>(&account.key()).await?;
    let (scope, mut shared) = (Account { tenant: Some(tenant.clone()), ..account.clone() }.key(), Vec::new());
    for rule in &rules {
        shared.extend([
            SharedWrite::put(&scope, rule.name(), rule)?,
            SharedWrite::remove::<Rule>(account.key(), rule.name()),
        ]);
    }
    let ledger = vec![LedgerWrite::Move(account.clone(), tenant.clone())];
    let decisions = vec![DecisionWrite::Move(account.clone(), tenant.clone())];
    store.commit(Batch { shared, ledger, decisions, ..Batch::default() }).await?;
    Ok(Adopted { threads, memories, rules: rules.len(), schedules })
}

/// Moves the added schedules, and returns how many. Undelivered events move too, so that an erasure finds them.
async fn move_jobs(store: &dyn Store, account: &Account, tenant: &TenantId) -> Result<usize> {
    let schedule = |job: Job| {
        let mut moved = job.released();
        let Task::Schedule(schedule) = &mut moved.task else { return None };
        schedule.user.tenant = Some(tenant.clone());
        schedule.maker.is_some().then(|| JobWrite::replace(&job, moved))
    };
    let delivery = |job: Job| {
        let mut moved = job.released();
        let Task::Delivery(delivery) = &mut moved.task else { return None };
        delivery.event.owner.tenant = Some(tenant.clone());
        Some(JobWrite::replace(&job, moved))
    };
    let schedules = rewrite_jobs(store, account, schedule).await?;
    rewrite_jobs(store, account, delivery).await.map(|_| schedules)
}

/// Looks again until none is left, since a run may have made a child meanwhile.
async fn move_threads(store: &dyn Store, account: &Account, tenant: &TenantId) -> Result<usize> {
    let move_one = async |id: &ThreadId| {
        let Some(thread) = store.threads().head(id).await?.filter(|it| it.owner.account() == *account) else {
            return Ok(0);
        };
        let mut change = ThreadChange::update(thread, Micros::now());
        change.move_to(tenant.clone());
        store.commit((&change).into()).await?;
        Ok(1)
    };
    let mut moved = 0;
    loop {
        let before = moved;
        for ids in store.threads().owned_by(account).await?.chunks(PAGE) {
            let moves = ids.iter().map(|id| retry_on_conflict(|| move_one(id)));
            moved += join_all(moves).await.into_iter().sum::<Result<usize>>()?;
        }
        if moved == before {
            return Ok(moved);
        }
    }
}

/// A fact that meets one about the same thing in the tenant becomes a candidate, so that neither is lost.
async fn move_memories(store: &dyn Store, account: &Account, tenant: &TenantId) -> Result<usize> {
    let mut moved = 0;
    for status in MemoryStatus::ALL {
        let filter = &MemoryFilter::new(account.clone().into(), status, PAGE);
        let move_page = || async {
            let mut memories = Vec::new();
            for old in store.memories().list(filter, 0).await? {
                let mut new = Memory { namespace: old.namespace.within(tenant), ..old };
                if status == MemoryStatus::Active && store.memories().active_like(&new).await?.is_some() {
                    new.status = MemoryStatus::Candidate;
                }
                memories.push(MemoryWrite::Update(new, status));
            }
            let count = memories.len();
            store.commit(Batch { memories, ..Batch::default() }).await?;
            Ok(count)
        };
        while let count @ 1.. = retry_on_conflict(move_page).await? {
            moved += count;
        }
    }
    Ok(moved)
}
