//! Listing runs.

use super::*;

#[tokio::test]
async fn pages_hold_each_run_once_while_more_are_added() {
    let app = app().with_users().start().await;
    let (alice, mut ids) = (app.user("alice"), Vec::new());
    for _ in 0..7 {
        ids.insert(0, json!(alice.start_run_on_t("hi", "enqueue").await.id));
    }
    let (mut listed, mut page) = (Vec::new(), alice.get("/api/runs?limit=3").await.ok());
    loop {
        listed.extend(page["runs"].as_array().unwrap().iter().map(|run| run["id"].clone()));
        let Some(cursor) = page["next_cursor"].as_str() else { break };
        alice.start_run("hi", json!({})).await;
        page = alice.get(&format!("/api/runs?limit=3&cursor={cursor}")).await.ok();
    }
    assert_eq!(listed, ids);
}

#[tokio::test]
async fn filters_select_among_the_callers_own_runs() {
    let app = app().with_users().agent("other", "").start().await;
    let [alice, bob, root] = ["alice", "bob", "root"].map(|name| app.user(name));
    let first = alice.start_run_on_t(&app.script([fail(400, "no")]), "reject").await.rested().await;
    let bobs = bob.start_run("hi", json!({})).await.rested().await;
    let last = alice.using("other").start_run("hi", json!({})).await.rested().await;
    let time = last["created_at"].as_str().unwrap();
    for (client, query, expected) in [
        (&alice, String::new(), vec![&last, &first]),
        (&alice, "thread_id=t".into(), vec![&first]),
        (&alice, "status=failed".into(), vec![&first]),
        (&alice, "route=%2Fother%23agent".into(), vec![&last]),
        (&alice, "route=%2Fgone%23agent".into(), vec![]),
        (&alice, format!("since={time}&until=9999-12-31"), vec![&last]),
        (&alice, format!("until={time}&since=2020-01-01"), vec![&first]),
        (&alice, "user_id=bob".into(), vec![]),
        (&bob, "thread_id=t".into(), vec![]),
        (&root, String::new(), vec![&last, &bobs, &first]),
        (&root, "user_id=bob".into(), vec![&bobs]),
    ] {
        assert_eq!(json!(client.runs(&query).await), json!(expected), "{query}");
    }
}

#[tokio::test]
async fn a_bad_filter_is_named() {
    let app = app().with_users().start().await;
    for (query, status, named) in [
        ("status=done", 400, "queued, running, sleeping, waiting, completed, failed, cancelled"),
        ("since=yesterday", 400, "`since` must be an ISO 8601 time"),
        ("cursor=abc", 400, "`cursor`"),
        ("limit=0", 400, "`limit`"),
        ("thread=t", 400, "`thread` is not a query parameter"),
        ("route=chat", 404, "Did you mean /chat#agent?"),
    ] {
        let reply = app.user("alice").get(&format!("/api/runs?{query}")).await;
        assert!(reply.refusal() == status && reply.message().contains(named), "{query}: {}", reply.json);
    }
}

#[tokio::test]
async fn thread_access_decides_who_reads_lists_and_cancels() {
    needs!("python3");
    let rule = "
        tags = request.thread.tags if request.thread else []
        if request.action == 'read' and tags:
            return tags == ['public']";
    let app = app().with_users().policy("thread_access", rule, "").start().await;
    let [alice, bob] = ["alice", "bob"].map(|name| app.user(name));
    let run = alice.start_run_on_t("hi", "reject").await;
    let over = run.rested().await;

    alice.thread("t").patch(json!({ "tags": ["public"] })).await.ok();
    assert_eq!(run.through(&bob).rested().await, over);
    assert_eq!((bob.runs("thread_id=t").await, bob.runs("").await), (vec![over], vec![]));
    for reply in [run.through(&bob).cancel().await, run.through(&bob).retry().await] {
        assert_eq!(reply.code(), (403, "thread_access_denied"));
    }

    alice.thread("t").patch(json!({ "tags": ["sealed"] })).await.ok();
    assert_eq!((run.get("").await.status, alice.runs("").await.len()), (404, 0));
}
