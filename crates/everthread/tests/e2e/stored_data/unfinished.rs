//! Work that was unfinished when a store was written goes on in every later release.

use std::{fs, process::Command};

use everthread_testkit::*;

use super::{data, stop};

const AGENT: &str = "tools: [work, gated]\napprove: { gated: { by: [staff] } }";
const FLOW: &str = "---\ntools: [work]\n---";
const NAP: &str = "async def workflow(input, ctx):
    await ctx.tools.work(label='before the nap')
    await ctx.sleep(20)
    await ctx.tools.work(label='after the nap')
    return input";
const REMIND: &str = "async def endpoint(request, ctx):
    return await ctx.schedule_effect('work', {'label': 'reminder'}, 20_000)";
const CATCH: &str = "from everthread import ContextError

async def workflow(input, ctx):
    try:
        await ctx.tools.work(label=1)
    except ContextError as error:
        return str(error)";

fn sample_app() -> AppBuilder {
    let app = app().with_users().agent("chat", AGENT).agent("chat/subagents/clerk", "description: Looks.");
    let app = app.file("agents/nap/workflow.py", NAP).file("agents/nap/agent.md", FLOW);
    let app = app.file("agents/catch/workflow.py", CATCH).file("agents/catch/agent.md", FLOW);
    app.shared_tools(&["work", "gated"]).file("endpoints/remind.post.py", REMIND)
}

/// A server on the sample's SQLite file.
pub(super) async fn on_sqlite() -> TestApp {
    let file = fs::read(data("format-1-unfinished.db")).unwrap();
    sample_app().on_sqlite().file(".everthread/everthread.db", file).start().await
}

/// A server that has stopped, and whose PostgreSQL database holds the sample.
pub(super) async fn stopped_on_postgres() -> TestApp {
    let mut app = sample_app().on_sqlite().start().await;
    stop(&mut app).await;
    app.folder.switch_to_postgres();
    app.folder.database().execute(&fs::read_to_string(data("format-1-unfinished.sql")).unwrap());
    app
}

async fn assert_goes_on(app: &TestApp) {
    let (alice, sam) = (app.user("alice"), app.user("sam"));
    for label in ["after the nap", "reminder"] {
        app.until_started(label).await;
    }
    assert_eq!(alice.thread("napping").settled().await, "idle stop_on_response");
    assert_eq!(alice.settled("cut off").await.pop().unwrap(), "AI: ok");

    assert_eq!(alice.thread("parked").transcript().await.pop().unwrap(), "user (pending): Any news?");
    let interrupts = sam.thread("parked").interrupts().await;
    sam.thread("parked").resume([answer(&interrupts[0], "once")]).await.ok();
    assert!(alice.settled("parked").await.ends_with(&["Human: Any news?".into(), "AI: ok".into()]));

    let starts = ["before the nap", "after the nap", "reminder", "approved"].map(|label| app.starts(label));
    assert_eq!(starts, [0, 1, 1, 1]);
    assert_eq!(alice.turns("past").await[0]["steps"][0]["error"], "mock/m: no such model");

    let past = alice.runs("thread_id=past").await;
    assert_eq!(each(&past[past.len() - 4..], "/status"), json!(["completed", "cancelled", "failed", "completed"]));
    assert_eq!(each(&past[past.len() - 4..], "/output"), json!(["Last.", null, null, "First."]));
    for (thread, output) in [("napping", json!({ "n": 7 })), ("parked", json!("ok")), ("cut%20off", json!("ok"))] {
        assert_eq!(each(&alice.runs(&format!("thread_id={thread}")).await, "/output"), json!([output]), "{thread}");
    }
}

#[tokio::test]
async fn work_in_a_sqlite_file_of_format_1_goes_on() {
    needs!("python3");
    assert_goes_on(&on_sqlite().await).await;
}

