//! Adds, lists, removes and runs schedules.

use std::time::Duration;

use everthread_core::{
    id::{JobId, Revision, RouteKey, ThreadId},
    job::{Job, Maker, Schedule, Task},
    json::{self, Object},
    thread::{Shared, Thread},
    time::Micros,
    timetable::TimetableError,
    user::{Owners, User},
};
use everthread_store::{Batch, JobFilter, JobWrite, SharedWrite};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Engine, Run};
use crate::{
    access::{Access, Caller},
    background::{begin_on, has_lost_token, run_now},
    error::{Error, Result, retry_on_conflict},
    operator,
};

const MAX_PER_USER: usize = 100;
/// The input is rewritten with every tick.
const MAX_INPUT_BYTES: usize = 64 << 10;

pub struct NewSchedule {
    pub route: RouteKey,
    pub cron: String,
    pub timezone: String,
    pub input: Option<Value>,
    pub thread: Option<ThreadId>,
}

/// Is replaced with each schedule that a user adds, so that two requests cannot both take the last place.
#[derive(Serialize, Deserialize)]
struct LatestAddition(Revision);

impl LatestAddition {
    /// Far longer than it takes to count and commit.
    const LIFE: Duration = Duration::from_mins(10);
}

impl Shared for LatestAddition {
    const KIND: &'static str = "latest_schedule";
}

impl Engine {
    /// The schedule acts as the caller, who must be allowed to start that run now.
    pub async fn add_schedule(&self, mut caller: Caller, new: NewSchedule) -> Result<Job> {
        let NewSchedule { route, cron, timezone, input, thread } = new;
        if thread.as_ref().is_some_and(|id| !id.is_acceptable()) {
            return Err(Error::BadThreadId);
        }
        caller.note_params(&self.params_of(&caller, &route, input.as_ref())?);
        let user = caller.user.clone();
        let mut schedule = Schedule { route, cron, timezone, input, thread, user, maker: None, last_run: None };
        let due_at = first_tick(&schedule, &caller)?;
        schedule.maker = Some(Maker {
            context: self.requester_of_root(&caller, &schedule.route).await?.context,
            claims: Object::clone(&caller.claims),
            credential: caller.proof.as_ref().and_then(|proof| proof.lasting_credential()),
            missed_since: None,
        });
        let id = JobId::generate_with(Schedule::ID_PREFIX);
        let job = Job { id, due_at, ..Job::new(Task::Schedule(schedule.into()), Micros::now()) };
        retry_on_conflict(|| self.store_schedule(&caller, &job)).await?;
        Ok(job)
    }

    /// A page of the schedules of those among `owners` whom the caller reaches, and the last id that it covers if more
    /// may follow. It leaves out those whose token is gone, and those on a thread that the app refuses the caller.
    pub async fn list_schedules(
        &self,
        caller: &Caller,
        owners: &Owners,
        after: Option<JobId>,
        limit: usize,
    ) -> Result<(Vec<Job>, Option<JobId>)> {
        let Some(owners) = caller.reach().among(owners) else { return Ok((Vec::new(), None)) };
        let filter = JobFilter { only_schedules: true, after, limit: limit + 1, ..JobFilter::default() };
        let (mut found, mut shown) = (self.store().jobs().list(&owners, &filter).await?, Vec::new());
        let has_more = found.len() > limit;
        found.truncate(limit);
        let last = found.last().filter(|_| has_more).map(|last| last.id.clone());
        for job in found {
            if !has_lost_token(&self.catalog(), &job) && self.may_read_thread_of(caller, &job).await? {
                shown.push(job);
            }
        }
        Ok((shown, last))
    }

    pub async fn remove_schedule(&self, caller: &User, id: &JobId) -> Result<()> {
        operator::remove_schedule(self.store(), &caller.reach(), id).await
    }

