//! The contract for export and import.

use everthread_core::{
    file::{File, FilePath},
    interrupt::{Rule, RuleKey},
    job::{Job, Task},
    memory::{Memory, MemoryStatus},
    message::CallStatus,
    thread::{Metadata, RowChange, RunInput, Thread},
    time::Micros,
    user::{Owners, User},
};
use everthread_store::{
    Batch, DecisionWrite, Embedding, Error, JobWrite, MemoryFilter, MemoryWrite, SharedWrite, Store, ThreadFilter,
    backup::{self, BackupError, Counts, Source},
};
use tokio::io::AsyncReadExt;

use super::{
    Place, all_decisions, all_feedback, all_runs, charge, commit, decided, decision, fact, found, history, interrupt,
    metadata, new_thread, purge, rating, rewind, saying, texts, titled, update,
};

const ODD: &str = "nul \0, quote ' \", \u{2028} 🧵\r\n";

async fn export(store: &dyn Store) -> String {
    let mut output = Vec::new();
    backup::export(store, &mut output).await.unwrap();
    String::from_utf8(output).unwrap()
}

async fn import(store: &dyn Store, backup: &str) -> Result<Counts, BackupError> {
    Source::open(backup.as_bytes()).await?.import(store).await
}

/// Without the first and last line, which depend on the time.
fn rows(backup: &str) -> Vec<&str> {
    let lines: Vec<_> = backup.lines().collect();
    lines[1..lines.len() - 1].to_vec()
}

fn rule() -> Rule {
    Rule { key: RuleKey::Bash, pattern: ODD.into() }
}

fn file() -> (FilePath, File) {
    (FilePath::parse("a/é.bin").unwrap(), File { mime_type: "x/y".into(), bytes: (0..=255).collect() })
}

fn vector() -> Embedding {
    Embedding { model: "m".into(), vector: vec![0.1, -3.5e-20] }
}

/// A thread that takes several batches to import.
async fn long_thread(store: &dyn Store, id: &str) -> Thread {
    commit(store, (0..30).fold(new_thread(id), |change, _| saying(change, &"tea ".repeat(12_000)))).await
}

/// Stores some of everything, and returns the thread that holds most of it.
async fn fill(store: &dyn Store) -> Thread {
    let mut parked = saying(new_thread("parked"), ODD);
    parked.put(ODD, &metadata(ODD));
    parked.write_file(file().0, Some(file().1));
    parked.thread.route = Some("/chat#agent".into());
    parked.thread.tags.push("Urgent".into());
    parked.thread.interrupts.push(interrupt(&["staff"], Some(Micros(5))));
    parked.thread.has_parked = true;
    let parked = commit(store, parked).await;
    for id in ["z", "y", "x"] {
        let mut child = new_thread(id);
        child.thread.parent = Some(parked.id.clone());
        commit(store, child).await;
    }
    let mut running = new_thread("running");
    running.begin_run(RunInput::new("/chat#agent".into()), &[], &"gone".into());
    commit(store, running).await;

    let put = |name, at: Option<i64>| SharedWrite {
        expires_at: at.map(Micros),
        ..SharedWrite::put(ODD, name, &rule()).unwrap()
    };
    let tea = fact("a", "ann", "Likes teas");
    let embed = MemoryWrite::Embed { id: tea.id.clone(), of: tea.updated_at, embedding: vector() };
    let candidate = Memory { status: MemoryStatus::Candidate, ..fact("b", "ann", "Likes tea") };
    let shared = vec![put(ODD, None), put("expiring", Some(i64::MAX)), put("expired", Some(1))];
    let memories = vec![MemoryWrite::Insert(tea), MemoryWrite::Insert(candidate), embed];
    let jobs = vec![JobWrite::Insert(Job::new(Task::Deletion("x".into()), Micros(1)).claimed_by(&"gone".into()))];
    let ledger = vec![charge("acme/ann", ODD, 4, 1), charge("ben", "free", 1, 2)];
    store.commit(Batch { shared, memories, jobs, ledger, ..Batch::default() }).await.unwrap();
    parked
}

