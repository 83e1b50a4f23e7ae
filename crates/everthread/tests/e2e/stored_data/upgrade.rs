//! What servers and commands do when the stored format changes.

use everthread_testkit::*;

use super::unfinished::{on_sqlite, stopped_on_postgres};

/// The statuses in the `run` lines of one thread in an export.
async fn exported_runs(app: &TestApp, thread: &str) -> Vec<Value> {
    let backup = everthread(["export", app.folder.arg()]).output().await.unwrap();
    assert!(backup.status.success(), "{backup:?}");
    let lines = serde_json::Deserializer::from_slice(&backup.stdout).into_iter::<Value>().map(Result::unwrap);
    let held = lines.skip_while(|line| line["thread"]["id"] != thread).skip(1);
    held.take_while(|line| line["thread"].is_null())
        .filter_map(|line| Some(line.get("run")?["status"].clone()))
        .collect()
}

async fn assert_is_upgraded(app: &TestApp) {
    app.process.printed("upgrading threads to format 2", 1).await;
    assert_eq!(app.folder.database().number("SELECT count(*) FROM shared WHERE shelf = 'upgrade'"), 0);
    assert_eq!(exported_runs(app, "past").await, ["completed", "failed", "cancelled", "completed"]);
    for search in ["%C3%84RGER-1", "%C3%A4rger-1"] {
        assert_eq!(app.user("bob").list(&format!("/api/threads?q={search}"), "threads").await[0]["id"], "ÄRGER-1");
    }
}

#[tokio::test]
async fn a_server_upgrades_a_sqlite_file_before_it_serves() {
    needs!("python3");
    assert_is_upgraded(&on_sqlite().await).await;
}

#[tokio::test]
async fn a_server_upgrades_a_postgresql_database_before_it_serves() {
    needs!("python3");
    needs_postgres!();
    let mut app = stopped_on_postgres().await;
    app.restart().await;
    assert_is_upgraded(&app).await;
}

#[tokio::test]
async fn a_command_leaves_the_database_of_an_older_server_alone() {
    needs!("python3");
    needs_postgres!();
    let app = stopped_on_postgres().await;
    app.folder.database().execute("SELECT admitted::text FROM renew('old', interval '10 minutes', false)");
    let (code, said) = run_to_end(&mut everthread(["export", app.folder.arg()])).await;
    assert!(code == 1 && said.contains("a server of an older release is using the store"), "{said}");
    assert_eq!(app.folder.database().number("SELECT version FROM format"), 1);
}

#[tokio::test]
async fn a_replica_exits_once_the_database_is_in_a_newer_format() {
    needs_postgres!();
    let mut app = app().on_postgres().start().await;
    app.stream("talk", &app.script([say("So |far")])).await.until("chunk").await;
    app.folder.database().execute("UPDATE format SET version = 99");
    assert_eq!(app.process.exited().await.code(), Some(1));
    app.process.printed("error: the data is in format 99", 1).await;
}
