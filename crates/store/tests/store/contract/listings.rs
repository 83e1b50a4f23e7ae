//! The contract for listings, pages and the inbox.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, History},
    id::{RouteKey, Seq},
    message::{Lane, Message, Role},
    thread::{RunInput, Thread, ThreadChange},
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{MessageFilter, Phase, ThreadFilter};

use super::{Place, commit, interrupt, new_thread, saying, update};

fn ids(threads: &[Thread]) -> String {
    threads.iter().map(|thread| thread.id.to_string()).collect()
}

fn texts(entries: &[Entry]) -> String {
    entries.iter().map(|entry| entry.message().unwrap().text()).collect()
}

pub(crate) async fn threads_are_listed_by_activity_within_a_filter(place: &impl Place) {
    let store = place.open().await;
    let thread = |id: &str, owner: &str, agent: &str, at| {
        let owner = User { id: owner.into(), ..User::local() };
        ThreadChange::create(Thread {
            route: Some(RouteKey::agent(agent)),
            ..Thread::new(id.into(), owner, Micros(at))
        })
    };
    let (mut a, mut b, mut c) = (
        saying(thread("a", "ann", "x", 30), "50% off Éclairs\0"),
        thread("b", "ann", "y", 10),
        thread("c", "ben", "x", 20),
    );
    a.thread.tags = vec!["red\nwine".into()];
    (b.thread.tags, b.thread.parent) = (vec!["red".into()], Some("a".into()));
    c.begin_run(RunInput::new(RouteKey::agent("x")), &[], store.replica());
    for change in [a, b, c, new_thread("no route")] {
        commit(&*store, change).await;
    }

    let all = || ThreadFilter { limit: 10, ..ThreadFilter::default() };
    let cases = [
        (all(), "acb", 3),
        (ThreadFilter { limit: 1, offset: 1, ..all() }, "c", 3),
        (ThreadFilter { offset: usize::MAX, ..all() }, "", 3),
        (ThreadFilter { before: Some(Micros(20)), ..all() }, "b", 1),
        (ThreadFilter { agent: Some("x".into()), ..all() }, "ac", 2),
        (ThreadFilter { agent: Some("x\0".into()), ..all() }, "", 0),
        (ThreadFilter { parent: Some("a".into()), ..all() }, "b", 1),
        (ThreadFilter { phase: Some(Phase::Running), ..all() }, "c", 1),
        (ThreadFilter { tag: Some("red".into()), ..all() }, "b", 1),
        (ThreadFilter { part: Some("% OFF éclair".into()), ..all() }, "a", 1),
        (ThreadFilter { part: Some("_".into()), ..all() }, "", 0),
    ];
    for (filter, expected, total) in cases {
        let page = store.threads().list(&Owners::ALL, &filter).await.unwrap();
        assert_eq!((ids(&page.items).as_str(), page.total), (expected, total), "{filter:?}");
    }
    for (filter, expected, total) in [(all(), "ab", 2), (ThreadFilter { agent: Some("x".into()), ..all() }, "a", 1)] {
        let page = store.threads().list(&User::named("ann").reach(), &filter).await.unwrap();
        assert_eq!((ids(&page.items).as_str(), page.total), (expected, total), "{filter:?}");
    }
    assert_eq!(ids(&store.threads().children(&"a".into()).await.unwrap()), "b");
}

pub(crate) async fn threads_are_found_in_any_letter_case(place: &impl Place) {
    let store = place.open().await;
    for (id, text) in [("ÄRGER-1", "Straße"), ("οδοσήμανση", "Plain")] {
        let mut change = saying(new_thread(id), text);
        change.thread.route = Some(RouteKey::agent("x"));
        commit(&*store, change).await;
    }
    let cases = [
        ("ÄRGER-1", "ÄRGER-1"),
        ("ärger-1", "ÄRGER-1"),
        ("a\u{308}rger", "ÄRGER-1"),
        ("STRASSE", "ÄRGER-1"),
        ("ΟΔΟΣ", "οδοσήμανση"),
        ("pLAIN", "οδοσήμανση"),
        ("arger", ""),
    ];
    for (search, expected) in cases {
        let filter = ThreadFilter { part: Some(search.into()), limit: 9, ..ThreadFilter::default() };
        assert_eq!(ids(&store.threads().list(&Owners::ALL, &filter).await.unwrap().items), expected, "{search}");
    }
}

