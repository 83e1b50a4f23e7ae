//! The contract for the records of decisions.

use everthread_core::{
    interrupt::{Answer, Choice, Decider},
    message::CallStatus,
    thread::{DecisionContent, DecisionRecord, RowChange, Thread},
    time::Micros,
    user::Owners,
};
use everthread_store::{Batch, DecisionFilter, DecisionWrite, Store, StoredDecision};

use super::{Place, commit, interrupt, purge, rewind, routed, saying, update, user};

/// It is for approvers unless the owner answers. Its call is named after it.
pub(crate) fn decision(thread: &Thread, id: &str, by: &str, at: i64) -> DecisionRecord {
    let answer = Answer { reason: Some(format!("\0 because of {id}")), ..Answer::new(id.into(), Choice::Once) };
    DecisionRecord {
        interrupt: id.into(),
        thread: thread.id.clone(),
        owner: thread.owner.account(),
        route: thread.route.clone(),
        run: None,
        call: format!("call {id}").into(),
        tool: Some("refund".into()),
        kind: "command".into(),
        for_approvers: by != thread.owner.id.as_str(),
        roles: Vec::new(),
        choice: Choice::Once,
        by: Decider::User(by.into()),
        by_operator: false,
        withdrawn: false,
        at: Micros(at),
        outcome: None,
        content: Some(DecisionContent { topic: interrupt(&[], None).topic.clone(), args: None, answer }),
    }
}

/// A new thread with a decision for each id, answerer and time.
pub(crate) async fn decided(store: &dyn Store, id: &str, owner: &str, decisions: &[(&str, &str, i64)]) -> Thread {
    let mut change = saying(routed(id, owner), "please");
    for (id, by, at) in decisions {
        change.changes.push(RowChange::Decision(decision(&change.thread, id, by, *at).into()));
    }
    commit(store, change).await
}

fn of(owners: Owners) -> DecisionFilter {
    DecisionFilter { owners, answerer: None, thread: None, after: None, limit: 99 }
}

fn seen_by(name: &str) -> DecisionFilter {
    DecisionFilter { answerer: Some(user(name).account()), ..of(user(name).reach()) }
}

pub(crate) async fn all_decisions(store: &dyn Store) -> Vec<StoredDecision> {
    store.decisions().list(&of(Owners::ALL)).await.unwrap()
}

async fn listed(store: &dyn Store, filter: DecisionFilter) -> String {
    store.decisions().list(&filter).await.unwrap().iter().map(|stored| stored.record.interrupt.as_str()).collect()
}

async fn write(store: &dyn Store, write: DecisionWrite) {
    store.commit(Batch { decisions: vec![write], ..Batch::default() }).await.unwrap();
}

pub(crate) async fn decisions_are_listed_once_for_their_owner_and_their_answerer(place: &impl Place) {
    let store = place.open().await;
    decided(&*store, "ann's", "acme/ann", &[("a", "ann", 1), ("b", "sam", 5), ("Z", "sam", 5)]).await;
    decided(&*store, "sam's", "acme/sam", &[("c", "sam", 5), ("d", "ann", 9)]).await;
    decided(&*store, "zeta's", "zeta/ann", &[("e", "sam", 3)]).await;
    let mut change = routed("ben's", "acme/ben");
    let operators = DecisionRecord { by_operator: true, ..decision(&change.thread, "f", "sam", 2) };
    change.changes.push(RowChange::Decision(operators.into()));
    commit(&*store, change).await;

    for (filter, expected) in [
        (of(Owners::ALL), "dcbZefa"),
        (of(Owners::in_tenant("acme".into())), "dcbZfa"),
        (of(user("acme/sam").reach()), "dc"),
        (seen_by("acme/sam"), "dcbZ"),
        (seen_by("acme/ann"), "dbZa"),
        (seen_by("zeta/sam"), "e"),
        (seen_by("sam"), ""),
        (DecisionFilter { thread: Some("ann's".into()), ..seen_by("acme/sam") }, "bZ"),
        (DecisionFilter { thread: Some("zeta's".into()), ..seen_by("acme/ann") }, ""),
        (DecisionFilter { limit: 3, ..seen_by("acme/sam") }, "dcb"),
        (DecisionFilter { after: Some((Micros(5), "c".into())), ..seen_by("acme/sam") }, "bZ"),
        (DecisionFilter { after: Some((Micros(5), "b".into())), ..seen_by("acme/ann") }, "Za"),
    ] {
        assert_eq!(listed(&*store, filter.clone()).await, expected, "{filter:?}");
    }
}

