//! Starts a schedule's run. The run and the schedule's next time are one commit, so each tick starts one run at most,
//! and a tick that is cut off is simply made again.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    id::{RunId, ThreadId},
    job::{Job, Schedule, Task},
    json::Object,
    message::{Message, Role},
    run::RunStatus,
    thread::{Requester, RunInput, Thread},
    time::Micros,
    user::User,
};
use everthread_store::JobWrite;
use everthread_telemetry::METRICS;

use super::{
    jobs::failed,
    maker::{caller_of, missing_since, user_of},
};
use crate::{
    access::Access,
    catalog::Catalog,
    error::{Error, Result, retry_on_conflict},
    thread::{Replica, ThreadTx, retry_until_stored},
};

/// How often one tick is tried, if its route or its token is unknown, or the app's policy fails. All may pass, as in a
/// deploy.
const MAX_ATTEMPTS: u32 = 8;
/// For how long the app must have lacked a token before the schedules that were made with it are removed.
const TOKEN_GRACE: Duration = Duration::from_hours(24);

/// What an agent is told by a schedule that has no input, since some providers refuse a request without a message.
const DEFAULT_MESSAGE: &str = "It is time for your scheduled task.";

#[derive(Clone, Copy)]
enum Outcome {
    Started,
    Skipped,
    Failed,
    Ended,
}

impl Outcome {
    fn name(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Ended => "ended",
        }
    }
}

/// Makes the tick of a schedule that this replica has claimed.
pub(super) async fn tick(replica: &Arc<Replica>, claimed: &Job) {
    let ticked = retry_until_stored(|| async {
        // A run on request, or a change to the front matter, rewrites a schedule under its holder.
        let job = replica.store().jobs().get(&claimed.id).await?.filter(|job| job.holder == claimed.holder);
        let Some((job, schedule)) = job.as_ref().and_then(|job| Some((job, job.schedule()?))) else { return Ok(()) };
        let outcome = attempt(replica, job, schedule).await?;
        METRICS.ticks.with_label_values(&[outcome.name()]).inc();
        Ok(())
    });
    if let Err(error) = ticked.await {
        tracing::error!(%error, schedule = %claimed.id, "cannot store how a tick ended");
    }
}

/// Whatever the outcome is, the schedule is no longer held.
async fn attempt(replica: &Arc<Replica>, job: &Job, schedule: &Schedule) -> Result<Outcome> {
    let next = match schedule.next_after(Micros::now()) {
        Ok(due_at) => missing_since(None, Job { attempts: 0, error: None, ..job.due(due_at) }),
        Err(error) => failed(job, &format!("`{}` {error}", error.key()), Micros::now()),
    };
    let started = async {
        let mut tx = begin(replica, job, schedule, Overlap::Skip).await?;
        note_run(&mut tx, job, next.clone())?;
        tx.commit().await
    };
    let (write, outcome) = match started.await {
        Ok(()) => return Ok(Outcome::Started),
        Err(error) if error.is_conflict() || error.is_outage() => return Err(error),
        Err(Error::ScheduleNotFound) => (JobWrite::Remove(job.clone()), Outcome::Ended),
        Err(Error::RunInFlight) => (JobWrite::replace(job, next), Outcome::Skipped),
        Err(Error::ScheduleTokenMissing) => {
            let since = schedule.maker.as_ref().and_then(|maker| maker.missed_since).unwrap_or_else(Micros::now);
            if Micros::now().since(since) >= TOKEN_GRACE {
                tracing::info!(schedule = %job.id, "removing a schedule whose token is gone");
                (JobWrite::Remove(job.clone()), Outcome::Ended)
            } else {
                let new = after_failure(job, next, &Error::ScheduleTokenMissing);
                (JobWrite::replace(job, missing_since(Some(since), new)), Outcome::Failed)
            }
        }
        Err(error) => (JobWrite::replace(job, after_failure(job, next, &error)), Outcome::Failed),
    };
    replica.commit(write.into()).await.map(|()| outcome)
}

/// The schedule as it is once its tick has failed: due again soon if the error may pass, and else as `next`.
fn after_failure(job: &Job, next: Job, error: &Error) -> Job {
    let again = failed(job, error, Micros::now());
    let may_pass = matches!(error, Error::UnknownRoute { .. } | Error::ScheduleTokenMissing | Error::Code(_));
    if may_pass && job.attempts < MAX_ATTEMPTS && again.due_at < next.due_at {
        again
    } else {
        Job { error: again.error, ..next }
    }
}

