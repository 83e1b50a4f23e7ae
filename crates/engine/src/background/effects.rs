//! Tool calls that are set for later. Like any call, one runs at most once unless its tool is idempotent.

use std::sync::Arc;

use everthread_core::{
    event::Detached,
    id::ThreadId,
    job::{Job, Task},
    message::Lane,
    thread::{Effect, Segment, Thread},
};
use everthread_store::JobWrite;
use everthread_telemetry::Origin;
use everthread_tools::{is_allowed_unattended, mcp::Wait};

use super::jobs::see_through;
use crate::{
    catalog::ToolError,
    error::{Error, Result},
    live::Interest,
    thread::{Halt, Replica, ThreadTx, Viewer, retry_until_stored},
    tools::CallContext,
    work::WorkContext,
};

/// Stores that the effects which are due have started, and then starts them. Each needs a permit, like a run.
///
/// One that is idempotent becomes a job of this replica's, so that another makes the call again if this one dies.
pub(super) async fn fire_effects(replica: &Arc<Replica>, found: &Thread) -> Result<()> {
    if found.next_effect.is_none_or(|at| at > replica.now()) {
        return Ok(());
    }
    replica.check_permit(&found.owner)?;
    let mut tx = replica.begin(found).await?;
    if tx.thread.is_closed() {
        return Ok(());
    }
    let (mut pending, mut firing, mut room) = (tx.effects().await?, Vec::new(), Ok(()));
    pending.sort_by_key(|effect| std::cmp::Reverse(effect.due_at));
    while let Some(effect) = pending.pop_if(|effect| effect.due_at <= tx.now()) {
        let permit = match replica.try_permit(&tx.thread.owner) {
            Ok(permit) => permit,
            Err(refusal) => {
                pending.push(effect);
                room = Err(refusal);
                break;
            }
        };
        let job = start(&mut tx, &effect).await;
        firing.push((effect, job, permit, tx.watch(Interest::Deletion)));
    }
    tx.time_effects(&pending);
    let thread = tx.thread.clone();
    tx.commit_if_changed().await?;

    for (effect, job, permit, deletion) in firing {
        let (replica, work) = (replica.clone(), WorkContext::new(replica, thread.clone(), None));
        replica.tasks.clone().spawn(Origin::of_thread(&thread.id).scope(async move {
            let call = async move {
                work.fire(&effect, deletion).await;
                drop(permit);
                Ok::<_, Error>(())
            };
            match job {
                Some(job) => see_through(&replica, &job, call).await,
                None => replica.drained.run_until_cancelled(call).await,
            }
        }));
    }
    room
}

/// Makes the call of an idempotent effect whose replica was lost.
pub(super) async fn fire_again(replica: &Arc<Replica>, job: &Job, id: &ThreadId, effect: &Effect) -> Result<()> {
    if job.attempts > Segment::MAX_LOSSES.into() {
        tracing::warn!(tool = effect.call.name, "giving up on an effect that keeps losing its server");
        return Ok(());
    }
    // An outage of the store must not fail the job, since each attempt counts as a loss.
    let called = retry_until_stored(|| async {
        let thread = replica.store().threads().head(id).await?;
        let Some(thread) = thread.filter(|thread| !thread.is_closed() && thread.created_at <= effect.created_at) else {
            return Ok(());
        };
        let _permit = replica.await_permit(&thread.owner).await;
        let deletion = replica.watch_for_deletion(&thread).await?;
        WorkContext::new(replica, thread.clone(), None).fire(effect, deletion).await;
        Ok(())
    });
    if let Err(Halt::Engine(error)) = called.await { Err(error) } else { Ok(()) }
}

/// Takes an effect off its thread. Returns the job that stands for it from here on, if its tool is idempotent.
async fn start(tx: &mut ThreadTx, effect: &Effect) -> Option<Job> {
    tx.remove::<Effect>(effect.call.id.as_str());
    let (replica, catalog) = (tx.replica(), tx.replica().catalog());
    let agent = catalog.agent_in(&effect.route, &Lane::ROOT).ok()?;
    let (tool, _) = agent.resolve(replica, &tx.thread, &effect.call, None, Wait::No).await.ok()?;
    let job = || Job::new(Task::Effect(tx.thread.id.clone(), effect.clone()), effect.due_at).claimed_by(replica.id());
    let job = tool.is_idempotent().then(job)?;
    tx.extra_writes.jobs.push(JobWrite::Insert(job.clone()));
    Some(job)
}

impl WorkContext {
    /// Makes the call, and cancels it if the thread is deleted.
    async fn fire(&self, effect: &Effect, mut deletion: Viewer) {
        tokio::select! {
            result = self.call_effect(effect) => if let Err(error) = result {
                tracing::warn!(%error, tool = effect.call.name, "an effect failed");
            },
            Err(Detached::Deleted) = deletion.next() => {}
        }
    }

    async fn call_effect(&self, Effect { call, route, .. }: &Effect) -> Result<(), ToolError> {
        let agent = self.catalog.agent(route).map_err(ToolError::failed)?;
        let resolved = agent.resolve(&self.replica, &self.thread, call, None, Wait::Fully).await;
        let (tool, args) = resolved.map_err(ToolError::Failed)?;
        let context = CallContext { call, agent, work: self, approved_by: None, cleared: &[], answer: None };
        let args = context.hooks().before_unattended(args).await.map_err(ToolError::failed)?;
        let subjects = context.subjects(&tool, &args).await?;
        if !is_allowed_unattended(&self.catalog.config().permissions, &call.name, &subjects) {
            return Err(ToolError::failed("no rule allows it, and nobody is there to ask"));
        }
        CallContext { cleared: &subjects, ..context }.run(&tool, args).await.map(drop)
    }
}
