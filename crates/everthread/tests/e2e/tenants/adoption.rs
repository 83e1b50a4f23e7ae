//! `tenants adopt`.

use everthread_testkit::*;

use crate::memory::{fact, recall, result_of};

#[tokio::test]
async fn adopting_moves_all_that_a_user_has_beside_a_running_server_and_nothing_of_anybody_elses() {
    needs!("python3");
    let app = app().with_tenants().with_work().agent("chat", "memory: { writes: auto }\napprove: [work]");
    let app = app.agent("till", "tools: [writeFile]\napprove: { writeFile: { by: [staff] } }").start().await;
    let (old, new, bob) = (app.user("alice"), app.user("acme/alice"), app.user("bob"));
    let work = || app.script([call("work", json!({ "label": "a" }))]);
    result_of(&app, &old, fact("Ann", "tea")).await;
    let (allowed, parked) = (old.create("chat").await, old.create("till").await);
    allowed.resume([answer(&allowed.park(&work()).await[0], "always")]).await.ok();
    allowed.settled().await;
    let prompt = parked.park(&app.script([call("writeFile", json!({ "path": "a", "content": "" }))])).await.remove(0);
    old.post("/api/schedules", json!({ "route": "/chat#agent", "cron": "0 0 29 2 *" })).await.ok();
    bob.wait("bobs", "hi").await.ok();

    let moved = app.folder.succeeds("tenants adopt alice acme").await;
    assert!(moved.contains("Threads: 3, memories: 1, rules: 1, schedules: 1"), "{moved}");
    for (list, count) in [("threads", 3), ("runs", 3), ("schedules", 1)] {
        let path = format!("/api/{list}");
        assert_eq!([old.list(&path, list).await.len(), new.list(&path, list).await.len()], [0, count], "{list}");
    }
    let groups = app.user("root").list("/api/usage?group_by=tenant", "groups").await;
    assert_eq!([each(&groups, "/tenant"), each(&groups, "/total_tokens")], [json!([null, "acme"]), json!([15, 75])]);
    assert_eq!([allowed.get("").await.refusal(), bob.get("/threads/bobs").await.status], [403, 200]);
    assert_eq!(recall(&app, &new, json!({ "query": "tea" })).await, ["Ann likes tea"]);
    assert_eq!(new.thread(&allowed.id).turn(&work()).await, "idle stop_on_response");
    assert_eq!(app.user("sam").inbox().await.len(), 0);
    app.user("acme/sam").thread(&parked.id).resume([answer(&prompt, "once")]).await.ok();

    assert!(app.folder.succeeds("tenants adopt alice zeta").await.contains("Threads: 0"));
}

#[tokio::test]
async fn a_run_in_flight_goes_on_in_its_new_tenant() {
    let app = app().with_tenants().start().await;
    let script = app.script([say("One |two")]);
    let run = app.user("alice").start_run(&script, json!({})).await;
    script.until_paused(1).await;
    app.folder.succeeds("tenants adopt alice acme").await;
    script.release();
    assert_has(&run.through(&app.user("acme/alice")).rested().await, json!({ "output": "One two", "tenant": "acme" }));
    assert_eq!(each(&app.user("root").list("/api/usage?group_by=tenant", "groups").await, "/tenant"), json!(["acme"]));
}

#[tokio::test]
async fn a_schedule_that_was_moved_still_ends_with_its_key() {
    let app = app().with_tenants().start().await;
    let key = app.folder.printed_by("keys create --user ann").await;
    app.bearer(&key).post("/api/schedules", json!({ "route": "/chat#agent", "cron": "0 0 29 2 *" })).await.ok();
    assert!(app.folder.succeeds("tenants adopt ann acme").await.contains("has no tenant"));
    let listed = async || app.user("acme/root").list("/api/schedules", "schedules").await.len();
    assert_eq!(listed().await, 1);
    app.folder.succeeds(&format!("keys revoke {key}")).await;
    assert_eq!(listed().await, 0);
}
