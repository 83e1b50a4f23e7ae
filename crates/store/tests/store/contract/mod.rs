//! What every back end must do. Each case sees only the trait.

mod backups;
mod decisions;
mod feedback;
mod holdings;
mod jobs;
mod ledger;
mod listings;
mod memories;
mod owners;
mod rewinds;
mod runs;
mod search;

use std::{sync::Arc, time::Duration};

use everthread_core::{
    history::History,
    id::{ReplicaId, RouteKey, Seq, ThreadId},
    message::{Lane, Message, Role},
    run::Outcome,
    thread::{Metadata, RunInput, Thread, ThreadChange},
    time::Micros,
    user::User,
};
use everthread_store::{Batch, Error, Store};
use futures_util::future::join_all;
use serde_json::json;

pub(crate) use self::{
    backups::*, decisions::*, feedback::*, holdings::*, jobs::*, ledger::*, listings::*, memories::*, owners::*,
    rewinds::*, runs::*, search::*,
};

/// A place that can be opened again, as by a restarted server.
pub(crate) trait Place {
    async fn open(&self) -> Arc<dyn Store>;
}

/// Declares the contract's tests for the [`Place`] that the expression makes, or skips them if it is `None`.
macro_rules! contract {
    (from one $place:expr, to another; $($case:ident),*) => {$(
        #[tokio::test]
        async fn $case() {
            if let Some(from) = $place && let Some(to) = $place {
                $crate::contract::$case(&from, &to).await;
            }
        }
    )*};
    ($place:expr) => {
        $crate::contract::contract!($place;
            a_commit_is_read_back_after_reopening,
            a_thread_is_created_only_once,
            an_export_is_one_snapshot_and_keeps_no_write_waiting,
            of_many_writes_from_one_revision_exactly_one_wins,
            a_batch_is_applied_whole_or_not_at_all,
            a_failed_batch_takes_no_neighbour_with_it,
            entries_are_read_from_a_position_up_to_the_head_in_hand,
            any_text_round_trips,
            names_of_any_length_and_content_stay_apart,
            a_page_of_entries_ends_with_the_one_that_fills_it,
            a_file_is_read_in_parts_that_tell_its_version,
            owners_who_must_wait_are_left_out_of_sweeps,
            listings_and_inboxes_keep_tenants_apart,
            a_thread_moves_into_a_tenant_with_its_runs_and_its_interrupts,
            pages_of_inactive_roots_miss_and_repeat_none,
            reports_and_spending_are_the_same_before_and_after_a_fold,
            many_charges_add_up_across_folds,
            charges_that_lose_their_user_or_gain_a_tenant_keep_their_sums,
            jobs_are_due_by_queue_and_abandoned_when_their_holder_is_gone,
            jobs_are_listed_by_id_within_a_filter,
            of_many_who_claim_a_job_exactly_one_gets_it,
            jobs_go_with_their_thread,
            the_count_of_threads_follows_their_agents_and_their_purges,
            words_are_found_in_any_script_and_only_in_the_scope_asked_for,
            items_are_replaced_and_removed,
            a_purged_thread_leaves_nothing_to_its_successor,
            runs_of_vanished_replicas_and_released_runs_are_unattended,
            files_are_kept_by_thread_and_listed_by_folder,
            threads_are_due_in_the_order_of_their_timers,
            shared_values_are_listed_by_scope_until_they_expire,
            a_page_has_the_names_that_go_on_from_a_prefix_in_order,
            of_many_who_take_a_shared_value_exactly_one_gets_it,
            of_many_who_expect_no_shared_value_exactly_one_writes,
            runs_are_listed_newest_first_within_a_filter,
            pages_of_runs_from_one_moment_miss_and_repeat_none,
            a_run_is_read_with_its_thread_and_once_completed_its_answer,
            runs_go_when_the_deletion_of_their_thread_begins,
            threads_are_found_in_any_letter_case,
            threads_are_listed_by_activity_within_a_filter,
            messages_are_paged_with_those_that_wait_last,
            parked_threads_are_found_by_who_may_answer,
            a_cut_removes_the_end_of_one_history_and_leaves_its_queue,
            a_fork_gets_copies_that_outlive_its_source,
            threads_that_are_handed_over_keep_their_place_until_they_are_handed_back,
            decisions_are_listed_once_for_their_owner_and_their_answerer,
            a_decision_outlives_its_thread_and_is_nothing_to_a_successor,
            only_decisions_whose_thread_is_gone_are_forgotten_or_expire,
            decisions_move_into_a_tenant_with_their_thread_or_their_owner,
            feedback_is_listed_newest_first_within_a_filter,
            feedback_is_replaced_and_moves_and_goes_with_its_thread,
            a_search_needs_all_its_words_in_the_title_or_the_visible_messages,
            a_search_stays_within_its_owners_and_its_filter,
            a_search_follows_every_change_at_once,
            text_that_goes_while_a_search_indexes_it_is_not_found_afterwards,
            a_search_indexes_many_threads_and_long_ones_to_their_ends,
            a_snippet_is_the_original_text_around_a_match,
            a_memory_write_on_stale_reads_is_a_conflict,
            memories_are_listed_newest_first_within_a_filter,
            words_find_the_active_memories_of_one_namespace,
            a_rare_word_outweighs_common_ones_with_or_without_accents,
            vectors_find_the_nearest_memories_of_one_model,
            vectors_that_cannot_be_compared_are_close_to_nothing
        );
        $crate::contract::contract!(from one $place, to another;
            an_import_holds_and_finds_all_that_was_exported,
            an_import_holds_decisions_feedback_and_histories_with_gaps,
            a_store_that_holds_anything_refuses_an_import,
            a_damaged_backup_is_refused_by_line_and_leaves_nothing
        );
    };
    ($place:expr; $($case:ident),*) => {$(
        #[tokio::test]
        async fn $case() {
            if let Some(place) = $place {
                $crate::contract::$case(&place).await;
            }
        }
    )*};
}
pub(crate) use contract;

