//! `export` and `import`.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use everthread_testkit::*;
use futures_util::future::join_all;

use crate::memory::{fact, recall, result_of};

async fn stop(app: &mut TestApp) {
    app.process.signal(Signal::TERM);
    app.process.exited().await;
}

/// `export FROM | import - TO`
async fn pipe(from: &Folder, to: &Folder) {
    let mut export = everthread(["export", from.arg()]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let pipe: Stdio = export.stdout.take().unwrap().try_into().unwrap();
    let import = everthread(["import", "-", to.arg()]).stdin(pipe).output().await.unwrap();
    assert!(import.status.success() && export.wait().await.unwrap().success(), "{import:?}");
}

/// Moves the app's data to the empty store that `[store]` then names, and serves from there.
pub(crate) async fn move_to(app: &mut TestApp, change_store: impl FnOnce(&mut Folder)) {
    stop(app).await;
    let exported = app.folder.succeeds("export --output backup.jsonl").await;
    change_store(&mut app.folder);
    assert_eq!(app.folder.succeeds("import backup.jsonl").await, exported.replace("Exported", "Imported"));
    app.restart().await;
}

#[tokio::test]
async fn an_app_moves_to_postgresql_and_back_with_all_that_it_holds() {
    needs_postgres!();
    needs!("python3");
    let agent = "approve: [work]\nmemory: { writes: auto }";
    let mut app =
        app().on_sqlite().with_work().agent("chat", agent).config("[memory]\nembeddings = 'mock/e'").start().await;
    let key = everthread(["keys", "create", app.folder.arg(), "--user", "ann"]).output().await.unwrap().stdout;
    let ann = |app: &TestApp| app.bearer(str::from_utf8(&key).unwrap().trim());
    app.crash().await;
    result_of(&app, &ann(&app), fact("Ann", "oolong")).await;
    // A fact is embedded by the first search that looks at it.
    recall(&app, &ann(&app), json!({ "query": "tea" })).await;
    let (thread, bytes) = (ann(&app).create("chat").await, Vec::from_iter(0..=255));
    let attachments = [attachment("a.bin", "application/octet-stream", &bytes)];
    thread.send(json!({ "role": "user", "content": "Keep this", "attachments": attachments })).await.ok();
    thread.settled().await;
    let work = |label| call("work", json!({ "label": label }));
    let script = app.script([work("first"), work("second"), say("Done")]);
    thread.park(&script).await;

    let moves: [(_, fn(&mut Folder)); 2] =
        [("first", Folder::switch_to_postgres), ("second", Folder::switch_to_sqlite)];
    for (label, change_store) in moves {
        let read = async |client: Client| {
            let thread = client.thread(&thread.id);
            (client.get("/api/threads").await.ok(), thread.messages("").await, client.inbox().await)
        };
        let before = read(ann(&app)).await;
        move_to(&mut app, change_store).await;
        assert_eq!(read(ann(&app)).await, before);
        assert_eq!(app.get("/api/threads").await.status, 401);

        let thread = ann(&app).thread(&thread.id);
        let path = before.1[0]["attachments"][0]["path"].as_str().unwrap();
        assert_eq!(thread.get(&format!("/fs{path}")).await.bytes, bytes);
        assert_eq!(app.folder.database().number("SELECT count(embedded_by) FROM memories"), 1);
        for query in ["oolong", "favourite beverage"] {
            assert_eq!(recall(&app, &ann(&app), json!({ "query": query })).await, ["Ann likes oolong"]);
        }
        thread.resume([answer(&before.2[0], "once")]).await.ok();
        thread.settled().await;
        assert_eq!(app.starts(label), 1);
    }
    assert_eq!(ann(&app).thread(&thread.id).transcript().await.last().unwrap(), "assistant: Done");
}

#[tokio::test]
async fn a_run_in_flight_continues_after_an_import_as_after_a_crash() {
    needs!("python3");
    let mut app = app().with_work().with_users().start().await;
    let script = app.script([call("work", json!({ "label": "a", "hold": true })), say("Done")]);
    let thread = app.user("alice").create("chat").await;
    thread.say(&script).await;
    app.until_started("a").await;
    thread.say("Queued").await;
    app.folder.succeeds("export -o backup.jsonl").await;

    app.process.signal(Signal::KILL);
    app.process.exited().await;
    if app.folder.postgres_url().is_some() {
        app.folder.switch_to_postgres()
    } else {
        app.folder.switch_to_sqlite()
    }
    app.folder.succeeds("import backup.jsonl").await;
    app.restart().await;
    let thread = app.user("alice").thread(&thread.id);
    assert_eq!(thread.settled().await, "idle stop_on_response");
    let transcript = thread.transcript().await;
    assert!(
        transcript[2].contains("interrupted, outcome unknown") && transcript[3] == "user: Queued",
        "{transcript:?}"
    );
    assert_eq!(app.starts("a"), 1);
}

#[tokio::test]
async fn a_backup_made_while_runs_write_holds_what_was_acknowledged_and_every_thread_answers() {
    let (source, mut copy) = (app().start().await, app().start().await);
    stop(&mut copy).await;
    let threads = ["a", "b", "c", "d"];
    let turn = async |n: usize| join_all(threads.map(async |id| source.wait(id, &n.to_string()).await.ok())).await;
    turn(0).await;
    let keep_writing = async {
        for n in 1..2000 {
            turn(n).await;
        }
    };
    tokio::select! {
        () = pipe(&source.folder, &copy.folder) => {}
        () = keep_writing => panic!("the export never ended"),
    }

    copy.restart().await;
    for id in threads {
        let transcript = copy.settled(id).await;
        let turns = (0..transcript.len().div_ceil(2).max(1)).flat_map(|n| [format!("Human: {n}"), "AI: ok".into()]);
        assert_eq!(transcript, turns.collect::<Vec<_>>());
        copy.wait(id, "More").await.ok();
    }
}

#[tokio::test]
async fn an_import_needs_a_sound_backup_and_an_empty_store_that_no_server_uses() {
    let (source, mut copy) = (app().start().await, app().lease("1m").start().await);
    source.wait("t", "Hello").await.ok();
    source.folder.succeeds("export -o backup.jsonl").await;
    let backup = source.folder.read("backup.jsonl");
    copy.folder.write("backup.jsonl", &backup);
    copy.folder.write("edited.jsonl", backup.replace("Hello", "Howdy"));

    copy.folder.fails("import backup.jsonl", "a server is using").await;
    stop(&mut copy).await;
    copy.folder.fails("import missing.jsonl", "cannot read missing.jsonl").await;
    copy.folder.fails("import everthread.toml", "not an Everthread backup").await;
    copy.folder.fails("import edited.jsonl", &format!("line {}: the checksum", backup.lines().count())).await;
    assert!(copy.folder.succeeds("import backup.jsonl").await.starts_with("Imported 1 thread, "));
    copy.folder.fails("import backup.jsonl", "is not empty").await;
    copy.restart().await;
    assert_eq!(copy.transcript("t").await, ["Human: Hello", "AI: ok"]);
}

#[tokio::test]
async fn an_output_file_is_private_appears_only_when_whole_and_replaces_only_a_backup() {
    let app = app().start().await;
    let (folder, dir) = (&app.folder, app.folder.path().join("out"));
    folder.fails("export -o out/backup.jsonl", "cannot write out/backup.jsonl").await;
    fs::create_dir(&dir).unwrap();
    folder.succeeds("export -o out/backup.jsonl").await;
    app.wait("t", "Hello").await.ok();
    folder.succeeds("export -o out/backup.jsonl").await;
    let backup = folder.read("out/backup.jsonl");
    assert!(backup.contains("Hello"));
    assert_eq!(fs::metadata(dir.join("backup.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
    for other in ["everthread.toml", "out"] {
        folder.fails(&format!("export -o {other}"), "is not a backup").await;
    }

    folder.database().execute("UPDATE entries SET body = 'damaged' WHERE seq = 2");
    folder.fails("export -o out/backup.jsonl", "in the thread \"t\"").await;
    assert_eq!((folder.read("out/backup.jsonl"), fs::read_dir(dir).unwrap().count()), (backup, 1));
}

#[tokio::test]
async fn an_app_that_has_never_run_has_nothing_to_export() {
    let folder = Folder::default();
    folder.write("agents/a/agent.md", "Hello");
    folder.fails("export", "everthread.db does not exist").await;
}
