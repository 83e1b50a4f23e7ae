//! Runs as records: starting and reading them at `/api/runs`.

mod busy;
mod cancel;
mod listing;
mod replicas;
mod retry;

use everthread_testkit::*;

const GATED: &str = "tools: [work, gated]\napprove: [gated]";

/// `chat` has the traced tools `work` and `gated`, and must ask before it calls the second.
fn with_tools() -> AppBuilder {
    app().with_users().agent("chat", GATED).shared_tools(&["work", "gated"])
}

fn with_workflow(body: &str) -> AppBuilder {
    with_tools().workflow("flow", GATED, body, "")
}

async fn start_workflow(client: &Client, input: Value) -> ApiRun {
    client.submit_run(json!({ "route": "/flow#workflow", "input": input, "thread_id": "t" })).await
}

async fn approve(client: &Client, waiting: &Value) {
    client
        .thread(waiting["thread_id"].as_str().unwrap())
        .resume([answer(&waiting["interrupts"][0], "once")])
        .await
        .ok();
}

#[tokio::test]
async fn a_run_is_accepted_at_once_and_read_with_its_answer() {
    let app = app().with_users().start().await;
    let (alice, script) = (app.user("alice"), app.script([say("Hello |there")]));
    let run = alice.start_run(&script, json!({ "metadata": { "order": 7 } })).await;
    let running = json!({
        "route": "/chat#agent", "user_id": "alice", "status": "running", "attempt": 1, "interrupts": [], "output": null,
        "error": null, "cost": null, "metadata": { "order": 7 }, "ended_at": null,
    });
    assert_has(&run.first, running.clone());
    assert_has(&run.get("wait=0.05").await.ok(), running);

    let (over, ()) = tokio::join!(run.rested(), async { script.release() });
    assert_has(&over, json!({ "status": "completed", "output": "Hello there", "metadata": { "order": 7 } }));
    assert_eq!(over["usage"]["total_tokens"], 15);
    let times = ["created_at", "started_at", "ended_at"].map(|name| over[name].as_str().unwrap());
    assert!(times.is_sorted() && times.iter().all(|time| time.ends_with('Z')), "{times:?}");
    assert_eq!(alice.transcript(over["thread_id"].as_str().unwrap()).await[1], "AI: Hello there");
}

#[tokio::test]
async fn a_run_is_one_record_across_its_interrupts_and_a_crash() {
    needs!("python3");
    let mut app = with_tools().start().await;
    let script = app.script([call("gated", json!({ "label": "a" })), say("Done.")]);
    let run = app.user("alice").start_run_on_t(&script, "reject").await;
    let waiting = run.rested().await;
    assert_has(&waiting, json!({ "status": "waiting", "output": null, "ended_at": null }));
    assert_eq!(waiting["interrupts"], json!(app.user("alice").thread("t").interrupts().await));

    app.crash().await;
    let (alice, run) = (app.user("alice"), run.through(&app.user("alice")));
    assert_eq!(run.rested().await, waiting);
    approve(&alice, &waiting).await;
    let over = run.rested().await;
    assert_has(&over, json!({ "status": "completed", "output": "Done.", "interrupts": [], "attempt": 1 }));
    assert_eq!((&over["usage"]["total_tokens"], &over["started_at"]), (&json!(30), &waiting["started_at"]));
    assert_eq!(alice.runs("").await, [over]);
}

#[tokio::test]
async fn every_protocol_leaves_a_record_and_a_joining_message_is_part_of_its_run() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    alice.wait("t", &app.script([say("By wait.")])).await.ok();
    let message = json!({ "id": "m", "role": "user", "content": *app.script([say("By AG-UI.")]) });
    let input = json!({ "threadId": "t", "runId": "r", "messages": [message] });
    Sse::open(alice.request("POST".parse().unwrap(), "/agui/%2Fchat%23agent").json(&input)).await.finish().await;
    let (first, second) = (app.script([say("One|.")]), app.script([say("Two.")]));
    alice.thread("t").say(&first).await;
    first.until_paused(1).await;
    alice.thread("t").say(&second).await;
    first.release();
    alice.settled("t").await;
    assert_eq!(each(&alice.runs("thread_id=t").await, "/output"), json!(["Two.", "By AG-UI.", "By wait."]));
}

#[tokio::test]
async fn a_workflows_output_is_its_value_and_null_is_an_input() {
    needs!("python3");
    let app = with_workflow("return {'got': input}").start().await;
    for input in [json!({ "n": [1] }), json!(null), json!(0)] {
        assert_eq!(
            start_workflow(&app.user("alice"), input.clone()).await.rested().await["output"],
            json!({ "got": input })
        );
    }
}