#[tokio::test]
async fn work_in_a_postgresql_database_of_format_1_goes_on() {
    needs!("python3");
    needs_postgres!();
    let mut app = stopped_on_postgres().await;
    app.restart().await;
    assert_goes_on(&app).await;
}

#[tokio::test]
async fn work_in_a_backup_of_format_1_goes_on() {
    needs!("python3");
    let mut app = sample_app().start().await;
    stop(&mut app).await;
    let backup = data("format-1-unfinished.jsonl");
    let (code, said) = run_to_end(everthread(["import"]).arg(backup).arg(app.folder.arg())).await;
    assert_eq!(code, 0, "{said}");
    app.restart().await;
    assert_goes_on(&app).await;
}

/// Leaves finished runs of each kind, a parked approval with a message queued behind it, a sleeping workflow, a
/// pending effect, and a run whose server was killed.
async fn leave_work(app: &mut TestApp) {
    let alice = app.user("alice");
    let fails = app.script([fail(400, "no such model")]);
    alice
        .wait("past", &app.script([call("task", json!({ "subagent": "clerk", "input": &*fails })), say("First.")]))
        .await;
    alice.wait("past", &fails).await;
    let mut cancelled = alice.stream("past", &app.script([say("So |far")])).await;
    cancelled.until("chunk").await;
    alice.cancel("past").await.ok();
    let interrupts =
        alice.park("past", &app.script([call("gated", json!({ "label": "long ago" })), say("Last.")])).await;
    app.user("sam").thread("past").resume([answer(&interrupts[0], "once")]).await.ok();
    alice.settled("past").await;
    app.user("bob").using_workflow("catch").wait_with("ÄRGER-1", json!({})).await.ok();

    alice.park("parked", &app.script([call("gated", json!({ "label": "approved" }))])).await;
    alice.thread("parked").say("Any news?").await;
    alice.post("/api/threads/past/remind", json!({})).await.ok();
    let _napping = alice.using_workflow("nap").stream_with("napping", json!({ "n": 7 })).await;
    let asleep = "SELECT count(*) FROM threads WHERE id = 'napping' AND wake_at IS NOT NULL";
    eventually("the workflow sleeps", async || app.folder.database().number(asleep) == 1).await;
    alice.stream("cut off", &app.script([say("Half |of it")])).await.until("chunk").await;
    app.process.signal(Signal::KILL);
    app.process.exited().await;
}

#[tokio::test]
#[ignore = "scripts/store-sample runs it"]
async fn write_a_sample() {
    let Ok(name) = std::env::var("EVERTHREAD_SAMPLE") else { panic!("EVERTHREAD_SAMPLE names the files to write") };
    let file = |extension| data(&format!("{name}-unfinished.{extension}"));

    let mut app = sample_app().on_sqlite().start().await;
    leave_work(&mut app).await;
    app.folder.database().execute("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM");
    fs::copy(app.folder.path().join(".everthread/everthread.db"), file("db")).unwrap();
    let backup = everthread(["export", app.folder.arg()]).output().await.unwrap();
    assert!(backup.status.success(), "{backup:?}");
    fs::write(file("jsonl"), backup.stdout).unwrap();

    let mut app = sample_app().on_postgres().start().await;
    leave_work(&mut app).await;
    let options = ["--inserts", "--no-owner", "--no-privileges", app.folder.postgres_url().unwrap()];
    let dump = Command::new("pg_dump").args(options).output().unwrap();
    assert!(dump.status.success(), "{dump:?}");
    // What is left is plain SQL for any version, and changes no setting of the session that runs it.
    let is_portable =
        |line: &&str| !["\\", "SET ", "SELECT pg_catalog.set_config"].iter().any(|it| line.starts_with(it));
    let lines: Vec<_> = str::from_utf8(&dump.stdout).unwrap().lines().filter(is_portable).collect();
    fs::write(file("sql"), format!("SET LOCAL check_function_bodies = false;\n{}\n", lines.join("\n"))).unwrap();
}
