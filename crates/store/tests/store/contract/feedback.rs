//! The contract for feedback.

use everthread_core::{
    id::RouteKey,
    message::Feedback,
    thread::{RowChange, ThreadChange},
    time::Micros,
    user::Owners,
};
use everthread_store::{FeedbackFilter, Store, StoredFeedback};

use super::{Place, commit, purge, rewind, routed, saying, update, user};

fn feedback(score: i8, at: i64) -> Feedback {
    Feedback { score, comment: Some("nul \0".into()), by: "sam".into(), at: Micros(at) }
}

pub(crate) fn rating(mut change: ThreadChange, message: &str, score: i8, at: i64) -> ThreadChange {
    change.changes.push(RowChange::Feedback(message.into(), feedback(score, at).into()));
    change
}

pub(crate) fn all_feedback() -> FeedbackFilter {
    FeedbackFilter { limit: 99, ..FeedbackFilter::default() }
}

async fn listed(store: &dyn Store, owners: &Owners, filter: &FeedbackFilter) -> String {
    let found = store.feedback().list(owners, filter).await.unwrap();
    Vec::from_iter(found.iter().map(|stored| format!("{}{}", stored.thread.id, stored.message))).join(" ")
}

pub(crate) async fn feedback_is_listed_newest_first_within_a_filter(place: &impl Place) {
    let store = place.open().await;
    let mut other = rating(routed("b", "acme/ben"), "1", 1, 5);
    other.thread.route = Some(RouteKey::agent("y"));
    let first = rating(rating(rating(routed("a", "acme/ann"), "1", 1, 5), "2", -1, 5), "3", 1, 9);
    for change in [first, other, rating(routed("c", "zeta/ann"), "1", -1, 1)] {
        commit(&*store, change).await;
    }
    let after = |thread: &str, message: &str| Some((Micros(5), thread.into(), message.into()));
    for (owners, filter, expected) in [
        (Owners::ALL, all_feedback(), "a3 b1 a2 a1 c1"),
        (Owners::in_tenant("acme".into()), all_feedback(), "a3 b1 a2 a1"),
        (user("zeta/ann").reach(), all_feedback(), "c1"),
        (user("acme/sam").reach(), all_feedback(), ""),
        (user("zeta/ann").reach(), FeedbackFilter { thread: Some("a".into()), ..all_feedback() }, ""),
        (Owners::ALL, FeedbackFilter { thread: Some("a".into()), ..all_feedback() }, "a3 a2 a1"),
        (Owners::ALL, FeedbackFilter { agent: Some("y".into()), limit: 1, ..all_feedback() }, "b1"),
        (Owners::ALL, FeedbackFilter { score: Some(-1), ..all_feedback() }, "a2 c1"),
        (Owners::ALL, FeedbackFilter { after: after("b", "1"), limit: 1, ..all_feedback() }, "a2"),
        (Owners::ALL, FeedbackFilter { after: after("a", "2"), ..all_feedback() }, "a1 c1"),
    ] {
        assert_eq!(listed(&*store, &owners, &filter).await, expected, "{owners:?} {filter:?}");
    }
}

pub(crate) async fn feedback_is_replaced_and_moves_and_goes_with_its_thread(place: &impl Place) {
    let store = place.open().await;
    let thread = commit(&*store, rating(saying(routed("a", "ann"), "hello"), "1", 1, 1)).await;
    let mut change = rating(update(&rewind(&*store, &thread, 1).await), "1", -1, 2);
    change.move_to("acme".into());
    let thread = commit(&*store, change).await;
    assert_eq!(
        store.feedback().list(&user("acme/ann").reach(), &all_feedback()).await.unwrap(),
        [StoredFeedback { message: "1".into(), feedback: feedback(-1, 2), thread: thread.clone() }]
    );

    let mut deletion = update(&thread);
    deletion.thread.deleting = true;
    commit(&*store, deletion).await;
    purge(&*store, &commit(&*store, rating(routed("b", "ann"), "1", 1, 1)).await).await;
    commit(&*store, routed("b", "ann")).await;
    assert_eq!(listed(&*store, &Owners::ALL, &all_feedback()).await, "");
}