#[tokio::test]
async fn a_deleted_answer_is_no_output_and_a_deleted_thread_has_no_runs() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    let (run, thread) = (alice.start_run_on_t("hi", "reject").await, alice.thread("t"));
    assert_eq!(run.rested().await["output"], "ok");
    thread.delete_message(&thread.messages("").await[1]["id"]).await.ok();
    assert_has(&run.rested().await, json!({ "status": "completed", "output": null }));

    let script = app.script([say("So |far")]);
    let running = alice.start_run_on_t(&script, "reject").await;
    script.until_paused(1).await;
    let (waited, deleted) = tokio::join!(running.get("wait=60"), thread.delete(""));
    assert_eq!(deleted.status, 200);
    assert!(waited.status == 404 || waited.json["status"] == "cancelled", "{}", waited.json);
    assert_eq!(run.get("").await.code(), (404, "run_not_found"));
    assert!(alice.runs("").await.is_empty());
}

#[tokio::test]
async fn a_key_holds_for_its_caller_with_or_without_a_thread() {
    let mut app = app().with_users().start().await;
    let keyed = |app: &TestApp, user: &str| app.user(user).with_header("idempotency-key", "k");
    let alice = keyed(&app, "alice");
    let at_once = futures_util::future::join_all((0..8).map(|_| alice.start_run("hi", json!({})))).await;
    assert!(at_once.iter().all(|run| run.id == at_once[0].id));
    let over = at_once[0].rested().await;

    app.crash().await;
    let alice = keyed(&app, "alice");
    assert_eq!(alice.start_run("hi", json!({})).await.first, over);
    for other in [alice.new_run("ho", json!({})), alice.new_run("hi", json!({ "thread_id": "t" }))] {
        assert_eq!(alice.post("/api/runs", other).await.code(), (422, "idempotency_key_reused"));
    }
    assert_eq!(alice.list("/api/threads", "threads").await.len(), 1);
    assert_ne!(keyed(&app, "bob").start_run("hi", json!({})).await.id, at_once[0].id);

    alice.thread(over["thread_id"].as_str().unwrap()).delete("").await.ok();
    let late = alice.post("/api/runs", alice.new_run("hi", json!({}))).await;
    assert!(late.status == 404 && late.message().contains("deleted with its thread"), "{}", late.json);
}

#[tokio::test]
async fn another_users_run_does_not_exist() {
    let app = app().with_users().start().await;
    let script = app.script([say("So |far")]);
    let run = app.user("alice").start_run_on_t(&script, "reject").await;
    let (bob, theirs) = (app.user("bob"), run.through(&app.user("bob")));
    let missing = bob.get("/api/runs/nothing").await;
    assert_eq!(missing.code(), (404, "run_not_found"));
    for reply in [theirs.get("").await, theirs.get("wait=60").await, theirs.cancel().await, theirs.retry().await] {
        assert_eq!((reply.status, &reply.json), (404, &missing.json));
    }
    let intrusion = bob.new_run("hi", json!({ "thread_id": "t", "if_busy": "interrupt" }));
    assert_eq!(bob.post("/api/runs", intrusion).await.code(), (403, "thread_access_denied"));
    assert_eq!(run.through(&app.user("root")).status().await, "running");
}

#[tokio::test]
async fn a_bad_request_names_its_mistake_and_stores_nothing() {
    let app = app().with_users().start().await;
    let alice = app.user("alice");
    for (fields, status, named) in [
        (json!({ "route": "chat" }), 404, "Did you mean /chat#agent?"),
        (json!({ "route": null }), 400, "`route`"),
        (json!({ "messages": [{ "role": "user", "content": "lost" }] }), 400, "`messages` belongs inside `input`"),
        (json!({ "threadId": "t" }), 400, "Did you mean `thread_id`?"),
        (json!({ "thread_id": 7 }), 400, "`thread_id` must be"),
        (json!({ "thread_id": " " }), 400, "A thread id has"),
        (json!({ "if_busy": "wait" }), 400, "reject, enqueue, interrupt"),
        (json!({ "metadata": [] }), 400, "`metadata` must be"),
        (json!({ "metadata": { "big": "x".repeat(20_000) } }), 400, "16384 bytes"),
        (json!({ "output_schema": 7 }), 400, "`output_schema`"),
    ] {
        let reply = alice.post("/api/runs", alice.new_run("hi", fields)).await;
        assert!(reply.refusal() == status && reply.message().contains(named), "{named}: {}", reply.json);
    }
    assert!(alice.list("/api/threads", "threads").await.is_empty());

    let run = alice.start_run("hi", json!({})).await;
    for query in ["wait=soon", "wait=-1", "wait=NaN", "wait=3601", "wiat=1"] {
        let reply = run.get(query).await;
        assert!(reply.refusal() == 400 && reply.message().contains("wait"), "{query}: {}", reply.json);
    }
}
