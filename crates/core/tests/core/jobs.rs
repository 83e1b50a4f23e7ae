use std::time::Duration;

use everthread_core::{
    job::{AppEvent, Delivery, EventType, Job, JobStatus, Receiver, Task},
    time::Micros,
    user::User,
};

fn delivery() -> Job {
    let (id, thread, owner, kind) = ("e".into(), "t".into(), User::local(), EventType::RunFailed);
    let event = AppEvent { id, kind, at: Micros(0), data: ().into(), thread, owner, route: None };
    Job::new(Task::Delivery(Delivery { event, receiver: Receiver::Hook("hooks.py".into()) }.into()), Micros(0))
}

/// The job after each attempt, all of which fail as soon as they are due.
fn failures(job: Job) -> impl Iterator<Item = Job> {
    let fail = |job: &Job| Some(job.claimed_by(&"r".into()).failed("no".into(), job.due_at));
    std::iter::successors(Some(job), fail).skip(1)
}

#[test]
fn a_delivery_backs_off_for_a_day_and_is_then_kept_for_a_retry() {
    let early = failures(delivery()).take(4).map(|job| job.due_at.seconds().0);
    assert_eq!(Vec::from_iter(early), [1, 3, 7, 15]);
    let last = failures(delivery()).take(99).find(|job| job.given_up).unwrap();
    let hours = (last.due_at - Job::KEPT_FOR).since(Micros(0)).as_secs() / 3600;
    assert_eq!((hours, last.status()), (24, JobStatus::Failed));
    assert!(!last.due(Micros(0)).given_up);
}

#[test]
fn a_delivery_is_not_given_up_for_a_day_on_which_no_server_ran() {
    assert!(!delivery().claimed_by(&"r".into()).failed("no".into(), Micros(9 * Micros::DAY)).given_up);
}

#[test]
fn a_deletion_is_never_given_up() {
    let jobs = Vec::from_iter(failures(Job::new(Task::Deletion("t".into()), Micros(0))).take(2_000));
    assert_eq!(jobs[1_999].due_at.since(jobs[1_998].due_at), Duration::from_mins(1));
}
