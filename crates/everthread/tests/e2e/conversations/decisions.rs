//! The record of decisions.

use super::*;

async fn decisions(client: &Client) -> Vec<Value> {
    client.list("/api/decisions", "decisions").await
}

/// The owner allows `work`, and then `approver` allows `gated` with other arguments.
async fn decide_twice(app: &TestApp, thread: &ApiThread, approver: &str) {
    let script =
        app.script([call("work", json!({ "label": "own" })), call("gated", json!({ "label": "asked" })), say("Done")]);
    let asked = thread.park(&script).await;
    thread.resume([answer(&asked[0], "once")]).await.ok();
    thread.settled().await;
    let mut edited = answer(&thread.interrupts().await[0], "once");
    edited["args"] = json!({ "label": "edited" });
    thread.through(&app.user(approver)).resume([edited]).await.ok();
    thread.settled().await;
}

#[tokio::test]
async fn a_decision_is_for_the_owner_and_whoever_answered_and_the_owner_cannot_delete_it() {
    needs!("python3");
    let (app, thread) = started(with_approvals()).await;
    decide_twice(&app, &thread, "acme/sam").await;
    let before = decisions(&thread.client).await;
    let staffs = json!({
        "thread_id": thread.id, "user_id": "alice", "tenant": "acme", "tool": "gated", "roles": ["staff"], "by": "sam",
        "decision": "once", "args": { "label": "asked" }, "edited_args": { "label": "edited" }, "outcome": "completed",
    });
    assert_has(&before[0], staffs);
    assert_has(&before[1], json!({ "by": "alice", "args": { "label": "own" }, "run_id": before[0]["run_id"] }));
    for (caller, count) in
        [("acme/sam", 1), ("acme/root", 2), ("root", 2), ("acme/bob", 0), ("zeta/sam", 0), ("sam", 0)]
    {
        assert_eq!(decisions(&app.user(caller)).await, before[..count], "{caller}");
    }

    thread.delete_message(&id_at(&thread, 3).await).await.ok();
    rested(&thread, edit(&thread, &id_at(&thread, 0).await, "Nothing happened").await).await;
    fork(&thread, json!({})).await;
    assert_eq!(decisions(&thread.client).await, before);
    thread.delete("").await.ok();
    let after = decisions(&thread.client).await;
    assert_eq!(after[0], before[0]);
    assert_has(
        &after[1],
        json!({ "by": "alice", "tool": "work", "outcome": "completed", "args": null, "detail": null }),
    );

    app.user("acme/root").delete("/api/users/alice").await.ok();
    assert!(decisions(&app.user("root")).await.is_empty());
}

#[tokio::test]
async fn an_operators_answer_is_not_that_of_a_tenants_user_with_the_same_id() {
    needs!("python3");
    let namesake = "[[auth.tokens]]\nuser = 'root'\ntenant = 'solo'\ntoken = 'the-token-of-a-namesake-of-root'\n\
        [[auth.tokens]]\nuser = 'ann'\ntenant = 'solo'\ntoken = 'the-token-of-the-threads-owner'";
    let (app, _) = started(with_approvals().config(namesake)).await;
    decide_twice(&app, &app.bearer("the-token-of-the-threads-owner").create("chat").await, "root").await;
    assert!(decisions(&app.bearer("the-token-of-a-namesake-of-root")).await.is_empty());
}

#[tokio::test]
async fn the_policy_hides_a_threads_decisions_and_retention_ends_those_that_outlived_it() {
    needs!("python3");
    let policy = "if request.thread and 'hidden' in request.thread.tags and not request.user.admin: return False";
    let (mut app, thread) = started(with_approvals().policy("thread_access", policy, "")).await;
    decide_twice(&app, &thread, "acme/sam").await;
    thread.patch(json!({ "tags": ["hidden"] })).await.ok();
    assert_eq!([decisions(&thread.client).await.len(), decisions(&app.user("acme/sam")).await.len()], [0, 0]);
    let page = app.user("root").get("/api/decisions?limit=1").await.ok();
    let rest =
        app.user("root").get(&format!("/api/decisions?cursor={}", page["next_cursor"].as_str().unwrap())).await.ok();
    assert_eq!([&page["decisions"][0]["tool"], &rest["decisions"][0]["tool"]], ["gated", "work"]);

    app.folder.write("everthread.toml", app.folder.read("everthread.toml") + "\n[retention]\nthreads = '1s'\n");
    app.crash().await;
    eventually("the decisions are gone", async || decisions(&app.user("root")).await.is_empty()).await;
}
