//! `[retention]`.

use super::*;

async fn exists(client: &Client, thread: &str) -> bool {
    client.thread(thread).get("").await.status == 200
}

/// Restarts with a retention that every thread is past at once.
async fn keep_nothing(app: &mut TestApp) {
    let settings = app.folder.read("everthread.toml");
    app.folder.write("everthread.toml", settings + "\n[retention]\nthreads = '1ms'\nkeep_tags = ['hold']\n");
    app.process.signal(Signal::TERM);
    app.restart().await;
}

#[tokio::test]
async fn an_old_tree_goes_unless_something_in_it_is_held_waits_or_is_scheduled() {
    needs!("python3");
    let app = app().with_users().with_work().config(PRICE).agent("chat", "approve: [work]");
    let app = app.agent("chat/subagents/clerk", "description: Helps.\nbackground: true");
    let mut app = app.workflow("nap", "", "await ctx.sleep(3600)", "").start().await;
    let (alice, mut children) = (app.user("alice"), Vec::new());
    for id in ["old", "parent"] {
        let clerk = app.script([say("|Filed")]);
        let task = call("task", json!({ "subagent": "clerk", "input": &*clerk }));
        alice.wait(id, &app.script([task, say("Started"), say("Noted")])).await.ok();
        clerk.release();
        alice.thread(id).until_message("Noted").await;
        alice.thread(id).settled().await;
        children.push(alice.thread(id).children().await.remove(0));
    }
    children[1].patch(json!({ "tags": ["hold"] })).await.ok();
    alice.park("waiting", &app.script([call("work", json!({ "label": "a" }))])).await;
    alice.using_workflow("nap").start_run("", json!({ "thread_id": "sleeping" })).await.until("sleeping").await;
    alice.wait("scheduled", "hi").await.ok();
    add_schedule(&alice, json!({ "thread_id": "scheduled" })).await.ok();
    let spent = usage(&alice, "").await;

    keep_nothing(&mut app).await;
    let alice = app.user("alice");
    app.user("root").until_metrics(&["threads_expired_total 2"]).await;
    // This one goes in a later look, by when the first has seen every other thread.
    alice.post("/threads", json!({})).await.ok();
    app.user("root").until_metrics(&["threads_expired_total 3"]).await;
    for (id, stays) in [("old", false), (&children[0].id, false), ("parent", true), (&children[1].id, true)] {
        assert_eq!(exists(&alice, id).await, stays, "{id}");
    }
    for id in ["waiting", "sleeping", "scheduled"] {
        assert!(exists(&alice, id).await, "{id}");
    }
    assert_eq!(usage(&alice, "").await, spent);
}

#[tokio::test]
async fn only_conversation_is_activity() {
    let mut app = app().with_tenants().start().await;
    let thread = app.user("alice").create("chat").await;
    thread.turn("hi").await;
    let before = format!("/api/threads?before={}", everthread_core::time::Micros::now().iso());
    thread.patch(json!({ "tags": ["renamed"] })).await.ok();
    thread.stop().await.ok();
    app.folder.succeeds("tenants adopt alice acme").await;
    app.crash().await;
    let alice = app.user("acme/alice");
    assert_eq!(alice.list(&before, "threads").await.len(), 1);
    alice.thread(&thread.id).turn("again").await;
    assert_eq!(alice.list(&before, "threads").await.len(), 0);
}

#[tokio::test]
async fn more_threads_than_a_page_go_past_those_that_are_held() {
    let mut app = app().with_users().start().await;
    for n in 0..200 {
        let tags = if n < 70 { ["hold"] } else { ["other"] };
        app.user("root").create_with(json!({ "agent_id": "chat", "tags": tags })).await;
    }
    keep_nothing(&mut app).await;
    app.user("root").until_metrics(&["threads_expired_total 130"]).await;
    assert_eq!(app.user("root").list("/api/threads?limit=999&tag=hold", "threads").await.len(), 70);
}