pub(crate) async fn an_import_holds_and_finds_all_that_was_exported(from: &impl Place, to: &impl Place) {
    let (source, store) = (from.open().await, to.open().await);
    let (parked, long) = (fill(&*source).await, long_thread(&*source, "long").await);
    let backup = export(&*source).await;
    let counts = import(&*store, &backup).await.unwrap();
    assert_eq!(
        counts,
        Counts {
            threads: 6,
            entries: 32,
            runs: 1,
            items: 1,
            jobs: 1,
            files: 1,
            shared: 2,
            memories: 2,
            charges: 2,
            ..Counts::default()
        }
    );
    assert!(rows(&export(&*store).await) == rows(&backup));

    let threads = store.threads();
    assert_eq!((texts(&*store, &parked, 0).await, texts(&*store, &long, 0).await.len()), (vec![ODD.into()], 30));
    assert_eq!(threads.item::<Metadata>(&parked, ODD).await.unwrap(), Some(metadata(ODD)));
    assert_eq!(threads.file(&parked, &file().0).await.unwrap(), Some(file().1));
    assert_eq!(store.shared().get(ODD, ODD).await.unwrap(), Some(rule()));

    assert_eq!(
        store.runs().list(&Owners::ALL, &all_runs()).await.unwrap(),
        source.runs().list(&Owners::ALL, &all_runs()).await.unwrap()
    );

    let ids = |found: Vec<Thread>| found.iter().map(|thread| thread.id.as_str()).collect::<Vec<_>>().join(" ");
    let urgent = ThreadFilter { part: Some("urgent".into()), limit: 9, ..ThreadFilter::default() };
    assert_eq!(ids(threads.list(&Owners::ALL, &urgent).await.unwrap().items), "parked");
    assert_eq!(ids(threads.children(&parked.id).await.unwrap()), "z y x");
    assert_eq!(ids(threads.waiting_for(&User::local().audiences(), Micros(0), 9, 0).await.unwrap()), "parked");
    assert_eq!(ids(threads.due(Micros(5), &[], 9).await.unwrap()), "parked");
    assert_eq!(ids(threads.unattended(&[], 9).await.unwrap()), "running");
    assert_eq!(threads.list(&Owners::ALL, &ThreadFilter::default()).await.unwrap().total, 2);
    assert_eq!(store.jobs().abandoned(9).await.unwrap().len(), 1);
    assert_eq!(store.ledger().spending(&Owners::in_tenant("acme".into()), Micros(0)).await.unwrap().tokens, 4);
    let active = MemoryFilter::new(Owners::ALL, MemoryStatus::Active, 9);
    assert_eq!(store.memories().matching(&active, "tea").await.unwrap().len(), 1);
    assert!(store.memories().nearest(&active, &vector()).await.unwrap()[0].1 > 0.999);

    assert_eq!(texts(&*store, &commit(&*store, saying(update(&parked), "more")).await, 1).await, ["more"]);
}

pub(crate) async fn an_import_holds_decisions_feedback_and_histories_with_gaps(from: &impl Place, to: &impl Place) {
    let (source, store) = (from.open().await, to.open().await);
    purge(&*source, &decided(&*source, "a", "acme/ann", &[("own", "ann", 1), ("approved", "sam", 2)]).await).await;
    let thread = rewind(&*source, &decided(&*source, "a", "ben", &[("later", "ben", 3)]).await, 1).await;
    let mut change = titled(rating(saying(update(&thread), "scones"), ODD, -1, 4), "Tea");
    change.changes.push(RowChange::CallOutcome("call later".into(), CallStatus::Completed));
    change.move_to("zeta".into());
    let thread = commit(&*source, change).await;

    let backup = export(&*source).await;
    let counts = import(&*store, &backup).await.unwrap();
    assert_eq!(counts, Counts { threads: 1, entries: 2, decisions: 3, feedback: 1, ..Counts::default() });
    assert_eq!(rows(&export(&*store).await), rows(&backup));
    assert_eq!(history(&*store, &thread).await, history(&*source, &thread).await);
    assert_eq!(all_decisions(&*store).await, all_decisions(&*source).await);
    let (owners, all) = (thread.owner.reach(), all_feedback());
    assert_eq!(
        store.feedback().list(&owners, &all).await.unwrap(),
        source.feedback().list(&owners, &all).await.unwrap()
    );
    assert_eq!([found(&*store, "tea scone").await, found(&*store, "please").await], ["a", ""]);
}