pub(crate) async fn messages_are_paged_with_those_that_wait_last(place: &impl Place) {
    let store = place.open().await;
    let mut change = saying(new_thread("t"), "a");
    change.begin_run(RunInput::new(RouteKey::agent("x")), &[], store.replica());
    change.enqueue(Arc::new(Message::from_text(Role::User, "w")));
    change.say(&Lane::ROOT, Message { silent: true, ..Message::from_text(Role::User, "s") });
    let thread = commit(&*store, saying(change, "b")).await;

    let all = MessageFilter { max_depth: u32::MAX, include_silent: false, from_end: true, limit: 10, offset: 0 };
    let cases = [
        (all, "abw", 3),
        (MessageFilter { include_silent: true, ..all }, "asbw", 4),
        (MessageFilter { limit: 2, ..all }, "bw", 3),
        (MessageFilter { limit: 1, offset: 2, ..all }, "a", 3),
        (MessageFilter { limit: 2, offset: 1, from_end: false, ..all }, "bw", 3),
    ];
    for (filter, expected, total) in cases {
        let page = store.threads().messages(&thread, &filter).await.unwrap();
        assert_eq!((texts(&page.items).as_str(), page.total), (expected, total), "{filter:?}");
    }

    let history: History = store
        .threads()
        .entries(&thread, Seq::default(), thread.last_seq)
        .await
        .unwrap()
        .into_iter()
        .map(Arc::new)
        .collect();
    let waiting: Vec<_> = store.threads().queued_messages(&thread).await.unwrap().into_iter().map(Arc::new).collect();
    let mut change = update(&thread);
    change.join(&waiting);
    assert!(change.delete_message(&history.entries()[0].message().unwrap().id, &history));
    let thread = commit(&*store, change).await;
    assert_eq!(store.threads().queued_messages(&thread).await.unwrap(), []);
    assert_eq!(texts(&store.threads().messages(&thread, &all).await.unwrap().items), "bw");
}

pub(crate) async fn parked_threads_are_found_by_who_may_answer(place: &impl Place) {
    let store = place.open().await;
    let mut threads = Vec::new();
    for (id, by) in [("a", &[][..]), ("b", &["staff", "boss"]), ("c", &["boss"])] {
        let mut change = new_thread(id);
        (change.thread.interrupts, change.thread.has_parked) = (vec![interrupt(by, None)], true);
        threads.push(commit(&*store, change).await);
    }
    let waiting = async |roles: Option<&[&str]>| {
        let user = roles.map_or_else(User::local, |roles| User {
            roles: roles.iter().map(|role| role.to_string()).collect(),
            ..User::named("sam")
        });
        ids(&store.threads().waiting_for(&user.audiences(), Micros(0), 10, 0).await.unwrap())
    };
    assert_eq!(
        [waiting(None).await, waiting(Some(&["staff", "boss"])).await, waiting(Some(&[])).await],
        ["abc", "bc", ""]
    );
    let mut answered = update(&threads[1]);
    answered.thread.interrupts.clear();
    commit(&*store, answered).await;
    assert_eq!(waiting(None).await, "ac");
}

pub(crate) async fn the_count_of_threads_follows_their_agents_and_their_purges(place: &impl Place) {
    let store = place.open().await;
    let routed = async |mut change: ThreadChange, agent: Option<&str>| {
        change.thread.route = agent.map(RouteKey::agent);
        commit(&*store, change).await
    };
    let totals = async || {
        let filter = |agent: Option<&str>| ThreadFilter { agent: agent.map(Into::into), ..ThreadFilter::default() };
        let total = async |agent| store.threads().list(&Owners::ALL, &filter(agent)).await.unwrap().total;
        [total(None).await, total(Some("x")).await, total(Some("y")).await]
    };
    let (moved, bare) = (routed(new_thread("a"), Some("x")).await, routed(new_thread("b"), None).await);
    let mut purge = update(&routed(new_thread("c"), Some("x")).await);
    assert_eq!(totals().await, [2, 2, 0]);
    routed(update(&moved), Some("y")).await;
    routed(update(&bare), Some("y")).await;
    assert_eq!(totals().await, [3, 1, 2]);
    purge.purge();
    commit(&*store, purge).await;
    assert_eq!(totals().await, [2, 0, 2]);
}