/// `acme/ann` is `ann` in the tenant `acme`.
pub(crate) fn user(name: &str) -> User {
    name.split_once('/')
        .map_or_else(|| User::named(name), |(tenant, id)| User { tenant: Some(tenant.into()), ..User::named(id) })
}

pub(crate) fn new_thread(id: &str) -> ThreadChange {
    ThreadChange::create(Thread::new(id.into(), User::local(), Micros::now()))
}

/// A new thread of the agent `x`.
pub(crate) fn routed(id: &str, owner: &str) -> ThreadChange {
    ThreadChange::create(Thread {
        route: Some(RouteKey::agent("x")),
        ..Thread::new(id.into(), user(owner), Micros::now())
    })
}

pub(crate) fn update(thread: &Thread) -> ThreadChange {
    ThreadChange::update(thread.clone(), Micros::now())
}

pub(crate) fn saying(mut change: ThreadChange, text: &str) -> ThreadChange {
    change.say(&Lane::ROOT, Message::from_text(Role::User, text));
    change
}

pub(crate) async fn commit(store: &dyn Store, change: ThreadChange) -> Thread {
    store.commit((&change).into()).await.unwrap();
    change.thread
}

pub(crate) async fn purge(store: &dyn Store, thread: &Thread) {
    let mut change = update(thread);
    change.purge();
    commit(store, change).await;
}

pub(crate) async fn history(store: &dyn Store, thread: &Thread) -> History {
    store.threads().entries(thread, Seq::default(), thread.last_seq).await.unwrap().into_iter().map(Arc::new).collect()
}

pub(crate) async fn texts(store: &dyn Store, thread: &Thread, after: i64) -> Vec<String> {
    let entries = store.threads().entries(thread, Seq(after), thread.last_seq).await.unwrap();
    entries.iter().filter_map(|entry| Some(entry.message()?.text().into_owned())).collect()
}

