//! The contract for whose rows are whose, and for finding the threads that retention looks at.

use everthread_core::{
    id::RouteKey,
    thread::{RunInput, Thread, ThreadChange},
    time::Micros,
    user::{Owners, Tenants, User},
};
use everthread_store::{Store, ThreadFilter};

use super::{Place, all_runs, commit, interrupt, update, user};

async fn with_run_and_interrupt(store: &dyn Store, id: &str, owner: &str) -> Thread {
    let mut change = ThreadChange::create(Thread::new(id.into(), user(owner), Micros::now()));
    change.begin_run(RunInput::new(RouteKey::agent("x")), &[], store.replica());
    (change.thread.interrupts, change.thread.has_parked) = (vec![interrupt(&["staff"], None)], true);
    commit(store, change).await
}

fn sorted<'a>(threads: impl IntoIterator<Item = &'a Thread>) -> String {
    let mut ids = Vec::from_iter(threads.into_iter().map(|thread| thread.id.as_str()));
    ids.sort_unstable();
    ids.concat()
}

/// The threads of these owners, on which the listings of threads and of runs must agree.
async fn listed(store: &dyn Store, owners: &Owners) -> String {
    let page = store.threads().list(owners, &ThreadFilter { limit: 9, ..ThreadFilter::default() }).await.unwrap();
    let runs = store.runs().list(owners, &all_runs()).await.unwrap();
    assert_eq!((page.total, sorted(runs.iter().map(|run| &run.thread))), (page.items.len(), sorted(&page.items)));
    sorted(&page.items)
}

async fn inbox(store: &dyn Store, user: User) -> String {
    sorted(&store.threads().waiting_for(&user.audiences(), Micros(0), 9, 0).await.unwrap())
}

fn staff(name: &str) -> User {
    User { roles: vec!["staff".into()], ..user(name) }
}

pub(crate) async fn listings_and_inboxes_keep_tenants_apart(place: &impl Place) {
    let store = place.open().await;
    for (id, owner) in [("a", "ann"), ("b", "acme/ann"), ("c", "acme/ben"), ("d", "zeta/ann")] {
        with_run_and_interrupt(&*store, id, owner).await;
    }
    for (owners, expected) in [
        (Owners::ALL, "abcd"),
        (Owners::in_tenant("acme".into()), "bc"),
        (Owners { tenants: Tenants::Only(None), user: None }, "a"),
        (Owners { tenants: Tenants::All, user: Some("ann".into()) }, "abd"),
        (user("ann").reach(), "a"),
        (user("acme/ann").reach(), "b"),
    ] {
        assert_eq!(listed(&*store, &owners).await, expected, "{owners:?}");
    }
    let administrator = User { admin: true, ..user("zeta/boss") };
    for (user, expected) in
        [(staff("sam"), "a"), (staff("acme/sam"), "bc"), (administrator, "d"), (User::local(), "abcd")]
    {
        assert_eq!(inbox(&*store, user).await, expected);
    }
    assert_eq!(store.threads().owned_by(&user("zeta/ann").account()).await.unwrap(), ["d".into()]);
}

pub(crate) async fn a_thread_moves_into_a_tenant_with_its_runs_and_its_interrupts(place: &impl Place) {
    let store = place.open().await;
    let mut change = update(&with_run_and_interrupt(&*store, "a", "ann").await);
    change.move_to("acme".into());
    commit(&*store, change).await;
    let none = Owners { tenants: Tenants::Only(None), user: None };
    assert_eq!([listed(&*store, &none).await, listed(&*store, &Owners::in_tenant("acme".into())).await], ["", "a"]);
    assert_eq!([inbox(&*store, staff("sam")).await, inbox(&*store, staff("acme/sam")).await], ["", "a"]);
}

pub(crate) async fn pages_of_inactive_roots_miss_and_repeat_none(place: &impl Place) {
    let store = place.open().await;
    for (id, at) in [("c", 5), ("Z", 5), ("a", 9), ("child", 1), ("z", 1), ("b", 5), ("active", 10)] {
        let parent = (id == "child").then(|| "a".into());
        commit(&*store, ThreadChange::create(Thread { parent, ..Thread::new(id.into(), user("ann"), Micros(at)) }))
            .await;
    }
    let mut found = Vec::new();
    while let page = store.threads().inactive_roots(Micros(10), found.last(), 2).await.unwrap()
        && !page.is_empty()
    {
        found.extend(page);
    }
    assert_eq!(String::from_iter(found.iter().map(|thread| thread.id.as_str())), "zZbca");
}
