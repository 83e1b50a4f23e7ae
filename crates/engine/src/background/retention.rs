//! Deletes the threads that have been inactive for as long as `[retention]` keeps them, and the decisions that outlived them.
//!
//! Each replica looks by itself, under its own settings. Two that find the same thread cannot both close it.

use std::{sync::Arc, time::Duration};

use everthread_app::Retention;
use everthread_core::{thread::Thread, user::Owners};
use everthread_store::{Batch, DecisionWrite, JobFilter};
use everthread_telemetry::METRICS;
use futures_util::future::join_all;

use super::deletion::{begin_deletion, delete_rest};
use crate::{
    error::{Error, Result},
    thread::Replica,
};

/// How many trees are deleted at once, and so share their commits.
const PAGE: usize = 64;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

pub(crate) async fn keep_expiring(replica: Arc<Replica>) {
    let mut reloads = replica.reloads();
    let looking = async {
        loop {
            let mut pause = Duration::MAX;
            if let Some(retention) = replica.catalog().config().retention.clone() {
                pause = (retention.threads / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                if let Err(error) = expire_all(&replica, &retention).await {
                    tracing::warn!(%error, "cannot look for threads that are past their retention");
                }
            }
            let _ = tokio::time::timeout(pause, reloads.changed()).await;
        }
    };
    replica.draining.run_until_cancelled(looking).await;
}

async fn expire_all(replica: &Arc<Replica>, retention: &Retention) -> Result<()> {
    let (before, mut last) = (replica.now() - retention.threads, None);
    let is_expired = |thread: &Thread| {
        let is_held = thread.tags.iter().any(|tag| retention.keep_tags.contains(tag));
        thread.updated_at < before && thread.is_at_rest() && !thread.deleting && !is_held
    };
    loop {
        let mut roots = replica.store().threads().inactive_roots(before, last.as_ref(), PAGE).await?;
        let expired = roots.iter().filter(|root| is_expired(root));
        for result in join_all(Vec::from_iter(expired.map(|root| expire(replica, root, &is_expired)))).await {
            match result {
                Ok(deleted) => METRICS.expired_threads.inc_by(deleted as u64),
                // The tree has changed since it was read. The next look decides anew.
                Err(error) if error.is_conflict() || matches!(error, Error::ThreadNotFound) => {}
                Err(error) if error.is_outage() => return Err(error),
                Err(error) => tracing::error!(%error, "cannot delete a thread that is past its retention"),
            }
        }
        last = roots.pop();
        if last.is_none() {
            return replica.commit(Batch { decisions: vec![DecisionWrite::Expire(before)], ..Batch::default() }).await;
        }
    }
}

/// Deletes a tree if all of it is expired, and returns how many threads that were. They are closed in one commit, each
/// as it was seen, so nothing is lost that is said to one of them meanwhile.
async fn expire(replica: &Arc<Replica>, root: &Thread, is_expired: &impl Fn(&Thread) -> bool) -> Result<usize> {
    let (mut tree, mut next) = (vec![root.clone()], 0);
    while let Some(thread) = tree.get(next) {
        let planned = JobFilter { thread: Some(thread.id.clone()), limit: 1, ..JobFilter::default() };
        if !is_expired(thread) || !replica.store().jobs().list(&Owners::ALL, &planned).await?.is_empty() {
            return Ok(0);
        }
        let children = replica.store().threads().children(&thread.id).await?;
        tree.extend(children);
        next += 1;
    }
    let mut tx = replica.begin(root).await?;
    if tx.base.as_ref() != Some(&root.revision) {
        return Ok(0);
    }
    for descendant in &tree[1..] {
        match tx.link(descendant).await? {
            Some(linked) if linked.base.as_ref() == Some(&descendant.revision) => linked.begin_deletion(),
            _ => return Ok(0),
        }
    }
    let job = begin_deletion(tx).await?;
    Ok(delete_rest(replica, &job, root).await?.len())
}
