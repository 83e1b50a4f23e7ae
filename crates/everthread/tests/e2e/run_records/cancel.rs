//! Cancelling a run in each of its states.

use super::*;

#[tokio::test]
async fn a_queued_run_is_cancelled_alone_and_leaves_nothing_in_the_thread() {
    let app = app().with_users().start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("So |far")]));
    let running = alice.start_run_on_t(&slow, "enqueue").await;
    let (unwanted, last) =
        (alice.start_run_on_t("never", "enqueue").await, alice.start_run_on_t("hi", "enqueue").await);
    assert_eq!(unwanted.get("wait=0.05").await.ok()["status"], "queued");
    let (waited, cancelled) = tokio::join!(unwanted.rested(), unwanted.cancel());
    assert_has(&waited, json!({ "status": "cancelled", "started_at": null }));
    assert_eq!((cancelled.ok(), running.status().await), (waited, json!("running")));

    assert_has(&running.cancel().await.ok(), json!({ "status": "cancelled", "error": null, "output": null }));
    let over = last.rested().await;
    assert_eq!((&over["status"], last.cancel().await.ok()), (&json!("completed"), over.clone()));
    assert!(!alice.transcript("t").await.contains(&"Human: never".into()));
}

#[tokio::test]
async fn a_waiting_run_is_cancelled_with_its_interrupts_and_the_next_one_starts() {
    needs!("python3");
    let app = with_tools().start().await;
    let alice = app.user("alice");
    let run = alice.start_run_on_t(&app.script([call("gated", json!({ "label": "a" }))]), "reject").await;
    let waiting = run.rested().await;
    let next = app.script([say("Next.")]);
    let queued = alice.start_run_on_t(&next, "enqueue").await;
    assert_has(&run.cancel().await.ok(), json!({ "status": "cancelled", "interrupts": [] }));
    assert_eq!(queued.rested().await["output"], "Next.");
    assert!(next.results()[0].ends_with("The run was cancelled before anybody answered."), "{:?}", next.results());
    assert_eq!(alice.thread("t").resume([answer(&waiting["interrupts"][0], "once")]).await.status, 409);
    assert_eq!(app.starts("a"), 0);
}

#[tokio::test]
async fn a_sleeping_run_is_cancelled_at_once() {
    needs!("python3");
    let app = with_workflow("await ctx.sleep(3600)").start().await;
    let run = start_workflow(&app.user("alice"), json!({})).await;
    run.until("sleeping").await;
    let (waited, cancelled) = tokio::join!(run.rested(), run.cancel());
    assert_eq!((&waited["status"], cancelled.ok()), (&json!("cancelled"), waited.clone()));
}

#[tokio::test]
async fn a_run_that_new_input_supersedes_is_cancelled() {
    needs!("python3");
    let app = with_tools().start().await;
    let alice = app.user("alice");
    alice.park("t", &app.script([call("gated", json!({ "label": "a" }))])).await;
    alice.wait("t", "hi").await.ok();
    assert_eq!(each(&alice.runs("").await, "/status"), json!(["completed", "cancelled"]));
}

#[tokio::test]
async fn terminating_a_thread_cancels_its_queued_runs() {
    needs!("python3");
    let app = app().with_users().endpoint("close.post", "await ctx.terminate()", "").start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("So |far")]));
    alice.start_run_on_t(&slow, "enqueue").await;
    let queued = alice.start_run_on_t("hi", "enqueue").await;
    alice.post("/api/threads/t/close", json!({})).await.ok();
    queued.rested().await;
    assert_eq!(each(&alice.runs("").await, "/status"), json!(["cancelled", "cancelled"]));
}

#[tokio::test]
async fn deleting_the_call_that_a_run_waits_on_cancels_it() {
    needs!("python3");
    let app = with_workflow("await ctx.tools.gated(label='a')").start().await;
    let (run, thread) = (start_workflow(&app.user("alice"), json!({})).await, app.user("alice").thread("t"));
    assert_eq!(run.rested().await["status"], "waiting");
    thread.delete_message(&thread.messages("").await[0]["id"]).await.ok();
    assert_eq!(run.status().await, "cancelled");
}