    /// Starts a run now, as the schedule's own user, if the caller could start it too. The next tick stays as it is.
    pub async fn run_schedule(&self, mut caller: Caller, id: &JobId) -> Result<Run> {
        let job = operator::schedule(self.store(), &caller.reach(), id).await?;
        let schedule = job.schedule().ok_or(Error::ScheduleNotFound)?;
        // One in the front matter may give its user roles that they have nowhere else.
        if schedule.maker.is_none() && !caller.admin {
            return Err(Error::AdministratorRequired);
        }
        caller.note_params(&self.params_of(&caller, &schedule.route, schedule.input.as_ref())?);
        self.requester_of_root(&caller, &schedule.route).await?;
        self.admitted_thread(&caller, &job).await?;
        self.run(&caller, &run_now(&self.replica, &job).await?).await
    }

    /// Checks the input as a run's is checked, and gives the values of the route's `[name]` segments.
    fn params_of(&self, caller: &User, route: &RouteKey, input: Option<&Value>) -> Result<Object> {
        if json::size_of(&input) > MAX_INPUT_BYTES {
            return Err(Error::BadArguments(format!("`input` may have {MAX_INPUT_BYTES} bytes as JSON")));
        }
        let catalog = self.catalog();
        let given = catalog.root_for(caller, route)?.definition.read_input(input.cloned());
        Ok(given.map_err(Error::BadArguments)?.params)
    }

    /// Checks that the caller may start a run on the schedule's thread, and gives that if it exists.
    async fn admitted_thread(&self, caller: &Caller, job: &Job) -> Result<Option<Thread>> {
        let thread = match job.thread() {
            Some(id) => self.store().threads().head(id).await?,
            None => None,
        };
        self.check_access(caller, thread.as_ref(), if thread.is_some() { Access::Update } else { Access::Create })
            .await?;
        Ok(thread)
    }

    async fn store_schedule(&self, caller: &Caller, job: &Job) -> Result<()> {
        let thread = self.admitted_thread(caller, job).await?;
        let mut batch = self.place_for_schedule(caller).await?;
        batch.jobs.push(JobWrite::Insert(job.clone()));
        if job.thread().is_none() {
            return self.replica.commit(batch).await;
        }
        // Written with the thread, so that nobody else takes its id, and a deletion takes the schedule along.
        let mut tx = begin_on(&self.replica, job.thread(), thread.as_ref(), caller).await?;
        tx.extra_writes = batch;
        tx.commit().await
    }

    /// The writes that take one of the caller's places. Schedules whose token is gone take none.
    async fn place_for_schedule(&self, caller: &User) -> Result<Batch> {
        let (account, mut batch) = (caller.account(), Batch::default());
        let name = everthread_core::text::fingerprint(&account.key());
        let (_, expects) = self.store().shared().get_for_update::<LatestAddition>("", &name).await?;
        let filter = JobFilter { only_schedules: true, limit: usize::MAX, ..JobFilter::default() };
        let mut taken = 0;
        for job in self.store().jobs().list(&account.into(), &filter).await? {
            let is_added = job.schedule().is_some_and(|schedule| schedule.maker.is_some());
            taken += usize::from(is_added && !has_lost_token(&self.catalog(), &job));
        }
        if taken >= MAX_PER_USER {
            return Err(Error::TooManySchedules(MAX_PER_USER));
        }
        let write = SharedWrite::put("", name, &LatestAddition(Revision::generate()))?;
        batch.shared.push(SharedWrite { expires_at: Some(Micros::now() + LatestAddition::LIFE), expects, ..write });
        Ok(batch)
    }

    async fn may_read_thread_of(&self, caller: &Caller, job: &Job) -> Result<bool> {
        let Some(id) = job.thread().filter(|_| self.catalog().guards_threads()) else { return Ok(true) };
        let is_own = job.owner().is_some_and(|owner| owner.is(caller));
        match self.store().threads().head(id).await?.filter(|_| !is_own) {
            Some(thread) => self.may(caller, Some(&thread), Access::Read).await,
            None => Ok(true),
        }
    }
}

fn first_tick(schedule: &Schedule, maker: &User) -> Result<Micros> {
    let wrong = |error: TimetableError| Error::BadArguments(format!("`{}` {error}; {}", error.key(), error.help()));
    let timetable = schedule.timetable().map_err(wrong)?;
    if timetable.ticks_within_a_minute() && !maker.admin {
        return Err(Error::BadArguments(
            "`cron` may tick once a minute at most, unless an administrator adds it".into(),
        ));
    }
    timetable.next_after(Micros::now()).map_err(wrong)
}
