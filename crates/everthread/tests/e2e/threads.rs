//! Health, and a thread's life without a run in flight.

use everthread_testkit::*;

#[tokio::test]
async fn a_server_reports_its_health() {
    let app = app().start().await;
    assert_eq!(app.get("/healthz").await.ok(), json!({ "status": "ready" }));
    let ok = json!({ "status": "ok" });
    let checks = json!({ "checkpointer": ok, "permissionsStore": ok, "threadsStore": ok });
    assert_eq!(app.get("/readyz").await.ok(), json!({ "status": "ready", "checks": checks }));
}

#[tokio::test]
async fn a_thread_keeps_its_metadata_but_not_the_keys_that_the_server_writes() {
    let app = app().start().await;
    let metadata = json!({ "topic": "tea", "route": "/forged#agent", "parked_route": "/forged#agent" });
    let created = app.post("/threads", json!({ "thread_id": "ignored", "metadata": metadata })).await.ok();
    let id = created["thread_id"].as_str().unwrap();
    assert_eq!((&created["metadata"], &created["status"]), (&json!({ "topic": "tea" }), &json!("idle")));
    assert_eq!(created["created_at"].as_str().unwrap().len(), "2026-01-01T00:00:00.000Z".len());
    assert_eq!(app.get(&format!("/threads/{id}")).await.ok(), created);
    assert_eq!(app.get(&format!("/threads/{id}/state")).await.message(), "No checkpoint found for thread");

    app.wait(id, "hi").await.ok();
    let read = app.get(&format!("/threads/{id}")).await.ok();
    assert_eq!(read["metadata"], json!({ "topic": "tea", "route": "/chat#agent" }));
}

#[tokio::test]
async fn a_deleted_thread_is_gone_and_its_id_starts_afresh() {
    let app = app().start().await;
    app.wait("t", "old").await.ok();
    for _ in 0..2 {
        assert_eq!(app.delete("/threads/t").await.status, 204);
    }
    let miss = json!({ "error": { "kind": "request_error", "message": "Thread not found" } });
    assert_eq!(app.get("/threads/t").await.json, miss);
    assert_eq!(transcript(&app.wait("t", "new").await.ok()), ["Human: new", "AI: ok"]);
}

#[tokio::test]
async fn the_state_is_a_checkpoint_that_says_how_the_turn_ended() {
    let app = app().start().await;
    let output = app.wait("t", "hi").await.ok();
    let state = app.state("t").await;
    let config = |id: &str| json!({ "configurable": { "thread_id": "t", "checkpoint_ns": "", "checkpoint_id": id } });
    let metadata = json!({
        "source": "loop", "step": 4, "parents": {},
        "b4:checkpoint-routes": { "checkpointId": "4", "routes": ["/chat#agent"] },
        "b4:turn": { "status": "done", "endedAt": state["created_at"] },
    });
    let expected = json!({
        "config": config("4"), "parent_config": config("3"), "created_at": state["created_at"],
        "next": [], "metadata": metadata, "values": output,
    });
    assert_eq!(state, expected);

    app.wait("t", &app.script([fail(400, "no such model")])).await;
    let turn = &app.state("t").await["metadata"]["b4:turn"];
    assert_eq!(turn["status"], "failed");
    assert!(turn["error"].as_str().unwrap().contains("no such model"));
}

#[tokio::test]
async fn twice_the_turns_take_twice_the_space() {
    let mut app = app().on_sqlite().start().await;
    let mut sizes = Vec::new();
    for _ in 0..2 {
        for _ in 0..25 {
            app.wait("t", &"tea ".repeat(2500)).await.ok();
        }
        app.process.signal(Signal::TERM);
        app.process.exited().await;
        let files = std::fs::read_dir(app.folder.path().join(".everthread")).unwrap();
        sizes.push(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>());
        app.restart().await;
    }
    let said = 25 * 10_000;
    assert!((said..said * 3 / 2).contains(&(sizes[1] - sizes[0])), "{sizes:?}");
}
