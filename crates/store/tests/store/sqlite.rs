//! The contract on SQLite, and what only a file can get wrong.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command, sync::Arc};

use everthread_core::{thread::RunInput, time::Micros};
use everthread_store::{Batch, DecisionWrite, Error, Sqlite, Store};
use tempfile::TempDir;

use crate::{
    contract::{
        Place, commit, contract, decided, eventually, found, new_thread, purge, rewind, routed, saying, titled, update,
    },
    upgrade::{OldPlace, sample, upgrades},
};

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn of_format_1() -> Self {
        let folder = Self::new();
        fs::create_dir(folder.file().parent().unwrap()).unwrap();
        fs::copy(sample("db"), folder.file()).unwrap();
        folder
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("data/threads.db")
    }
}

impl Place for Folder {
    async fn open(&self) -> Arc<dyn Store> {
        Arc::new(Sqlite::open(&self.file()).unwrap())
    }
}

impl OldPlace for Folder {
    async fn execute(&self, sql: &str) {
        rusqlite::Connection::open(self.file()).unwrap().execute_batch(sql).unwrap();
    }

    async fn break_thread(&self, id: &str) {
        let fail = "BEGIN SELECT RAISE(FAIL, 'injected fault'); END";
        self.execute(&format!("CREATE TRIGGER fault BEFORE UPDATE ON threads WHEN new.id = '{id}' {fail}")).await;
    }

    async fn mend_thread(&self) {
        self.execute("DROP TRIGGER fault").await;
    }
}

contract!(Some(Folder::new()));
upgrades!(from Some(Folder::of_format_1()), or into Some(Folder::new()));

#[test]
fn a_command_does_not_migrate_under_an_older_server() {
    let folder = Folder::of_format_1();
    let format = || {
        let file = rusqlite::Connection::open(folder.file()).unwrap();
        file.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).unwrap()
    };
    let server = fs::File::create(folder.file().with_added_extension("lock")).unwrap();
    server.lock().unwrap();
    assert!(matches!(Sqlite::open_beside_server(&folder.file()), Err(Error::ServedByOlder { found: 1 })));
    assert_eq!(format(), 1);

    server.unlock().unwrap();
    Sqlite::open_beside_server(&folder.file()).unwrap();
    assert_eq!(format(), 2);
}

#[tokio::test]
async fn a_second_server_is_refused_until_the_first_is_gone() {
    let folder = Folder::new();
    let first = folder.open().await;
    let link = folder.0.path().join("link.db");
    std::os::unix::fs::symlink(folder.file(), &link).unwrap();
    for name in [folder.file(), link] {
        assert!(matches!(Sqlite::open(&name), Err(Error::InUse(_))));
    }
    let replica = first.replica().clone();
    drop(first);
    assert_ne!(folder.open().await.replica(), &replica);
}

#[tokio::test]
async fn a_file_from_a_newer_release_is_refused() {
    let folder = Folder::new();
    drop(folder.open().await);
    rusqlite::Connection::open(folder.file()).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(Sqlite::open(&folder.file()), Err(Error::TooNew { found: 99, .. })));
}

#[tokio::test]
async fn a_damaged_thread_does_not_keep_the_others_from_being_recovered() {
    let folder = Folder::new();
    let store = folder.open().await;
    for id in ["damaged", "sound"] {
        let mut change = new_thread(id);
        change.begin_run(RunInput::new("/chat#agent".into()), &[], &"gone".into());
        store.commit((&change).into()).await.unwrap();
    }
    rusqlite::Connection::open(folder.file())
        .unwrap()
        .execute("UPDATE threads SET head = '{}' WHERE id = 'damaged'", [])
        .unwrap();
    assert_eq!(store.threads().unattended(&[], 10).await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_damaged_message_does_not_keep_the_others_from_being_found() {
    let folder = Folder::new();
    let store = folder.open().await;
    commit(&*store, saying(saying(routed("a", "ann"), "damaged"), "sound")).await;
    folder.execute("UPDATE entries SET body = '[' WHERE seq = 1").await;
    assert_eq!(found(&*store, "sound").await, "a");
}

#[tokio::test]
async fn what_is_rewound_retitled_or_expired_leaves_the_files() {
    let folder = Folder::new();
    let store = &*folder.open().await;
    let holds = |word: &str| {
        // A file that this process closes loses SQLite's locks, so another process reads them.
        let mut grep = Command::new("grep");
        grep.args(["-rqi", word]).arg(folder.0.path()).status().unwrap().success()
    };
    let until_gone = async |word| eventually(async || (!holds(word)).then_some(())).await;
    purge(store, &decided(store, "gone", "ann", &[("narwhal", "sam", 1)]).await).await;
    let thread = commit(store, titled(saying(routed("a", "ann"), "Quokka"), "Axolotl")).await;
    assert_eq!(found(store, "quokka axolotl").await, "a");
    assert!(holds("quokka"));

    let thread = rewind(store, &thread, 1).await;
    until_gone("quokka").await;
    assert!(holds("axolotl"));
    commit(store, titled(update(&thread), "Other")).await;
    until_gone("axolotl").await;
    assert!(holds("narwhal"));
    store.commit(Batch { decisions: vec![DecisionWrite::Expire(Micros(2))], ..Batch::default() }).await.unwrap();
    until_gone("narwhal").await;
}

#[test]
fn a_file_that_is_no_database_is_named_and_left_alone() {
    let folder = Folder::new();
    let (file, text) = (folder.0.path().join("notes.txt"), "not a database\n".repeat(100));
    fs::write(&file, &text).unwrap();
    let error = Sqlite::open(&file).err().unwrap().to_string();
    assert!(error.contains("notes.txt") && error.contains("not a database"), "{error}");
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

#[tokio::test]
async fn only_the_owner_can_read_the_files() {
    let folder = Folder::new();
    let store = folder.open().await;
    store.commit((&saying(new_thread("a"), "private")).into()).await.unwrap();
    let modes: Vec<_> = fs::read_dir(folder.file().parent().unwrap())
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777)
        .collect();
    assert_eq!(modes, [0o600; 4]);
}

#[tokio::test]
async fn a_write_waits_for_another_program_that_has_the_file() {
    let folder = Folder::new();
    let store = folder.open().await;
    let outsider = rusqlite::Connection::open(folder.file()).unwrap();
    outsider.execute_batch("BEGIN IMMEDIATE").unwrap();
    let change = new_thread("a");
    let mut write = store.commit((&change).into());
    assert!(futures_util::FutureExt::now_or_never(&mut write).is_none());
    assert_eq!(store.threads().head(&change.thread.id).await.unwrap(), None);
    outsider.execute_batch("COMMIT").unwrap();
    write.await.unwrap();
}
