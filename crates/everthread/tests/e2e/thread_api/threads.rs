//! §6 to §9: creating, listing, reading and updating threads.

use super::*;

/// The ids on a page of threads, its `total` and its `hasMore`.
async fn page(client: &Client, query: &str) -> Value {
    let page = client.get(&format!("/api/threads?{query}")).await.ok();
    json!([each(page["threads"].as_array().unwrap(), "/id"), page["total"], page["hasMore"]])
}

async fn entry(thread: &ApiThread) -> Value {
    thread.client.list("/api/threads", "threads").await.into_iter().find(|entry| entry["id"] == thread.id).unwrap()
}

#[tokio::test]
async fn s6_1_2_3_and_s8_1_a_new_thread_is_its_creator_s_and_has_not_run() {
    let app = app().agent("chat", "title: Chat\ndescription: Talks.").with_users().start().await;
    let body = json!({ "agent_id": "chat", "tags": ["a"], "user_id": "bob", "owner": "bob", "parent": "p" });
    let created = app.user("alice").post("/api/threads", body).await;
    let thread = app.user("alice").thread(created.json["threadId"].as_str().unwrap());
    assert_eq!((created.status, created.json), (200, json!({ "threadId": thread.id, "agent_id": "chat" })));

    let read = thread.get("").await.ok();
    let (own, agent) = (
        json!({ "id": thread.id, "agent_id": "chat", "user_id": "alice", "tags": ["a"], "parent": null, "terminated": null }),
        json!({ "id": "chat", "title": "Chat", "description": "Talks.", "side_a_backing": "prompt", "side_b_backing": "human" }),
    );
    assert_has(&read["thread"], own);
    assert_has(&read["agent"], agent);
    assert_ne!(read["agent"].get("icon"), Some(&Value::Null));
    assert_eq!(read["status"], json!({ "state": "idle", "since": 0, "reason": null }));
    assert_eq!(thread.get("/messages").await.ok(), json!({ "messages": [], "total": 0, "hasMore": false }));
}

#[tokio::test]
async fn s6_4_a_field_of_the_wrong_type_is_400_and_creates_nothing() {
    let (_app, thread) = started(app()).await;
    let refused = async |body: Value, field: &str| {
        let reply = thread.client.post("/api/threads", body.clone()).await;
        assert!(reply.status == 400 && reply.message().contains(field), "{body}: {}", reply.json);
    };
    for body in [json!({}), json!({ "agent_id": 1 }), json!({ "agent_id": null })] {
        refused(body, "agent_id").await;
    }
    for tags in [json!("a"), json!([1]), json!({}), Value::Null] {
        refused(json!({ "agent_id": "chat", "tags": tags }), "tags").await;
    }
    for env in [json!("a"), json!([]), json!({ "A": 1 }), json!({ "A": null }), Value::Null] {
        refused(json!({ "agent_id": "chat", "env": env }), "env").await;
    }
    assert_eq!(page(&thread.client, "").await, json!([[thread.id], 1, false]));
}

#[tokio::test]
async fn s7_1_6_7_9_an_entry_follows_its_thread() {
    let (app, thread) = started(app()).await;
    let new = entry(&thread).await;
    let expected = json!({
        "agent_id": "chat", "user_id": "alice", "tags": [], "parent": null, "terminated": null, "status": "idle",
        "status_reason": null, "last_activity_at": new["created_at"], "last_message_preview": null, "last_message_at": null,
    });
    assert_has(&new, expected);

    let script = held_run(&app, &thread).await;
    assert_has(&entry(&thread).await, json!({ "status": "running", "status_reason": null }));
    script.release();
    thread.settled().await;
    assert_has(
        &entry(&thread).await,
        json!({ "status": "idle", "status_reason": null, "last_message_preview": "One two" }),
    );
    thread.turn(&app.script([fail(400, "no")])).await;
    assert_has(&entry(&thread).await, json!({ "status": "failed", "status_reason": "step_error" }));
    thread.turn(&app.script([say(&"é".repeat(5000))])).await;
    let preview = entry(&thread).await["last_message_preview"].as_str().unwrap().to_owned();
    assert!(preview.starts_with("éé") && preview.len() < 5000);
}

#[tokio::test]
async fn s7_2_only_an_administrator_lists_other_users_threads() {
    let (app, of_alice) = started(app()).await;
    let of_bob = app.user("bob").create("chat").await;
    assert_eq!(page(&app.user("alice"), "").await, json!([[of_alice.id], 1, false]));
    assert_eq!(page(&app.user("sam"), "").await, json!([[], 0, false]));
    assert_eq!(page(&app.user("root"), "").await, json!([[of_bob.id, of_alice.id], 2, false]));
}

