//! Data that a release has stored opens whole in every later one. `tests/data` holds a sample of each format, with
//! what the release that wrote it showed of it. Those files never change.

mod unfinished;
mod upgrade;

use std::{fs, path::PathBuf};

use everthread_testkit::*;

use crate::memory::fact;

const AGENT: &str = "
tools: [writeTodos, writeFile, listDir]
approve: { writeFile: {}, listDir: { by: [staff] } }
memory: { writes: auto }
client_tools: true";
const WORKFLOW: &str = "async def workflow(input, ctx):
    await ctx.set_value('kept', input['n'])
    await ctx.tools.writeFile(path='n.txt', content='n')
    return await ctx.get_value('kept')";

fn data(name: &str) -> PathBuf {
    repository().join("crates/everthread/tests/data").join(name)
}

async fn start() -> TestApp {
    let app = app().on_sqlite().with_users().agent("chat", AGENT).agent("chat/subagents/clerk", "description: Looks.");
    let flow = "---\ntools: [writeFile]\napprove: [writeFile]\n---";
    app.file("agents/flow/workflow.py", WORKFLOW).file("agents/flow/agent.md", flow).start().await
}

async fn stop(app: &mut TestApp) {
    app.process.signal(Signal::TERM);
    app.process.exited().await;
}

/// All that the public routes show, by path.
async fn shown(client: &Client) -> Value {
    let mut paths = ["/api/threads", "/api/interrupts", "/memory/records"].map(String::from).to_vec();
    for thread in client.list("/api/threads", "threads").await {
        let id = thread["id"].as_str().unwrap();
        paths.extend(["", "/state", "/turns", "/events"].map(|rest| format!("/threads/{id}{rest}")));
        paths.push(format!("/api/threads/{id}/messages?depth=3&includeSilent=true"));
    }
    let mut shown = json!({});
    // A workflow's thread has no state to show.
    paths.retain(|path| path != "/threads/flow/state");
    for path in paths {
        shown[&path] = client.get(&path).await.ok();
    }
    shown
}

/// A later release may show more, but nothing less and nothing else.
#[track_caller]
fn assert_still_shows(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().for_each(|(key, then)| assert_still_shows(&now[key], then, &format!("{place}.{key}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_still_shows(now, then, place));
        }
        // The first release gave a reasoning step the id of the reply, which no stream uses for reasoning.
        (Value::String(now), Value::String(then)) if place.ends_with(".steps.messageId") => {
            assert_eq!(*now, format!("rsn:{then}"), "{place}");
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

async fn assert_opens_whole(app: &TestApp) {
    let then: Value = serde_json::from_slice(&fs::read(data("format-1.json")).unwrap()).unwrap();
    assert_still_shows(&shown(&app.user("root")).await, &then["shown"], "");
    let runs = app.user("root").runs("").await;
    let used: u64 = runs.iter().map(|run| run["usage"]["total_tokens"].as_u64().unwrap()).sum();
    assert_has(&app.user("root").list("/api/usage", "groups").await[0], json!({ "total_tokens": used, "cost": null }));
    let (alice, write) = (app.bearer(then["key"].as_str().unwrap()), json!({ "path": "b.txt", "content": "b" }));
    assert_eq!(alice.list("/memory/records?q=OOLONG", "records").await.len(), 1);
    assert_eq!(alice.get("/api/threads/talk/fs/a.txt").await.bytes, "é\0".as_bytes());

    // Her `always` holds, so this call is not asked about.
    let values = alice.wait("talk", &app.script([call("writeFile", write), say("Still here.")])).await.ok();
    assert_eq!(transcript(&values).pop().unwrap(), "AI: Still here.");

    let interrupts = app.user("sam").thread("parked").interrupts().await;
    app.user("sam").thread("parked").resume([answer(&interrupts[0], "once")]).await.ok();
    assert!(alice.settled("parked").await.contains(&"Human: Any news?".into()));

    let bob = app.user("bob").using_workflow("flow");
    assert_eq!(bob.resume("flow", &bob.pending("flow").await, "once").await.finish().await.output(), 7);
}

#[tokio::test]
async fn a_database_of_format_1_opens_whole() {
    needs!("python3");
    let mut app = start().await;
    stop(&mut app).await;
    app.folder.switch_to_sqlite();
    app.folder.write(".everthread/everthread.db", fs::read(data("format-1.db")).unwrap());
    app.restart().await;
    assert_eq!(app.folder.database().number("PRAGMA auto_vacuum"), 2, "the file can shrink");
    assert_opens_whole(&app).await;
}

#[tokio::test]
async fn a_backup_of_format_1_opens_whole_on_postgresql() {
    needs!("python3");
    needs_postgres!();
    let mut app = start().await;
    stop(&mut app).await;
    app.folder.switch_to_postgres();
    let (code, said) = run_to_end(everthread(["import"]).arg(data("format-1.jsonl")).arg(app.folder.arg())).await;
    assert_eq!(code, 0, "{said}");
    app.restart().await;
    assert_opens_whole(&app).await;
}

#[tokio::test]
#[ignore = "scripts/store-sample runs it"]
async fn write_a_sample() {
    let Ok(name) = std::env::var("EVERTHREAD_SAMPLE") else { panic!("EVERTHREAD_SAMPLE names the files to write") };
    let mut app = start().await;
    let key = everthread(["keys", "create", app.folder.arg(), "--user", "alice"]).output().await.unwrap().stdout;
    let alice = app.user("alice");

    let todos = call("writeTodos", json!({ "todos": [{ "content": "Look", "status": "pending" }] }));
    let task = call("task", json!({ "subagent": "clerk", "input": &*app.script([say("Found.")]) }));
    let write = call("writeFile", json!({ "path": "a.txt", "content": "é\0" }));
    let script = app.script([todos, task, fact("Alice", "oolong"), write, say("Done 🧵").thinking("Hm.")]);
    alice.resume("talk", &alice.park("talk", &script).await, "always").await.finish().await;
    alice.wait("talk", &app.script([say("Half").broken_off()])).await;
    let mut cancelled = alice.stream("talk", &app.script([say("So |far")])).await;
    cancelled.until("chunk").await;
    alice.cancel("talk").await.ok();

    let notes = alice.create_with(json!({ "agent_id": "chat", "tags": ["kept"], "env": { "A": "b" } })).await;
    let attachments = [attachment("a.bin", "application/octet-stream", [0, 255])];
    notes.send(json!({ "role": "user", "content": "Keep this", "attachments": attachments })).await.ok();
    notes.settled().await;
    alice.park("parked", &app.script([call("listDir", json!({ "path": "." }))])).await;
    alice.thread("parked").say("Any news?").await;
    app.user("bob").using_workflow("flow").stream_with("flow", json!({ "n": 7 })).await.finish().await;

    let sample = json!({ "key": str::from_utf8(&key).unwrap().trim(), "shown": shown(&app.user("root")).await });
    stop(&mut app).await;
    app.folder.database().execute("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM");
    let backup = everthread(["export", app.folder.arg()]).output().await.unwrap();
    assert!(backup.status.success(), "{backup:?}");
    fs::write(data(&format!("{name}.json")), format!("{sample}\n")).unwrap();
    fs::write(data(&format!("{name}.jsonl")), backup.stdout).unwrap();
    fs::write(data(&format!("{name}.db")), fs::read(app.folder.path().join(".everthread/everthread.db")).unwrap())
        .unwrap();
}
