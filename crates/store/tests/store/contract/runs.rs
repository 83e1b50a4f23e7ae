//! The contract for the records of runs.

use everthread_core::{
    history::History,
    id::{RouteKey, RunId},
    json::Object,
    message::{Lane, Message, Role},
    run::{Outcome, RunRecord, RunStatus},
    thread::{RowChange, RunInput, Thread, ThreadChange},
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{RunFilter, Store};

use super::{Place, commit, new_thread, update};

pub(crate) fn all_runs() -> RunFilter {
    RunFilter { limit: 10_000, ..RunFilter::default() }
}

/// A thread with runs, each given as its id, its agent, its status and when it was created.
fn thread_with(id: &str, owner: &str, runs: &[(&str, &str, RunStatus, i64)]) -> ThreadChange {
    let mut change =
        ThreadChange::create(Thread::new(id.into(), User { id: owner.into(), ..User::local() }, Micros(1)));
    for &(id, agent, status, at) in runs {
        let record = RunRecord::new(id.into(), RouteKey::agent(agent), Object::new(), Micros(at));
        change.changes.push(RowChange::Run(Box::new(RunRecord { status, ..record })));
    }
    change
}

async fn ids(store: &dyn Store, owners: &Owners, filter: &RunFilter) -> String {
    store.runs().list(owners, filter).await.unwrap().iter().map(|run| run.record.id.as_str()).collect()
}

fn begin(change: &mut ThreadChange, store: &dyn Store) -> RunId {
    let input = RunInput::new(RouteKey::agent("x"));
    let id = input.id.clone();
    change.begin_run(input, &[], store.replica());
    id
}

fn answer(change: &mut ThreadChange, text: &str) {
    change.say(&Lane::ROOT, Message { from_code: true, ..Message::from_text(Role::Assistant, text) });
}

pub(crate) async fn runs_are_listed_newest_first_within_a_filter(place: &impl Place) {
    use RunStatus::{Completed, Failed, Queued};
    let store = place.open().await;
    commit(&*store, thread_with("one", "ann", &[("a", "x", Completed, 10), ("b", "y", Failed, 40)])).await;
    commit(&*store, thread_with("two", "ann", &[("c", "x", Queued, 30)])).await;
    commit(&*store, thread_with("th\0ree", "b\0en", &[("d", "x", Completed, 20)])).await;

    let cases = [
        (all_runs(), "bcda"),
        (RunFilter { limit: 2, ..all_runs() }, "bc"),
        (RunFilter { thread: Some("one".into()), ..all_runs() }, "ba"),
        (RunFilter { thread: Some("th\0ree".into()), ..all_runs() }, "d"),
        (RunFilter { thread: Some("none".into()), ..all_runs() }, ""),
        (RunFilter { route: Some(RouteKey::agent("x")), ..all_runs() }, "cda"),
        (RunFilter { status: Some(Completed), limit: 1, ..all_runs() }, "d"),
        (RunFilter { since: Some(Micros(20)), until: Some(Micros(40)), ..all_runs() }, "cd"),
    ];
    for (filter, expected) in cases {
        assert_eq!(ids(&*store, &Owners::ALL, &filter).await, expected, "{filter:?}");
    }
    for (owner, filter, expected) in [
        ("ann", all_runs(), "bca"),
        ("b\0en", all_runs(), "d"),
        ("b\0en", RunFilter { thread: Some("one".into()), ..all_runs() }, ""),
        ("ann", RunFilter { after: Some((Micros(30), "c".into())), ..all_runs() }, "a"),
    ] {
        assert_eq!(ids(&*store, &User::named(owner).reach(), &filter).await, expected, "{owner} {filter:?}");
    }
}

pub(crate) async fn pages_of_runs_from_one_moment_miss_and_repeat_none(place: &impl Place) {
    let store = place.open().await;
    let runs = [("c", 5), ("Z", 5), ("a", 9), ("e", 5), ("z", 1), ("b", 5), ("d", 5)];
    commit(&*store, thread_with("t", "ann", &runs.map(|(id, at)| (id, "x", RunStatus::Queued, at)))).await;

    let (mut filter, mut pages) = (RunFilter { limit: 2, ..all_runs() }, Vec::new());
    while let Some(last) = store.runs().list(&Owners::ALL, &filter).await.unwrap().pop() {
        pages.push(ids(&*store, &Owners::ALL, &filter).await);
        filter.after = Some((last.record.created_at, last.record.id));
    }
    assert_eq!(pages, ["ae", "dc", "bZ", "z"]);
}

pub(crate) async fn a_run_is_read_with_its_thread_and_once_completed_its_answer(place: &impl Place) {
    let store = place.open().await;
    let mut change = new_thread("t");
    let first = begin(&mut change, &*store);
    let mut change = update(&commit(&*store, change).await);
    answer(&mut change, "first");
    let thread = commit(&*store, change).await;

    // Only the head knows of that step.
    let running = store.runs().get(&first).await.unwrap().unwrap();
    assert_eq!((running.record.status, running.record.answer), (RunStatus::Running, Some(thread.last_seq)));
    assert_eq!((&running.thread, running.answer), (&thread, None));

    let mut change = update(&thread);
    change.settle_run(Outcome::Completed, &History::default());
    begin(&mut change, &*store);
    answer(&mut change, "second");
    let thread = commit(&*store, change).await;

    let completed = store.runs().get(&first).await.unwrap().unwrap();
    assert_eq!(store.runs().list(&Owners::ALL, &all_runs()).await.unwrap()[1], completed);
    assert_eq!((completed.record.status, completed.thread), (RunStatus::Completed, thread));
    assert_eq!(completed.answer.unwrap().message().unwrap().text(), "first");
    assert_eq!(store.runs().get(&"none\0".into()).await.unwrap(), None);
}

pub(crate) async fn runs_go_when_the_deletion_of_their_thread_begins(place: &impl Place) {
    let store = place.open().await;
    let with_run = async |id| commit(&*store, thread_with(id, "ann", &[(id, "x", RunStatus::Completed, 1)])).await;
    let (mut deleting, mut purge) = (update(&with_run("a").await), update(&with_run("b").await));
    with_run("c").await;
    deleting.thread.deleting = true;
    let mut late = update(&commit(&*store, deleting).await);
    begin(&mut late, &*store);
    purge.purge();
    for change in [late, purge, new_thread("b")] {
        commit(&*store, change).await;
    }
    assert_eq!(ids(&*store, &Owners::ALL, &all_runs()).await, "c");
    assert_eq!(store.runs().get(&"a".into()).await.unwrap(), None);
}
