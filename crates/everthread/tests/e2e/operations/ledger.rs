//! What the ledger counts, and the report.

use super::*;

#[tokio::test]
async fn the_report_groups_what_its_caller_reaches_and_deleting_changes_nothing() {
    let app =
        app().with_tenants().config(PRICE).agent("chat/subagents/helper", "description: Helps.\nmodel: mock/free");
    let mut app = app.start().await;
    let thread = app.user("acme/alice").create("chat").await;
    thread.turn(&app.script([call("task", json!({ "subagent": "helper", "input": "go" })), say("Done")])).await;
    for name in ["acme/bob", "zeta/alice", "alice"] {
        app.user(name).start_run("hi", json!({})).await.rested().await;
    }
    let run = thread.client.runs("").await.remove(0);
    assert_eq!((&run["usage"]["total_tokens"], &run["cost"]), (&json!(45), &json!(0.04)));
    thread.delete_message(&thread.messages("").await.pop().unwrap()["id"]).await.ok();
    assert_has(&thread.client.runs("").await[0], json!({ "usage": run["usage"], "cost": 0.04 }));
    thread.delete("").await.ok();
    app.crash().await;

    for (name, keys, expected) in [
        ("root", "tenant", json!([[null, 15, 0.02], ["acme", 60, 0.06], ["zeta", 15, 0.02]])),
        ("acme/root", "user", json!([["alice", 45, 0.04], ["bob", 15, 0.02]])),
        ("acme/alice", "model", json!([["mock/free", 15, null], ["mock/m", 30, 0.04]])),
        ("acme/alice", "agent", json!([["chat", 30, 0.04], ["chat/subagents/helper", 15, null]])),
        ("alice", "user", json!([["alice", 15, 0.02]])),
        ("bob", "user", json!([])),
    ] {
        let groups = usage(&app.user(name), &format!("group_by={keys}")).await;
        let shown =
            Value::from_iter(groups.iter().map(|group| json!([group[keys], group["total_tokens"], group["cost"]])));
        assert_eq!(shown, expected, "{keys} for {name}");
    }
    let root = app.user("root");
    assert_eq!(usage(&root, &format!("until={}", text(&run["created_at"]))).await.len(), 0);
    let next = root.runs("user_id=bob").await.remove(0);
    assert_eq!(usage(&root, &format!("since={}", text(&next["created_at"]))).await[0]["total_tokens"], 45);
    let page = root.get("/api/usage?group_by=tenant,user,day&limit=3").await.ok();
    let rest = usage(&root, &format!("group_by=tenant,user,day&cursor={}", text(&page["next_cursor"]))).await;
    assert_eq!(each(&rest, "/tenant"), json!(["zeta"]));
}

#[tokio::test]
async fn a_reply_that_is_cancelled_or_deleted_in_flight_is_estimated_in_the_ledger_alone() {
    let app = app().with_users().config(PRICE).start().await;
    for name in ["alice", "bob"] {
        let (thread, script) = (app.user(name).create("chat").await, app.script([say("Some words so far |never")]));
        let mut socket = thread.watch("").await;
        thread.say(&script).await;
        socket.until("message_chunk").await;
        if name == "alice" {
            thread.stop().await.ok();
            assert_eq!(thread.get("/_usage").await.ok()["total"]["total_tokens"], 0);
            assert_eq!(thread.client.runs("").await[0]["cost"], Value::Null);
        } else {
            thread.delete("").await.ok();
        }
        eventually("the call is in the ledger", async || !usage(&thread.client, "").await.is_empty()).await;
        let group = usage(&thread.client, "").await.remove(0);
        assert!(group["estimated_tokens"] == group["total_tokens"] && group["cost"].as_f64() > Some(0.0), "{group}");
    }
}

#[tokio::test]
async fn an_attempt_that_was_counted_and_then_thrown_away_is_paid_for_and_a_refusal_is_not() {
    let app = app().with_users().config(PRICE).start().await;
    let alice = app.user("alice");
    alice.wait("t", &app.script([fail(500, "Busy").then(say("")).then(say("At last"))])).await.ok();
    assert_has(&usage(&alice, "").await[0], json!({ "total_tokens": 30, "estimated_tokens": 0, "cost": 0.04 }));
    app.user("root").until_metrics(&[r#"cost_total{model="m",provider="mock"} 0.04"#]).await;
}

#[tokio::test]
async fn a_summary_is_paid_for() {
    let app = app().with_users().start().await;
    app.model.window().tokens = Some(2_000);
    let alice = app.user("alice");
    for _ in 0..4 {
        alice.wait("t", &"word ".repeat(600)).await.ok();
    }
    let summaries = app.model.window().records.len();
    assert_ne!(summaries, 0);
    assert_eq!(usage(&alice, "").await[0]["total_tokens"], 15 * (4 + summaries));
}

#[tokio::test]
async fn a_new_route_refuses_a_query_that_it_does_not_understand() {
    let app = app().with_users().start().await;
    for (target, cause) in [
        ("GET /api/usage?groupby=user", "`groupby`"),
        ("GET /api/usage?group_by=user,colour", "colour"),
        ("GET /api/usage?since=yesterday", "`since`"),
        ("GET /api/usage?group_by=user&group_by=day", "more than once"),
        ("GET /api/usage?cursor=x", "`cursor`"),
        ("GET /api/jobs?status=lost", "pending, running, failed"),
        ("GET /api/jobs?state=failed", "`state`"),
        ("GET /api/schedules?user=ann", "`user`"),
        ("GET /api/threads?before=soon", "`before`"),
        ("POST /api/jobs/a/retry?now=1", "`now`"),
        ("POST /api/schedules/a/run?wait=1", "`wait`"),
        ("DELETE /api/schedules/a?force=1", "`force`"),
        ("DELETE /api/users/ann?tennant=acme", "`tennant`"),
    ] {
        let (method, path) = target.split_once(' ').unwrap();
        let reply = Reply::to(app.user("root").request(method.parse().unwrap(), path)).await;
        assert!(reply.refusal() == 400 && reply.message().contains(cause), "{target}: {}", reply.json);
    }
}
