//! What every back end must do with data of format 1.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use everthread_core::{
    job::{Job, Task},
    memory::MemoryStatus,
    message::CallStatus,
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{MemoryFilter, RunFilter, Store, StoredDecision, ThreadFilter, backup::Source};

use crate::contract::{Place, all_decisions, all_runs, fact, found};

/// The threads of the sample, and what became of their runs, oldest first.
const SAMPLE: [(&str, &str); 5] = [
    ("cut off", "running"),
    ("napping", "sleeping"),
    ("parked", "waiting"),
    ("past", "completed failed cancelled completed"),
    ("ÄRGER-1", "completed"),
];
/// Enough for several batches.
const COPIES: usize = 450;

/// A place that holds the sample of format 1, and has not been opened.
pub(crate) trait OldPlace: Place {
    /// Tables are named without a schema.
    async fn execute(&self, sql: &str);

    /// Makes the update of one thread fail.
    async fn break_thread(&self, id: &str);

    async fn mend_thread(&self);
}

macro_rules! upgrades {
    (from $old:expr, or into $empty:expr) => {
        $crate::upgrade::upgrades!($empty; the_runs_in_a_backup_of_version_1_get_their_records);
        $crate::upgrade::upgrades!($old;
            the_runs_of_format_1_get_their_records,
            memories_are_indexed_and_a_deletion_that_was_left_becomes_a_job,
            an_upgrade_that_was_cut_off_goes_on_where_it_stopped,
            a_damaged_thread_does_not_keep_the_others_from_being_upgraded
        );
    };
    ($place:expr; $($case:ident),*) => {$(
        #[tokio::test]
        async fn $case() {
            if let Some(place) = $place {
                $crate::upgrade::$case(&place).await;
            }
        }
    )*};
}
pub(crate) use upgrades;

pub(crate) fn sample(extension: &str) -> PathBuf {
    format!("{}/../everthread/tests/data/format-1-unfinished.{extension}", env!("CARGO_MANIFEST_DIR")).into()
}

/// The statuses of each thread's runs, oldest first.
async fn statuses(store: &dyn Store) -> BTreeMap<String, String> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for run in store.runs().list(&Owners::ALL, &all_runs()).await.unwrap().iter().rev() {
        found.entry(run.thread.id.to_string()).or_default().push(run.record.status.name());
    }
    found.into_iter().map(|(thread, statuses)| (thread, statuses.join(" "))).collect()
}

fn expected(threads: &[(&str, &str)]) -> BTreeMap<String, String> {
    threads.iter().map(|&(thread, statuses)| (thread.into(), statuses.into())).collect()
}

/// Adds copies of the sleeping thread, named from `copy-1001` on. Each has a run of its own.
pub(crate) async fn add_copies(place: &impl OldPlace) {
    let (first, last) = (1001, 1000 + COPIES);
    let sql = format!(
        r#"WITH RECURSIVE numbers (n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM numbers WHERE n < {last})
           INSERT INTO threads (pk, id, created_at, owner, revision, active_at, phase, tags, search, head)
           SELECT n, 'copy-' || n, created_at, owner, revision, active_at, phase, tags, search,
                  replace(head, '"napping"', '"copy-' || n || '"')
           FROM numbers, threads WHERE id = 'napping';

           INSERT INTO entries
           SELECT copy.pk, seq, depth, silent, replace(body, '"run":"', '"run":"' || copy.id)
           FROM threads copy, entries
           WHERE copy.pk >= {first} AND thread = (SELECT pk FROM threads WHERE id = 'napping')"#
    );
    place.execute(&sql).await;
}

pub(crate) async fn assert_copies_are_upgraded(store: &dyn Store) {
    let (copies, others): (BTreeMap<_, _>, _) =
        statuses(store).await.into_iter().partition(|(thread, _)| thread.starts_with("copy-"));
    assert_eq!(copies.into_values().collect::<Vec<_>>(), ["sleeping"; COPIES]);
    assert_eq!(others, expected(&SAMPLE));
}

