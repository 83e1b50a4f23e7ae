//! The contract for jobs, and for what else a sweep looks for.

use everthread_core::{
    id::JobId,
    job::{Job, JobStatus, Schedule, Task},
    thread::RunInput,
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{Error, JobFilter, JobWrite, Store};
use futures_util::future::join_all;

use super::{Place, commit, new_thread, update, user};

async fn insert(store: &dyn Store, job: Job) -> Job {
    store.commit(JobWrite::Insert(job.clone()).into()).await.unwrap();
    job
}

/// Its id is its thread's.
fn deletion(thread: &str, due_at: i64) -> Job {
    Job { id: thread.into(), ..Job::new(Task::Deletion(thread.into()), Micros(due_at)) }
}

fn schedule(id: &str, user: User, due_at: i64) -> Job {
    let (route, cron, timezone) = ("/chat#agent".into(), "* * * * *".into(), "UTC".into());
    let schedule = Schedule { route, cron, timezone, input: None, thread: None, user, maker: None, last_run: None };
    Job { id: id.into(), ..Job::new(Task::Schedule(schedule.into()), Micros(due_at)) }
}

fn ids(jobs: everthread_store::Result<Vec<Job>>) -> String {
    Vec::from_iter(jobs.unwrap().iter().map(|job| job.id.as_str())).join(" ")
}

pub(crate) async fn jobs_are_due_by_queue_and_abandoned_when_their_holder_is_gone(place: &impl Place) {
    let store = place.open().await;
    let held = [deletion("mine", 1).claimed_by(store.replica()), deletion("lost", 99).claimed_by(&"gone".into())];
    let free = [deletion("due", 10), deletion("first", 3), deletion("later", 11), schedule("tick", user("ann"), 7)];
    for job in held.into_iter().chain(free) {
        insert(&*store, job).await;
    }
    let jobs = store.jobs();
    assert_eq!(jobs.queues().await.unwrap(), [(Job::CHORES.into(), Micros(3)), (Job::SCHEDULES.into(), Micros(7))]);
    assert_eq!(ids(jobs.due(Job::CHORES, Micros(10), 9).await), "first due");
    assert_eq!(ids(jobs.due(Job::CHORES, Micros(10), 1).await), "first");
    assert_eq!(ids(jobs.due(Job::SCHEDULES, Micros(6), 9).await), "");
    assert_eq!(ids(jobs.abandoned(9).await), "lost");
}

pub(crate) async fn jobs_are_listed_by_id_within_a_filter(place: &impl Place) {
    let store = place.open().await;
    for job in [
        deletion("a", 1),
        deletion("b", 1).failed("no".into(), Micros(1)),
        deletion("c", 1).failed("no".into(), Micros(1)).claimed_by(store.replica()),
        schedule("d", user("ann"), 1),
        schedule("e", user("acme/ann"), 1),
        schedule("f", user("acme/ben"), 1),
    ] {
        insert(&*store, job).await;
    }
    let all = || JobFilter { limit: 9, ..JobFilter::default() };
    for (owners, filter, expected) in [
        (Owners::ALL, all(), "a b c d e f"),
        (Owners::ALL, JobFilter { after: Some("b".into()), limit: 2, ..all() }, "c d"),
        (Owners::ALL, JobFilter { only_schedules: true, ..all() }, "d e f"),
        (Owners::ALL, JobFilter { status: Some(JobStatus::Pending), ..all() }, "a d e f"),
        (Owners::ALL, JobFilter { status: Some(JobStatus::Failed), ..all() }, "b"),
        (Owners::ALL, JobFilter { status: Some(JobStatus::Running), ..all() }, "c"),
        (Owners::ALL, JobFilter { thread: Some("b".into()), ..all() }, "b"),
        (Owners::in_tenant("acme".into()), all(), "e f"),
        (user("ann").reach(), all(), "d"),
        (user("acme/ann").reach(), all(), "e"),
    ] {
        assert_eq!(ids(store.jobs().list(&owners, &filter).await), expected, "{owners:?} {filter:?}");
    }
}

pub(crate) async fn of_many_who_claim_a_job_exactly_one_gets_it(place: &impl Place) {
    let store = place.open().await;
    let found = insert(&*store, deletion("a", 1)).await;
    let claims = [(); 8].map(|()| found.claimed_by(store.replica()));
    let results = join_all(claims.iter().map(|job| store.commit(JobWrite::replace(&found, job.clone()).into()))).await;
    assert_eq!(results.iter().filter(|result| matches!(result, Err(Error::Conflict))).count(), 7);

    assert!(matches!(store.commit(JobWrite::Insert(found.clone()).into()).await, Err(Error::Conflict)));
    assert!(matches!(store.commit(JobWrite::Remove(found).into()).await, Err(Error::Conflict)));
    let won = claims[results.iter().position(Result::is_ok).unwrap()].clone();
    assert_eq!(store.jobs().get(&won.id).await.unwrap().as_ref(), Some(&won));
    store.commit(JobWrite::Remove(won).into()).await.unwrap();
    assert_eq!(store.jobs().get(&JobId::from("a")).await.unwrap(), None);
}

pub(crate) async fn jobs_go_with_their_thread(place: &impl Place) {
    let store = place.open().await;
    let mut purge = update(&commit(&*store, new_thread("a")).await);
    insert(&*store, deletion("a", 1)).await;
    insert(&*store, deletion("b", 1)).await;
    purge.purge();
    commit(&*store, purge).await;
    assert_eq!(ids(store.jobs().due(Job::CHORES, Micros(1), 9).await), "b");
}

pub(crate) async fn owners_who_must_wait_are_left_out_of_sweeps(place: &impl Place) {
    let store = place.open().await;
    for (id, owner) in [("lost", "ann"), ("released", "ann"), ("asleep", "ann"), ("namesake", "acme/ann")] {
        let mut change = new_thread(id);
        change.thread.owner = user(owner);
        change.begin_run(RunInput::new("/chat#agent".into()), &[], &"gone".into());
        match id {
            "lost" => {}
            "released" => change.release_run(),
            _ => change.sleep_run(Micros(1)),
        }
        commit(&*store, change).await;
    }
    let (threads, ann) = (store.threads(), [user("ann").account()]);
    let found = [threads.unattended(&ann, 9).await, threads.due(Micros(1), &ann, 9).await].map(Result::unwrap).concat();
    assert_eq!(Vec::from_iter(found.iter().map(|thread| thread.id.as_str())), ["lost", "namesake"]);
}
