//! The contract for rewinds, forks and hand-overs.

use std::sync::Arc;

use everthread_core::{
    file::{File, FilePath},
    history::History,
    id::Seq,
    message::{Message, Role},
    thread::{MessageReceipt, Metadata, Thread, ThreadChange},
    time::Micros,
    user::User,
};
use everthread_store::{Batch, Error, Store};

use super::{Place, commit, history, metadata, purge, routed, saying, texts, update, user};

/// Removes the message at `seq` and all that follows it.
pub(crate) async fn rewind(store: &dyn Store, thread: &Thread, seq: i64) -> Thread {
    let (history, mut change) = (history(store, thread).await, update(thread));
    change.rewind(history.get(Seq(seq)).unwrap(), None, &history);
    commit(store, change).await
}

pub(crate) fn fork(id: &str, source: &Thread, history: &History) -> ThreadChange {
    ThreadChange::fork(id.into(), source, history, history, Micros::now())
}

pub(crate) async fn a_cut_removes_the_end_of_one_history_and_leaves_its_queue(place: &impl Place) {
    let store = place.open().await;
    let filled = |id| ["one", "two", "three"].into_iter().fold(routed(id, "ann"), saying);
    let mut change = filled("a");
    let queued = change.enqueue(Arc::new(Message::from_text(Role::User, "waiting")));
    let (thread, other) = (commit(&*store, change).await, commit(&*store, filled("b")).await);
    let positions =
        async |thread| Vec::from_iter(history(&*store, thread).await.entries().iter().map(|entry| entry.seq.0));

    let shorter = commit(&*store, saying(update(&rewind(&*store, &thread, 2).await), "four")).await;
    assert_eq!(positions(&shorter).await, [1, 4, 5]);
    assert_eq!(texts(&*store, &shorter, 0).await, ["one", "four"]);
    let empty = rewind(&*store, &shorter, 1).await;
    assert_eq!(positions(&empty).await, [6]);
    assert_eq!(store.threads().queued_messages(&empty).await.unwrap(), [(*queued).clone()]);
    assert_eq!(positions(&other).await, [1, 2, 3]);
}

pub(crate) async fn a_fork_gets_copies_that_outlive_its_source(place: &impl Place) {
    let store = place.open().await;
    let paths = ["a", "b/é"].map(|path| FilePath::parse(path).unwrap());
    let file = File { mime_type: "x/y".into(), bytes: (0..=255).cycle().take(100_000).collect() };
    let mut change = saying(routed("source", "ann"), "one");
    paths.iter().for_each(|path| change.write_file(path.clone(), Some(file.clone())));
    change.put("", &metadata("kept"));
    change.put("key", &MessageReceipt("m".into()));
    let stale = commit(&*store, change).await;
    let history = history(&*store, &stale).await;

    let (first, before) = (fork("first", &stale, &history), update(&stale));
    let (second, after) = (fork("second", &before.thread, &history), update(&before.thread));
    store.commit(Batch::from_iter([&before, &first])).await.unwrap();
    store.commit(Batch::from_iter([&second, &after])).await.unwrap();
    let late = Batch::from_iter([&fork("late", &stale, &history), &update(&stale)]);
    assert!(matches!(store.commit(late).await, Err(Error::Conflict)));
    assert_eq!(store.threads().head(&"late".into()).await.unwrap(), None);

    purge(&*store, &after.thread).await;
    for fork in [first.thread, second.thread] {
        assert_eq!(texts(&*store, &fork, 0).await, ["one"]);
        assert_eq!(store.threads().items::<Metadata>(&fork).await.unwrap(), [metadata("kept")]);
        assert!(store.threads().items::<MessageReceipt>(&fork).await.unwrap().is_empty());
        for path in &paths {
            assert!(store.threads().file(&fork, path).await.unwrap().as_ref() == Some(&file));
        }
    }
}

pub(crate) async fn threads_that_are_handed_over_keep_their_place_until_they_are_handed_back(place: &impl Place) {
    let store = place.open().await;
    let mut threads = Vec::new();
    for (id, owner) in [("a", "acme/ann"), ("b", "acme/ben"), ("c", "zeta/ann")] {
        let mut change = routed(id, owner);
        change.hand_over(vec!["staff".into()], "");
        threads.push(commit(&*store, change).await);
    }
    let handed = async || {
        let staff = User { roles: vec!["staff".into()], ..user("acme/sam") };
        let threads = store.threads().waiting_for(&staff.handover_audiences(), Micros(0), 9, 0).await.unwrap();
        String::from_iter(threads.iter().map(|thread| thread.id.as_str()))
    };
    let mut change = update(&commit(&*store, saying(update(&threads[0]), "anybody there?")).await);
    assert_eq!(handed().await, "ab");
    change.hand_back();
    commit(&*store, change).await;
    assert_eq!(handed().await, "b");
}