/// Waits for a check to give something. The limit only keeps a broken test from hanging.
pub(crate) async fn eventually<T>(mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let poll = async {
        loop {
            match check().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_mins(1), poll).await.unwrap()
}

fn metadata(value: &str) -> Metadata {
    Metadata(serde_json::from_value(json!({ value: value })).unwrap())
}

pub(crate) async fn a_commit_is_read_back_after_reopening(place: &impl Place) {
    let change = saying(saying(new_thread("a"), "one"), "two");
    let mut written = History::default();
    change.apply_to(&mut written);
    let thread = commit(&*place.open().await, change).await;

    let store = place.open().await;
    store.ping().await.unwrap();
    assert_eq!(store.threads().head(&thread.id).await.unwrap().as_ref(), Some(&thread));
    let entries = store.threads().entries(&thread, Seq::default(), thread.last_seq).await.unwrap();
    assert_eq!(entries.into_iter().map(Arc::new).collect::<History>(), written);
    assert_eq!(store.threads().head(&"b".into()).await.unwrap(), None);
}

pub(crate) async fn a_thread_is_created_only_once(place: &impl Place) {
    let store = place.open().await;
    let first = commit(&*store, new_thread("a")).await;
    assert!(matches!(store.commit((&new_thread("a")).into()).await, Err(Error::Conflict)));
    assert_eq!(store.threads().head(&first.id).await.unwrap(), Some(first));
}

pub(crate) async fn of_many_writes_from_one_revision_exactly_one_wins(place: &impl Place) {
    let store = place.open().await;
    let thread = commit(&*store, new_thread("a")).await;
    let changes: Vec<_> = (0..20).map(|n| saying(update(&thread), &n.to_string())).collect();
    let results = join_all(changes.iter().map(|change| store.commit(change.into()))).await;

    assert_eq!(results.iter().filter(|result| matches!(result, Err(Error::Conflict))).count(), 19);
    let winner = results.iter().position(Result::is_ok).unwrap();
    assert_eq!(texts(&*store, &changes[winner].thread, 0).await, [winner.to_string()]);
}

pub(crate) async fn a_batch_is_applied_whole_or_not_at_all(place: &impl Place) {
    let store = place.open().await;
    let stale = commit(&*store, new_thread("a")).await;
    let current = commit(&*store, update(&stale)).await;
    let other = saying(new_thread("b"), "hello");

    assert!(matches!(store.commit(Batch::from_iter([&other, &update(&stale)])).await, Err(Error::Conflict)));
    assert_eq!(store.threads().head(&other.thread.id).await.unwrap(), None);

    store.commit(Batch::from_iter([&other, &update(&current)])).await.unwrap();
    assert_eq!(texts(&*store, &other.thread, 0).await, ["hello"]);
}

pub(crate) async fn a_failed_batch_takes_no_neighbour_with_it(place: &impl Place) {
    let store = place.open().await;
    commit(&*store, new_thread("taken")).await;
    let batch = |n: usize| {
        let second = if n.is_multiple_of(2) { format!("second-{n}") } else { "taken".into() };
        Batch::from_iter([&new_thread(&n.to_string()), &new_thread(&second)])
    };
    let results = join_all((0..40).map(|n| store.commit(batch(n)))).await;
    for (n, result) in results.iter().enumerate() {
        let stored = store.threads().head(&n.to_string().into()).await.unwrap().is_some();
        assert_eq!((result.is_ok(), stored), (n.is_multiple_of(2), n.is_multiple_of(2)), "batch {n}");
    }
}

pub(crate) async fn entries_are_read_from_a_position_up_to_the_head_in_hand(place: &impl Place) {
    let store = place.open().await;
    let earlier = commit(&*store, saying(saying(new_thread("a"), "one"), "two")).await;
    let later = commit(&*store, saying(update(&earlier), "three")).await;
    commit(&*store, saying(new_thread("b"), "elsewhere")).await;
    assert_eq!(texts(&*store, &earlier, 0).await, ["one", "two"]);
    assert_eq!(texts(&*store, &later, 1).await, ["two", "three"]);
}

pub(crate) async fn a_page_of_entries_ends_with_the_one_that_fills_it(place: &impl Place) {
    let store = place.open().await;
    let long = "é".repeat(5_000);
    let thread = commit(&*store, (0..5).fold(new_thread("a"), |change, _| saying(change, &long))).await;
    for (after, bytes, expected) in [(0, 1, vec![1]), (1, 15_000, vec![2, 3]), (3, 99_000, vec![4, 5]), (5, 1, vec![])]
    {
        let page = store.threads().page_of_entries(&thread, Seq(after), thread.last_seq, bytes).await.unwrap();
        assert_eq!(Vec::from_iter(page.iter().map(|entry| entry.seq.0)), expected);
    }
}

pub(crate) async fn any_text_round_trips(place: &impl Place) {
    let store = place.open().await;
    let text = "nul \0, quote ' \", percent %, \u{fffd}, \u{ffff}, 🧵\r\n";
    let mut change = saying(new_thread("é/?'%🧵"), text);
    change.put(text, &metadata(text));
    let thread = commit(&*store, change).await;
    assert_eq!(store.threads().head(&thread.id).await.unwrap().as_ref(), Some(&thread));
    assert_eq!(texts(&*store, &thread, 0).await, [text]);
    assert_eq!(store.threads().item(&thread, text).await.unwrap(), Some(metadata(text)));
    assert_eq!(store.threads().item::<Metadata>(&thread, "nul ").await.unwrap(), None);
    assert_eq!(store.threads().head(&"nul \0".into()).await.unwrap(), None);
}

pub(crate) async fn items_are_replaced_and_removed(place: &impl Place) {
    let store = place.open().await;
    let mut change = new_thread("a");
    change.put("kept", &metadata("old"));
    change.put("dropped", &metadata("old"));
    let mut change = update(&commit(&*store, change).await);
    change.put("kept", &metadata("new"));
    change.put("also", &metadata("first"));
    change.remove::<Metadata>("dropped");
    let thread = commit(&*store, change).await;
    assert_eq!(store.threads().item(&thread, "kept").await.unwrap(), Some(metadata("new")));
    assert_eq!(store.threads().items::<Metadata>(&thread).await.unwrap(), [metadata("first"), metadata("new")]);
    assert_eq!(store.threads().item::<Metadata>(&thread, "dropped").await.unwrap(), None);
}

pub(crate) async fn a_purged_thread_leaves_nothing_to_its_successor(place: &impl Place) {
    let store = place.open().await;
    let mut change = saying(new_thread("a"), "old");
    change.put("", &metadata("old"));
    let old = commit(&*store, change).await;
    purge(&*store, &old).await;
    assert_eq!(store.threads().head(&old.id).await.unwrap(), None);

    let new = commit(&*store, saying(new_thread("a"), "new")).await;
    assert_eq!(texts(&*store, &new, 0).await, ["new"]);
    assert_eq!(store.threads().item::<Metadata>(&new, "").await.unwrap(), None);
    // Whoever still holds the old head can neither read nor write the new thread.
    assert_eq!(texts(&*store, &old, 0).await, [""; 0]);
    assert!(matches!(store.commit((&update(&old)).into()).await, Err(Error::Conflict)));
}

pub(crate) async fn runs_of_vanished_replicas_and_released_runs_are_unattended(place: &impl Place) {
    let store = place.open().await;
    let running = |id: &str, replica: &ReplicaId| {
        let mut change = new_thread(id);
        change.begin_run(RunInput::new("/chat#agent".into()), &[], replica);
        change
    };
    let (mut released, mut settled) = (running("released", store.replica()), running("settled", &"gone".into()));
    let mut asleep = running("asleep", &"gone".into());
    asleep.sleep_run(Micros(i64::MAX));
    released.release_run();
    settled.settle_run(Outcome::Completed, &History::default());
    let held = [running("mine", store.replica()), running("lost-0", &"0".into()), running("lost-z", &"z".into())];
    for change in held.into_iter().chain([released, asleep, settled, new_thread("fresh")]) {
        commit(&*store, change).await;
    }

    let mut found: Vec<_> =
        store.threads().unattended(&[], 10).await.unwrap().into_iter().map(|thread| thread.id).collect();
    found.sort();
    assert_eq!(found, ["lost-0", "lost-z", "released"].map(ThreadId::from));
    assert_eq!(store.threads().unattended(&[], 2).await.unwrap().len(), 2);
}
