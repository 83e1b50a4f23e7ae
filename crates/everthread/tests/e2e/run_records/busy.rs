//! What `if_busy` does.

use super::*;

#[tokio::test]
async fn a_thread_is_busy_while_its_run_is_running_or_waiting() {
    needs!("python3");
    let app = with_tools().start().await;
    let (alice, script) = (app.user("alice"), app.script([call("gated", json!({ "label": "a" })).pausing()]));
    let run = alice.start_run_on_t(&script, "reject").await;
    let second = async || alice.post("/api/runs", alice.new_run("hi", json!({ "thread_id": "t" }))).await;
    assert_eq!(second().await.code(), (409, "run_in_flight"));
    script.release();
    assert_eq!(run.rested().await["status"], "waiting");
    assert_eq!(second().await.code(), (409, "resume_required"));
    assert_eq!(alice.runs("").await.len(), 1);
}

#[tokio::test]
async fn queued_runs_go_in_order_past_a_crash_a_wait_and_a_failure() {
    needs!("python3");
    let mut app = with_tools().start().await;
    let scripts = [
        app.script([call("gated", json!({ "label": "a" })), say("First.")]),
        app.script([fail(400, "no such model")]),
        app.script([say("Third.")]),
    ];
    let mut runs = Vec::new();
    for script in &scripts {
        runs.push(app.user("alice").start_run_on_t(script, "enqueue").await);
    }
    assert_has(&runs[2].first, json!({ "status": "queued", "started_at": null }));
    let waiting = runs[0].rested().await;
    assert_eq!(app.user("alice").transcript("t").await.len(), 2, "a queued run's input is not in the thread");

    app.crash().await;
    let alice = app.user("alice");
    let last = runs[2].through(&alice);
    let (over, ()) = tokio::join!(last.rested(), approve(&alice, &waiting));
    assert_eq!(over["output"], "Third.");
    let listed = alice.runs("").await;
    assert_eq!(each(&listed, "/status"), json!(["completed", "failed", "completed"]));
    assert_eq!(each(&listed, "/usage/total_tokens"), json!([15, 0, 30]));
}

#[tokio::test]
async fn an_interrupting_run_cancels_the_one_in_flight_and_goes_before_the_queue() {
    let app = app().with_users().start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("So |far")]));
    let first = alice.start_run_on_t(&slow, "interrupt").await;
    slow.until_paused(1).await;
    let queued = alice.start_run_on_t(&app.script([say("Later.")]), "enqueue").await;
    let urgent = alice.start_run_on_t(&app.script([say("Now.")]), "interrupt").await;
    assert_eq!(queued.rested().await["output"], "Later.");
    assert_eq!([first.status().await, urgent.status().await], ["cancelled", "completed"]);
    let answers: Vec<_> = alice.transcript("t").await.into_iter().filter(|line| line.starts_with("AI")).collect();
    assert_eq!(answers[answers.len() - 2..], ["AI: Now.", "AI: Later."]);
}

#[tokio::test]
async fn of_many_that_interrupt_at_once_one_is_left_and_no_input_is_lost() {
    let app = app().with_users().start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("So |far")]));
    let runs = futures_util::future::join_all((0..10).map(|_| alice.start_run_on_t(&slow, "interrupt"))).await;
    eventually("nine are cancelled", async || alice.runs("status=cancelled").await.len() == 9).await;
    assert_eq!(alice.runs("").await[0]["status"], "running");
    let inputs = alice.transcript("t").await.into_iter().filter(|line| line.starts_with("Human"));
    assert_eq!(inputs.count(), runs.len());
}

#[tokio::test]
async fn an_interrupting_run_ends_one_that_waits_or_sleeps() {
    needs!("python3");
    let app = with_workflow("await ctx.sleep(3600)").start().await;
    let alice = app.user("alice");
    let sleeping = start_workflow(&alice, json!({})).await;
    sleeping.until("sleeping").await;
    let waiting = alice.start_run_on_t(&app.script([call("gated", json!({ "label": "a" }))]), "interrupt").await;
    assert_eq!(waiting.rested().await["status"], "waiting");
    assert_eq!(alice.start_run_on_t("hi", "interrupt").await.rested().await["output"], "ok");
    assert_eq!([sleeping.status().await, waiting.status().await], ["cancelled"; 2]);
    assert_eq!((app.starts("a"), alice.inbox().await.len()), (0, 0));
}

#[tokio::test]
async fn the_queue_has_a_limit_and_a_repeat_takes_no_place_in_it() {
    let app = app().with_users().config("[limits]\nqueued_runs = 1").start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("So |far")]));
    alice.start_run_on_t(&slow, "enqueue").await;
    let keyed = alice.with_header("idempotency-key", "k");
    assert_eq!(keyed.start_run_on_t("hi", "enqueue").await.id, keyed.start_run_on_t("hi", "enqueue").await.id);
    let refused = alice.post("/api/runs", alice.new_run("hi", json!({ "thread_id": "t", "if_busy": "enqueue" }))).await;
    assert_eq!(refused.code(), (429, "too_many_queued_runs"));
    assert!(refused.message().contains("limits.queued_runs"));
}

#[tokio::test]
async fn a_stream_ends_with_its_own_run_although_another_is_queued() {
    let app = app().with_users().start().await;
    let (alice, slow) = (app.user("alice"), app.script([say("One|.")]));
    let mut stream = alice.stream("t", &slow).await;
    stream.until("chunk").await;
    let queued = alice.start_run_on_t(&app.script([say("Two.")]), "enqueue").await;
    slow.release();
    let stream = stream.finish().await;
    assert_eq!((stream.text(), transcript(stream.output()).pop().unwrap()), ("One.".into(), "AI: One.".into()));
    assert_eq!(queued.rested().await["output"], "Two.");
}