pub(crate) async fn a_decision_outlives_its_thread_and_is_nothing_to_a_successor(place: &impl Place) {
    let store = place.open().await;
    let thread = decided(&*store, "t", "ann", &[("own", "ann", 2), ("approved", "ann", 7)]).await;
    let own = DecisionRecord { outcome: Some(CallStatus::Failed), ..decision(&thread, "own", "ann", 2) };
    let approved = decision(&thread, "approved", "sam", 1);
    let mut change = update(&thread);
    change.changes.push(RowChange::Decision(approved.clone().into()));
    change.changes.push(RowChange::CallOutcome(own.call.clone(), CallStatus::Failed));
    let thread = rewind(&*store, &commit(&*store, change).await, 1).await;
    let stored = |record: &DecisionRecord| StoredDecision { record: record.clone(), thread: Some(thread.clone()) };
    assert_eq!(all_decisions(&*store).await, [stored(&own), stored(&approved)]);

    purge(&*store, &thread).await;
    let mut successor = routed("t", "ann");
    successor.changes.push(RowChange::CallOutcome(approved.call.clone(), CallStatus::Completed));
    successor.move_to("acme".into());
    commit(&*store, successor).await;
    let left = [DecisionRecord { content: None, ..own }, approved];
    assert_eq!(all_decisions(&*store).await, left.map(|record| StoredDecision { record, thread: None }));
}

pub(crate) async fn only_decisions_whose_thread_is_gone_are_forgotten_or_expire(place: &impl Place) {
    let store = place.open().await;
    decided(&*store, "lives", "acme/ann", &[("a", "sam", 1)]).await;
    for (id, owner, at) in [("b", "acme/ann", 2), ("c", "ann", 3), ("d", "acme/ben", 4)] {
        purge(&*store, &decided(&*store, id, owner, &[(id, "ann", at)]).await).await;
    }
    write(&*store, DecisionWrite::Forget(user("acme/ann").account())).await;
    assert_eq!(listed(&*store, of(Owners::ALL)).await, "dca");
    write(&*store, DecisionWrite::Expire(Micros(4))).await;
    assert_eq!(listed(&*store, of(Owners::ALL)).await, "da");
}

pub(crate) async fn decisions_move_into_a_tenant_with_their_thread_or_their_owner(place: &impl Place) {
    let (store, tenant) = (place.open().await, "🧵".repeat(256));
    let mut change = update(&decided(&*store, "lives", "ann", &[("a", "sam", 1)]).await);
    for (id, owner, at) in [("b", "ann", 2), ("c", "ben", 3)] {
        purge(&*store, &decided(&*store, id, owner, &[(id, "sam", at)]).await).await;
    }
    change.move_to(tenant.as_str().into());
    commit(&*store, change).await;
    assert_eq!(listed(&*store, seen_by(&format!("{tenant}/ann"))).await, "a");

    write(&*store, DecisionWrite::Move(user("ann").account(), tenant.as_str().into())).await;
    assert_eq!(listed(&*store, seen_by(&format!("{tenant}/sam"))).await, "ba");
    assert_eq!(listed(&*store, seen_by("sam")).await, "c");
    let owners = Vec::from_iter(all_decisions(&*store).await.into_iter().map(|stored| stored.record.owner));
    let moved = user(&format!("{tenant}/ann")).account();
    assert_eq!(owners, [user("ben").account(), moved.clone(), moved]);
}