/// Starts a run between the ticks. Unlike a tick, it is refused where a request for a run would be.
pub(crate) async fn run_now(replica: &Arc<Replica>, found: &Job) -> Result<RunId> {
    retry_on_conflict(|| async {
        let job = replica.store().jobs().get(&found.id).await?.ok_or(Error::ScheduleNotFound)?;
        let mut tx = begin(replica, &job, job.schedule().ok_or(Error::ScheduleNotFound)?, Overlap::Allow).await?;
        replica.check_budgets(&tx.thread).await?;
        tx.reserve_permit()?;
        let run = note_run(&mut tx, &job, job.revised())?;
        tx.commit().await.map(|()| run)
    })
    .await
}

/// What becomes of a new run while the schedule's last one is running on another thread.
#[derive(Clone, Copy, PartialEq)]
enum Overlap {
    Skip,
    Allow,
}

/// A transaction that has begun the run, on a thread that is free for it.
async fn begin(replica: &Arc<Replica>, job: &Job, schedule: &Schedule, overlap: Overlap) -> Result<ThreadTx> {
    let (catalog, store) = (replica.catalog(), replica.store());
    let user = user_of(replica, &catalog, schedule).await?;
    if let Some(last) = schedule.last_run.as_ref().filter(|_| overlap == Overlap::Skip)
        && store.runs().get(last).await?.is_some_and(|last| last.record.status == RunStatus::Running)
    {
        return Err(Error::RunInFlight);
    }
    let mut input = input_of(&catalog, job, schedule, &user)?;
    let seen = match &schedule.thread {
        Some(id) => store.threads().head(id).await?,
        None => None,
    };
    if let Some(maker) = &schedule.maker {
        let caller = caller_of(job, schedule, maker, user.clone(), &input.params);
        catalog.check_route_access(&caller, &schedule.route).await?;
        let access = if seen.is_some() { Access::Update } else { Access::Create };
        if !catalog.may(store, &caller, seen.as_ref(), access).await? {
            return Err(Error::AccessDenied);
        }
    }
    let mut tx = begin_on(replica, schedule.thread.as_ref(), seen.as_ref(), &user).await?;
    if tx.thread.is_busy() {
        return Err(Error::RunInFlight);
    }
    let context = schedule.maker.as_ref().map(|maker| maker.context.clone()).unwrap_or_default();
    input.requester = Some(Requester { user, context });
    tx.start_run(input).await?;
    tx.check_size().map(|()| tx)
}

/// A transaction of a schedule's thread, which is made for `user` if need be. It is a conflict if the thread is no
/// longer the one that was `seen`.
pub(crate) async fn begin_on(
    replica: &Arc<Replica>,
    thread: Option<&ThreadId>,
    seen: Option<&Thread>,
    user: &User,
) -> Result<ThreadTx> {
    let lock = match thread {
        Some(id) => replica.lock_thread(id).await?,
        None => replica.lock_unread(&ThreadId::generate()).await,
    };
    match (lock.head(), seen) {
        (None, None) => {}
        (Some(found), Some(seen)) if found.is_same(seen) => {}
        _ => return Err(everthread_store::Error::Conflict.into()),
    }
    let tx = lock.begin_or_create(user);
    tx.refuse_if_closed().map(|()| tx)
}

/// Adds to the transaction that the schedule becomes `next`, with the run as its last.
fn note_run(tx: &mut ThreadTx, job: &Job, mut next: Job) -> Result<RunId> {
    let run = tx.thread.run.as_ref().ok_or(Error::RunNotFound)?.id.clone();
    if let Task::Schedule(schedule) = &mut next.task {
        schedule.last_run = Some(run.clone());
    }
    tx.extra_writes.jobs.push(JobWrite::replace(job, next));
    Ok(run)
}

fn input_of(catalog: &Catalog, job: &Job, schedule: &Schedule, user: &User) -> Result<RunInput> {
    let agent = &catalog.root(&schedule.route)?.definition;
    let mut given = agent.read_input(schedule.input.clone()).map_err(Error::BadArguments)?;
    if given.messages.is_empty() && !schedule.route.is_code() {
        given.messages.push(Message::from_text(Role::User, DEFAULT_MESSAGE).into());
    }
    if schedule.maker.is_some() {
        given.messages = given.messages.into_iter().map(|it| Arc::unwrap_or_clone(it).sent_by(user).into()).collect();
    }
    Ok(RunInput {
        messages: given.messages,
        value: given.value,
        params: given.params,
        metadata: Object::from_iter([("schedule".into(), job.id.as_str().into())]),
        ..RunInput::new(schedule.route.clone())
    })
}
