//! The contract for files, timers and shared values.

use std::sync::Arc;

use everthread_core::{
    file::{File, FilePath},
    id::RouteKey,
    interrupt::{Interrupt, Rule, RuleKey, Subject, Topic},
    thread::Metadata,
    time::Micros,
    user::User,
};
use everthread_store::{Batch, Error, Expects, MAX_ORDERED_NAME, ORDERED_SHELF, SharedKey, SharedWrite, ThreadFilter};
use futures_util::future::join_all;

use super::{Place, commit, metadata, new_thread, update};

fn path(text: &str) -> FilePath {
    FilePath::parse(text).unwrap()
}

fn rule(pattern: &str) -> Rule {
    Rule { key: RuleKey::Bash, pattern: pattern.into() }
}

pub(crate) fn interrupt(by: &[&str], expires_at: Option<Micros>) -> Arc<Interrupt> {
    Arc::new(Interrupt {
        id: "p".into(),
        call: "c".into(),
        within: None,
        topic: Topic::Consent(Subject::Command { command: "ls".into() }),
        rule: Some(rule("ls")),
        offers_always: true,
        rule_falls_short: false,
        by: by.iter().map(|role| role.to_string()).collect(),
        asked_at: Micros(0),
        expires_at,
        display: None,
        note: None,
        shares_turn: false,
    })
}

pub(crate) async fn files_are_kept_by_thread_and_listed_by_folder(place: &impl Place) {
    let store = place.open().await;
    let file = File { mime_type: "x/y".into(), bytes: (0..=255).collect() };
    let mut change = new_thread("a");
    for name in ["a%/Z", "a%/b/é", "a%/gone", "a%0", "a%.txt", "ab/c"] {
        change.write_file(path(name), Some(file.clone()));
    }
    let mut change = update(&commit(&*store, change).await);
    change.write_file(path("a%/gone"), None);
    let (thread, other) = (commit(&*store, change).await, commit(&*store, new_thread("b")).await);

    let listed = store.threads().files(&thread, &path("a%")).await.unwrap();
    assert_eq!(
        listed.iter().map(|info| (info.path.as_str(), info.size)).collect::<Vec<_>>(),
        [("/a%/Z", 256), ("/a%/b/é", 256)]
    );
    assert_eq!(store.threads().files(&thread, &FilePath::root()).await.unwrap().len(), 5);
    assert_eq!(store.threads().file(&thread, &path("ab/c")).await.unwrap(), Some(file));
    assert_eq!(store.threads().file(&other, &path("ab/c")).await.unwrap(), None);
}

pub(crate) async fn threads_are_due_in_the_order_of_their_timers(place: &impl Place) {
    let store = place.open().await;
    for (id, expiry) in [("late", Some(20)), ("early", Some(10)), ("future", Some(21)), ("never", None)] {
        let mut change = new_thread(id);
        change.thread.interrupts.push(interrupt(&[], expiry.map(Micros)));
        commit(&*store, change).await;
    }
    let due = store.threads().due(Micros(20), &[], 10).await.unwrap();
    assert_eq!(due.iter().map(|thread| thread.id.as_str()).collect::<Vec<_>>(), ["early", "late"]);
}

pub(crate) async fn shared_values_are_listed_by_scope_until_they_expire(place: &impl Place) {
    let store = place.open().await;
    let put = |scope, name| SharedWrite::put(scope, name, &rule(name)).unwrap();
    let shared = vec![
        put("ann", "b\0"),
        put("ann", "a"),
        put("ben", "c"),
        put("ann", "removed"),
        SharedWrite { value: None, ..put("ann", "removed") },
        SharedWrite { expires_at: Some(Micros(1)), ..put("ann", "expired") },
    ];
    store.commit(Batch { shared, ..Batch::default() }).await.unwrap();
    assert_eq!(store.shared().list::<Rule>("ann").await.unwrap(), [rule("a"), rule("b\0")]);
}

