//! Makes the store's schedules agree with those that the app declares in its front matter.
//!
//! Each has an id made from its route and its place in the list, so a restart finds it again with its next tick.
//!
//! Replicas disagree during a deploy. The one that started or reloaded last decides for as long as it lives, and then
//! any other. So whichever version of the app remains has its schedules in the end.

use std::{collections::BTreeMap, slice, sync::atomic::Ordering};

use everthread_core::{
    id::{JobId, ReplicaId},
    job::{Job, Schedule, Task},
    text::fingerprint,
    thread::Shared,
    time::Micros,
};
use everthread_store::{Batch, Expects, JobWrite, SharedWrite};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result, retry_on_conflict},
    thread::Replica,
};

/// There is one, under the empty name, from the first time that the app declares a schedule.
#[derive(Serialize, Deserialize)]
struct Declared {
    schedules: Vec<JobId>,
    by: ReplicaId,
}

impl Shared for Declared {
    const KIND: &'static str = "declared_schedules";
}

pub(super) async fn store_declared_schedules(replica: &Replica) -> Result<()> {
    retry_on_conflict(|| async {
        let (earlier, expects) = replica.store().shared().get_for_update("", "").await?;
        replace(replica, earlier, expects).await
    })
    .await
}

/// Stores this replica's schedules if the one that stored its own is gone.
///
/// The write depends on what was read, so a replica that starts in between keeps its say.
pub(super) async fn take_over_declared_schedules(replica: &Replica) -> Result<()> {
    let Some(fleet) = replica.store().fleet() else { return Ok(()) };
    retry_on_conflict(|| async {
        let (earlier, expects) = replica.store().shared().get_for_update::<Declared>("", "").await?;
        let Some(Declared { by, .. }) = &earlier else { return Ok(()) };
        if fleet.gone(slice::from_ref(by)).await?.is_empty() {
            return Ok(());
        }
        replace(replica, earlier, expects).await
    })
    .await
}

async fn replace(replica: &Replica, earlier: Option<Declared>, expects: Expects) -> Result<()> {
    let catalog = replica.catalog();
    let numbered = catalog.agents().flat_map(|agent| agent.definition.schedules.iter().enumerate());
    let declared = BTreeMap::from_iter(numbered.map(|(place, schedule)| (id_of(schedule, place), schedule)));
    if earlier.is_none() && declared.is_empty() {
        return Ok(());
    }
    replica.has_declared_schedules.store(true, Ordering::Relaxed);
    let (store, now, mut batch) = (replica.store(), replica.now(), Batch::default());
    for id in earlier.iter().flat_map(|earlier| &earlier.schedules).filter(|id| !declared.contains_key(*id)) {
        tracing::info!(schedule = %id, "removing a schedule that the front matter no longer has");
        batch.jobs.extend(store.jobs().get(id).await?.map(JobWrite::Remove));
    }
    for (id, schedule) in &declared {
        batch.jobs.extend(write_for(id, schedule, store.jobs().get(id).await?, now)?);
    }
    let list = Declared { schedules: declared.into_keys().collect(), by: replica.id().clone() };
    let list = SharedWrite::put("", "", &list)?;
    replica.commit(Batch { shared: vec![SharedWrite { expects, ..list }], ..batch }).await
}

fn id_of(schedule: &Schedule, place: usize) -> JobId {
    format!("{}{}", Schedule::ID_PREFIX, fingerprint(&format!("{} {place}", schedule.route))).into()
}

/// `None` if the store has the schedule as it is. A changed timetable counts from now, so it has missed no tick.
fn write_for(id: &JobId, schedule: &Schedule, stored: Option<Job>, now: Micros) -> Result<Option<JobWrite>> {
    let due_at = schedule.next_after(now).map_err(|error| Error::BadArguments(format!("`{}` {error}", error.key())))?;
    let Some((job, old)) = stored.as_ref().and_then(|job| Some((job, job.schedule()?))) else {
        let new = Job::new(Task::Schedule(schedule.clone().into()), now);
        return Ok(Some(JobWrite::Insert(Job { id: id.clone(), due_at, ..new })));
    };
    let new = Schedule { last_run: old.last_run.clone(), ..schedule.clone() };
    let base = match (&old.cron, &old.timezone) == (&new.cron, &new.timezone) {
        true if new == *old => return Ok(None),
        true => job.revised(),
        false => job.due(due_at),
    };
    Ok(Some(JobWrite::replace(job, Job { task: Task::Schedule(new.into()), ..base })))
}
