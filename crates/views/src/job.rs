//! Jobs and schedules.

use everthread_core::{
    id::{RunId, TenantId, ThreadId},
    job::{Job, Task},
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
#[schema(as = Job)]
pub struct JobView<'a> {
    id: &'a str,
    /// `delivery`, `schedule`, `effect`, `deletion`, `erasure`, `cancellation` or `title`.
    kind: &'static str,
    /// `pending`, `running`, or `failed` if its latest attempt failed.
    status: &'static str,
    /// A webhook's origin, a hook's file, a schedule's route, an effect's tool, or what is being deleted, cancelled or named.
    target: &'a str,
    /// What a delivery delivers.
    event: Option<DeliveredEvent<'a>>,
    thread_id: Option<&'a str>,
    user_id: Option<&'a str>,
    tenant: Option<&'a str>,
    attempts: u32,
    error: Option<&'a str>,
    created_at: String,
    /// When it is started next. Null while it runs, and once it has been given up.
    next_at: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct DeliveredEvent<'a> {
    id: &'a str,
    r#type: &'static str,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Schedule)]
pub struct ScheduleView<'a> {
    id: &'a str,
    route: &'a str,
    cron: &'a str,
    timezone: &'a str,
    input: Option<&'a Value>,
    thread_id: Option<&'a str>,
    /// Whom its runs act as.
    user_id: &'a str,
    tenant: Option<&'a str>,
    /// `app` if it is in the front matter, and `api` if it was added.
    source: &'static str,
    next_at: String,
    last_run_id: Option<&'a str>,
    /// Why the latest tick could not start a run.
    error: Option<&'a str>,
    created_at: String,
}

impl<'a> From<&'a Job> for JobView<'a> {
    fn from(job: &'a Job) -> Self {
        let (kind, target, event) = match &job.task {
            Task::Delivery(delivery) => ("delivery", delivery.receiver.label(), Some(&delivery.event)),
            Task::Schedule(schedule) => ("schedule", schedule.route.as_str(), None),
            Task::Effect(_, effect) => ("effect", effect.call.name.as_str(), None),
            Task::Cancellation(_, run) => ("cancellation", run.as_str(), None),
            Task::Title(thread, _) => ("title", thread.as_str(), None),
            Task::Discard(thread) => ("discard", thread.as_str(), None),
            Task::Deletion(thread) => ("deletion", thread.as_str(), None),
            Task::Erasure(erasure) => ("erasure", erasure.account.user.as_str(), None),
        };
        Self {
            id: job.id.as_str(),
            kind,
            status: job.status().name(),
            target,
            event: event.map(|event| DeliveredEvent { id: event.id.as_str(), r#type: event.kind.name() }),
            thread_id: event.map(|event| &event.thread).or(job.thread()).map(ThreadId::as_str),
            user_id: job.owner().map(|owner| owner.id.as_str()),
            tenant: job.owner().and_then(|owner| owner.tenant.as_ref()).map(TenantId::as_str),
            attempts: job.attempts,
            error: job.error.as_deref(),
            created_at: job.created_at.iso(),
            next_at: (job.holder.is_none() && !job.given_up).then(|| job.due_at.iso()),
        }
    }
}

impl<'a> ScheduleView<'a> {
    /// `None` unless the job is a schedule.
    pub fn of(job: &'a Job) -> Option<Self> {
        let schedule = job.schedule()?;
        Some(Self {
            id: job.id.as_str(),
            route: schedule.route.as_str(),
            cron: &schedule.cron,
            timezone: &schedule.timezone,
            input: schedule.input.as_ref(),
            thread_id: schedule.thread.as_ref().map(ThreadId::as_str),
            user_id: schedule.user.id.as_str(),
            tenant: schedule.user.tenant.as_ref().map(TenantId::as_str),
            source: if schedule.maker.is_some() { "api" } else { "app" },
            next_at: job.due_at.iso(),
            last_run_id: schedule.last_run.as_ref().map(RunId::as_str),
            error: job.error.as_deref(),
            created_at: job.created_at.iso(),
        })
    }
}