pub(crate) async fn an_export_is_one_snapshot_and_keeps_no_write_waiting(place: &impl Place) {
    let store = place.open().await;
    for id in ["a", "b"] {
        long_thread(&*store, id).await;
    }
    let last = fill(&*store).await;
    let before = export(&*store).await;

    let (output, mut pipe) = tokio::io::duplex(1024);
    let meanwhile = async {
        let mut backup = String::from(char::from(pipe.read_u8().await.unwrap()));
        let mut batch = Batch::from_iter([&saying(update(&last), "late"), &new_thread("late")]);
        batch.memories.push(MemoryWrite::Insert(fact("c", "ann", "late")));
        store.commit(batch).await.unwrap();
        pipe.read_to_string(&mut backup).await.unwrap();
        backup
    };
    let (exported, backup) = tokio::join!(backup::export(&*store, output), meanwhile);
    exported.unwrap();
    assert!(rows(&backup) == rows(&before));
}

pub(crate) async fn a_store_that_holds_anything_refuses_an_import(from: &impl Place, to: &impl Place) {
    let (backup, store) = (export(&*from.open().await).await, to.open().await);
    let refuses = async || matches!(import(&*store, &backup).await, Err(BackupError::Store(Error::NotEmpty)));
    let shared = |write| Batch { shared: vec![write], ..Batch::default() };
    let memory = |write| Batch { memories: vec![write], ..Batch::default() };
    let decisions = |write| Batch { decisions: vec![write], ..Batch::default() };
    let (put, thread) = (SharedWrite::put("ann", "a", &rule()).unwrap(), new_thread("a"));
    let mut purge = update(&thread.thread);
    purge.purge();
    for (add, remove) in [
        (Batch::from(&thread), Batch::from(&purge)),
        (
            memory(MemoryWrite::Insert(fact("a", "ann", ""))),
            memory(MemoryWrite::Delete("a".into(), MemoryStatus::Active)),
        ),
        (shared(put.clone()), shared(SharedWrite { expires_at: Some(Micros(1)), ..put })),
        (
            decisions(DecisionWrite::Restore(decision(&thread.thread, "a", "sam", 1).into())),
            decisions(DecisionWrite::Expire(Micros(2))),
        ),
    ] {
        store.commit(add).await.unwrap();
        assert!(refuses().await);
        store.commit(remove).await.unwrap();
        assert_eq!(import(&*store, &backup).await.unwrap(), Counts::default());
    }
}

pub(crate) async fn a_damaged_backup_is_refused_by_line_and_leaves_nothing(from: &impl Place, to: &impl Place) {
    let (source, store) = (from.open().await, to.open().await);
    long_thread(&*source, "long").await;
    fill(&*source).await;
    let backup = export(&*source).await;
    let lines: Vec<_> = backup.split_inclusive('\n').collect();
    let without = |number: usize| [&lines[..number - 1], &lines[number..]].concat().concat();
    assert_eq!(lines.len(), 50);

    for (damaged, expected) in [
        (String::new(), "line 1: it is empty"),
        (without(1), "not an Everthread backup"),
        (backup.replacen("\"version\":2", "\"version\":3", 1), "in format 3"),
        (without(2), "line 2: no `thread` line"),
        (without(30), "line 49: it counts 6 threads, 32 entries, 1 run"),
        (without(50), "line 50: it is cut short"),
        (backup[..lines[..40].concat().len() + 9].into(), "line 41: it is cut short"),
        (backup.replacen("tea", "gin", 1), "line 50: the checksum does not match"),
        (backup.replacen("{\"item\"", "{\"iten\"", 1), "line 35: unknown variant `iten`"),
        (backup.replacen("\"metadata\"", &format!("\"{}\"", "x".repeat(65)), 1), "line 35: `shelf`"),
        (backup.replacen("AAECAwQF", "AAEC?wQF", 1), "line 36: `data` is not Base64"),
        (backup.replacen("/a/é", "/../é", 1), "line 36: the path leaves"),
        ([&lines[..30], &lines[1..]].concat().concat(), "repeat a thread"),
        (backup.repeat(2), "line 51: something follows"),
    ] {
        let error = import(&*store, &damaged).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error} does not say {expected}");
        assert_eq!(rows(&export(&*store).await).len(), 0, "{expected}");
    }
    import(&*store, &format!("\u{feff}{}\r\n", backup.replace('\n', "\r\n"))).await.unwrap();
    assert!(rows(&export(&*store).await) == rows(&backup));
}