async fn assert_is_upgraded(store: &dyn Store) {
    assert_eq!(statuses(store).await, expected(&SAMPLE));

    let past = store.runs().list(&Owners::ALL, &RunFilter { thread: Some("past".into()), ..all_runs() }).await.unwrap();
    let answers = past.iter().map(|run| Some(run.answer.as_ref()?.message()?.text().into_owned()));
    assert_eq!(answers.collect::<Vec<_>>(), [Some("Last.".into()), None, None, Some("First.".into())]);
    assert_eq!(past[0].thread.run.as_ref(), Some(&past[0].record));

    let [StoredDecision { record, thread: Some(_) }] = &all_decisions(store).await[..] else {
        panic!("not one decision")
    };
    assert_eq!((record.answerer(), record.outcome), (Some(User::named("sam").account()), Some(CallStatus::Completed)));

    let search = ThreadFilter { part: Some("ärger-1".into()), limit: 9, ..ThreadFilter::default() };
    assert_eq!(store.threads().list(&Owners::ALL, &search).await.unwrap().total, 1);
    assert_eq!(store.threads().list(&Owners::ALL, &ThreadFilter::default()).await.unwrap().total, SAMPLE.len());
    assert_eq!(found(store, "last first").await, "past");
    assert_eq!(
        store.threads().waiting_for(&User::local().audiences(), Micros(0), 9, 0).await.unwrap()[0].id.as_str(),
        "parked"
    );
}

async fn upgraded(place: &impl Place) -> Arc<dyn Store> {
    let store = place.open().await;
    store.finish_upgrade().await.unwrap();
    store
}

pub(crate) async fn the_runs_of_format_1_get_their_records(place: &impl OldPlace) {
    assert_is_upgraded(&*upgraded(place).await).await;
}

pub(crate) async fn the_runs_in_a_backup_of_version_1_get_their_records(place: &impl Place) {
    let (store, backup) = (place.open().await, std::fs::read(sample("jsonl")).unwrap());
    Source::open(&backup[..]).await.unwrap().import(&*store).await.unwrap();
    assert_is_upgraded(&*store).await;
}

pub(crate) async fn memories_are_indexed_and_a_deletion_that_was_left_becomes_a_job(place: &impl OldPlace) {
    let body = serde_json::to_string(&fact("NUMBER", "ann", "Likes green teas")).unwrap();
    let sql = format!(
        r#"WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {COPIES})
           INSERT INTO memories (id, namespace, "user", identity, status, updated_at, tags, body)
           SELECT 'm' || n, 'user=ann', 'ann', 'm' || n, 'active', 1, '{{}}', replace('{body}', 'NUMBER', 'm' || n)
           FROM numbers;

           UPDATE threads SET head = replace(head, '"last_seq"', '"deleting":true,"last_seq"') WHERE id = 'past'"#
    );
    place.execute(&sql).await;
    let store = upgraded(place).await;
    let anns = MemoryFilter {
        owners: User::named("ann").reach(),
        ..MemoryFilter::new(Owners::ALL, MemoryStatus::Active, usize::MAX)
    };
    assert_eq!(store.memories().matching(&anns, "tea").await.unwrap().len(), COPIES);
    let jobs = store.jobs().due(Job::CHORES, Micros::now(), 9).await.unwrap();
    assert_eq!(Vec::from_iter(jobs.into_iter().map(|job| job.task)), [Task::Deletion("past".into())]);
}

pub(crate) async fn an_upgrade_that_was_cut_off_goes_on_where_it_stopped(place: &impl OldPlace) {
    add_copies(place).await;
    place.break_thread("copy-1300").await;
    let store = place.open().await;
    store.finish_upgrade().await.unwrap_err();
    let partly = statuses(&*store).await;
    assert!(partly.contains_key("copy-1001") && !partly.contains_key("copy-1299"));
    drop(store);

    place.mend_thread().await;
    place.break_thread("copy-1001").await;
    assert_copies_are_upgraded(&*upgraded(place).await).await;
}

pub(crate) async fn a_damaged_thread_does_not_keep_the_others_from_being_upgraded(place: &impl OldPlace) {
    let damage = "UPDATE threads SET head = '{}' WHERE id = 'cut off';
                  UPDATE entries SET body = '[' WHERE thread = (SELECT pk FROM threads WHERE id = 'napping')";
    place.execute(damage).await;
    assert_eq!(statuses(&*upgraded(place).await).await, expected(&SAMPLE[2..]));
}