#[tokio::test]
async fn s7_3_4_5_pages_run_from_the_latest_activity() {
    let (_app, a) = started(app().agent("other", "")).await;
    let alice = &a.client;
    let (b, c) = (alice.create("other").await, alice.create("chat").await);
    a.turn("hi").await;
    assert_eq!(page(alice, "limit=2").await, json!([[a.id, c.id], 3, true]));
    assert_eq!(page(alice, "limit=2&offset=1").await, json!([[c.id, b.id], 3, false]));
    assert_eq!(page(alice, "offset=9").await, json!([[], 3, false]));
    assert_eq!(page(alice, "agent_id=chat&limit=1").await, json!([[a.id], 2, true]));
    assert_eq!(page(alice, "agent_id=nobody").await, json!([[], 0, false]));

    futures_util::future::join_all((0..48).map(|_| alice.create("chat"))).await;
    for (query, length, more) in [("", 50, true), ("limit=999999", 51, false)] {
        let page = page(alice, query).await;
        assert_eq!((page[0].as_array().unwrap().len(), page[2] == true), (length, more));
    }
}

#[tokio::test]
async fn s7_8_and_s8_3_a_thread_outlives_its_agent_s_definition() {
    let (mut app, untitled) = started(app().agent("gone", "title: Soon gone")).await;
    assert_has(&entry(&untitled).await["agent"], json!({ "name": "chat", "title": "chat" }));
    let id = untitled.client.create("gone").await.id;
    std::fs::remove_dir_all(app.folder.path().join("agents/gone")).unwrap();
    app.crash().await;

    let thread = app.user("alice").thread(&id);
    assert_has(&entry(&thread).await["agent"], json!({ "name": "gone", "title": "gone" }));
    assert_has(&thread.get("").await.ok(), json!({ "agent": null }));
    assert_eq!(thread.delete("").await.status, 200);
}

#[tokio::test]
async fn s9_1_2_3_an_update_replaces_the_tags_or_is_400() {
    let (_app, thread) = started(app()).await;
    let created_at = thread.get("").await.ok()["thread"]["created_at"].take();
    for tags in [json!(["a", "b"]), json!([]), json!(["c"])] {
        let expected =
            json!({ "id": thread.id, "agent_id": "chat", "user_id": "alice", "tags": tags, "created_at": created_at });
        assert_has(&thread.patch(json!({ "tags": tags, "user_id": "bob" })).await.ok(), expected);
    }
    for body in
        [json!({}), json!({ "name": "x" }), json!({ "tags": "a" }), json!({ "tags": [1] }), json!({ "tags": null })]
    {
        assert_eq!(thread.patch(body.clone()).await.refusal(), 400, "{body}");
    }
    assert_eq!(thread.get("").await.ok()["thread"]["tags"], json!(["c"]));
}

#[tokio::test]
async fn an_agent_protocol_thread_appears_with_its_first_run_and_its_agent_follows_the_latest() {
    let app = app().agent("other", "").with_users().start().await;
    let alice = app.user("alice");
    let thread = alice.thread(alice.post_raw("/threads", "").await.ok()["thread_id"].as_str().unwrap());
    assert_eq!((page(&alice, "").await, thread.get("").await.refusal()), (json!([[], 0, false]), 404));
    for agent in ["chat", "other"] {
        alice.using(agent).wait(&thread.id, "hi").await.ok();
        assert_eq!(page(&alice, &format!("agent_id={agent}")).await, json!([[thread.id], 1, false]));
    }
    thread.turn("and here").await;
    assert_eq!(alice.transcript(&thread.id).await[4..], ["Human: and here", "AI: ok"]);
}

#[tokio::test]
async fn threads_are_found_by_status_tag_and_text() {
    let (app, running) = started(app().agent("chat", "tools: [runBash]")).await;
    let alice = &running.client;
    let (failed, parked) = (alice.create("chat").await, alice.create("chat").await);
    let idle = alice.create_with(json!({ "agent_id": "chat", "tags": ["tea", "green tea"] })).await;
    idle.turn("Is it 100% oolong?").await;
    failed.turn(&app.script([fail(400, "no")])).await;
    parked.park(&app.script([call("runBash", json!({ "command": "echo a" }))])).await;
    held_run(&app, &running).await;
    for (query, thread) in [
        ("status=idle", &idle),
        ("status=running", &running),
        ("status=failed", &failed),
        ("status=awaiting", &parked),
        ("tag=green%20tea", &idle),
        ("q=OOLONG", &idle),
        ("q=%25", &idle),
    ] {
        assert_eq!(page(alice, query).await, json!([[thread.id], 1, false]), "{query}");
        assert_eq!(page(&app.user("bob"), query).await, json!([[], 0, false]), "{query}");
    }
    assert_eq!(page(alice, "tag=green").await, json!([[], 0, false]));
    assert_eq!(alice.get("/api/threads?status=asleep").await.refusal(), 400);
    assert_has(&entry(&parked).await, json!({ "status": "idle", "pending_interrupts": 1 }));
}

#[tokio::test]
async fn a_route_with_a_bracket_segment_takes_its_value_from_params() {
    let app = app().with_users().file("agents/[tenant]/agent.md", "You serve {{ params.tenant }}.").start().await;
    let alice = app.user("alice");
    let refused = alice.post("/api/threads", json!({ "agent_id": "[tenant]" })).await;
    assert!(refused.refusal() == 400 && refused.message().contains("`tenant` in `params`"), "{}", refused.json);
    let thread = alice.create_with(json!({ "agent_id": "[tenant]", "params": { "tenant": "Acme" } })).await;
    let script = app.script([say("Hello.")]);
    thread.turn(&script).await;
    assert_eq!(script.history()[0], "system: You serve Acme.");
}