pub(crate) async fn a_page_has_the_names_that_go_on_from_a_prefix_in_order(place: &impl Place) {
    let store = place.open().await;
    let put = |scope: &str, name: &str| SharedWrite {
        key: SharedKey { shelf: ORDERED_SHELF, scope: scope.into(), name: name.into() },
        value: Some(format!("{name:?}")),
        ..SharedWrite::put("", "", &rule("")).unwrap()
    };
    let longest = format!(
        "a_{}",
        String::from_iter(
            (0..MAX_ORDERED_NAME / 3 - 1).map(|at| char::from_u32(0x4e00 + (at * 7919 % 20_000) as u32).unwrap())
        )
    );
    let names = ["a_2", "a_1", "a_\u{10ffff}", &longest, "ab", "A_1", "a"];
    let shared = names.iter().map(|name| put("t", name)).chain([put("other", "a_0")]).collect();
    store.commit(Batch { shared, ..Batch::default() }).await.unwrap();
    let page = async |after, limit| store.shared().raw_page("t", "a_", after, limit).await.unwrap();
    assert_eq!(page("", 2).await, [r#""a_1""#, r#""a_2""#]);
    assert_eq!(page("a_2", 9).await, [format!("{longest:?}"), format!("{:?}", names[2])]);
}

pub(crate) async fn of_many_who_take_a_shared_value_exactly_one_gets_it(place: &impl Place) {
    let store = place.open().await;
    let put = |scope, name| SharedWrite::put(scope, name, &rule(name)).unwrap();
    let shared =
        vec![put("ann", "a"), put("ben", "a"), SharedWrite { expires_at: Some(Micros(1)), ..put("ann", "old") }];
    store.commit(Batch { shared, ..Batch::default() }).await.unwrap();
    assert_eq!(store.take::<Rule>("ann", "old").await.unwrap(), None);

    let taken = join_all((0..16).map(|_| store.take::<Rule>("ann", "a"))).await;
    assert_eq!(taken.into_iter().filter_map(Result::unwrap).collect::<Vec<_>>(), [rule("a")]);
    assert_eq!(store.shared().get::<Rule>("ann", "a").await.unwrap(), None);
    assert_eq!(store.shared().get::<Rule>("ben", "a").await.unwrap(), Some(rule("a")));
}

pub(crate) async fn of_many_who_expect_no_shared_value_exactly_one_writes(place: &impl Place) {
    let store = place.open().await;
    let expired = SharedWrite { expires_at: Some(Micros(1)), ..SharedWrite::put("", "expired", &rule("old")).unwrap() };
    store.commit(Batch { shared: vec![expired], ..Batch::default() }).await.unwrap();

    for name in ["expired", "absent"] {
        let ids: Vec<_> = (0..16).map(|n| format!("{name}-{n}")).collect();
        let claim = |id: &String| {
            let write = SharedWrite { expects: Expects::Nothing, ..SharedWrite::put("", name, &rule(id)).unwrap() };
            store.commit(Batch { shared: vec![write], ..Batch::from(&new_thread(id)) })
        };
        let results = join_all(ids.iter().map(claim)).await;
        assert_eq!(results.iter().filter(|result| matches!(result, Err(Error::Conflict))).count(), 15);
        let winner = &ids[results.iter().position(Result::is_ok).unwrap()];
        assert_eq!(store.shared().get("", name).await.unwrap(), Some(rule(winner)));
    }
    assert_eq!(store.threads().count().await.unwrap(), 2);
}

pub(crate) async fn names_of_any_length_and_content_stay_apart(place: &impl Place) {
    let store = place.open().await;
    // Random, so that compression cannot make it fit an index.
    let long: String = std::iter::repeat_with(fastrand::alphanumeric).take(20_000).collect();
    let mut names = ["\0", "\u{1}", "\u{1}0", "Z", "a", "é", "{\"\\,}", "NULL"].map(String::from).to_vec();
    names.extend([format!("{long}b"), format!("{long}a")]);
    let mut holder = new_thread("holder");
    for name in &names {
        holder.put(name, &metadata(name));
        let mut change = new_thread(name);
        change.thread.owner.id = name.as_str().into();
        change.thread.route = Some(RouteKey::agent("agent"));
        (change.thread.interrupts, change.thread.has_parked) = (vec![interrupt(&[], None)], true);
        let shared = ["all", name].map(|scope| SharedWrite::put(scope, name, &rule(name)).unwrap()).into();
        store.commit(Batch { shared, ..Batch::from(&change) }).await.unwrap();
    }
    let holder = commit(&*store, holder).await;

    for name in &names {
        let thread = store.threads().head(&name.as_str().into()).await.unwrap().unwrap();
        assert_eq!(thread.id.as_str(), name);
        let (owner, all) = (User::named(name.as_str()), ThreadFilter { limit: 10, ..ThreadFilter::default() });
        let waiting = store.threads().waiting_for(&owner.audiences(), Micros(0), 10, 0).await.unwrap();
        assert_eq!(store.threads().list(&owner.reach(), &all).await.unwrap().items, waiting);
        assert_eq!(waiting, [thread]);
        assert_eq!(store.threads().item(&holder, name).await.unwrap(), Some(metadata(name)));
        assert_eq!(store.shared().get(name, name).await.unwrap(), Some(rule(name)));
    }
    names.sort();
    let items: Vec<Metadata> = store.threads().items(&holder).await.unwrap();
    assert_eq!(items, Vec::from_iter(names.iter().map(|name| metadata(name))));
    assert_eq!(store.shared().list::<Rule>("all").await.unwrap(), Vec::from_iter(names.iter().map(|name| rule(name))));
}

pub(crate) async fn a_file_is_read_in_parts_that_tell_its_version(place: &impl Place) {
    let store = place.open().await;
    let file = File { mime_type: "x/y".into(), bytes: (0..=255).cycle().take(50_000).collect() };
    let write = async |mut change: everthread_core::thread::ThreadChange| {
        change.write_file(path("a"), Some(file.clone()));
        commit(&*store, change).await
    };
    let thread = write(new_thread("a")).await;
    let part = async |name, offset| store.threads().file_part(&thread, &path(name), offset, 20_000).await.unwrap();
    let parts = [part("a", 0).await, part("a", 20_000).await, part("a", 40_000).await, part("a", 60_000).await];
    let parts = parts.map(Option::unwrap);
    assert!(parts.iter().all(|part| part.info.size == 50_000 && part.version == parts[0].version));
    assert_eq!(parts.clone().map(|part| part.bytes).concat(), *file.bytes);
    write(update(&thread)).await;
    assert_ne!(part("a", 0).await.unwrap().version, parts[0].version);
    assert_eq!(part("b", 0).await, None);
}
