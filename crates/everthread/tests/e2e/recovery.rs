//! Runs that outlive their process.

use everthread_testkit::*;

#[tokio::test]
async fn a_half_streamed_reply_is_written_again_under_the_same_id() {
    let mut app = app().start().await;
    let half = raw_calls([("c1", "nope", "{")]).broken_off().pausing();
    let script = app.script([half.then(raw_calls([("c1", "nope", "{}")])), say("Whole")]);
    let lost = app.stream("t", &script).await.until("tool_call_args").await;
    app.crash().await;
    assert_eq!(app.settled("t").await.len(), 4);
    assert_eq!(app.state("t").await["values"]["messages"][1]["kwargs"]["id"], lost["messageId"]);
}

#[tokio::test]
async fn after_a_crash_only_an_idempotent_call_runs_again() {
    needs!("python3");
    let again = traced_tool("again") + "\nidempotent = True\n";
    let mut app = app().with_work().file("agents/chat/tools/again.py", again).start().await;
    let made = [
        ("work", json!({ "label": "finished" })),
        ("work", json!({ "label": "once", "hold": true })),
        ("again", json!({ "label": "twice", "hold": true })),
    ];
    let script = app.script([calls(made), say("Done")]);
    app.stream("t", &script).await.until("tool_result").await;
    app.until_started("once").await;
    app.until_started("twice").await;
    app.crash().await;
    app.let_go("twice");

    assert_eq!(app.settled("t").await.last().unwrap(), "AI: Done");
    assert_eq!(["finished", "once", "twice"].map(|label| app.starts(label)), [1, 1, 2]);
    let results = script.results();
    assert_eq!([&results[0], &results[2]], ["did finished", "did twice"]);
    assert!(results[1].contains("interrupted, outcome unknown"));
}

#[tokio::test]
async fn a_run_lost_three_times_without_progress_fails_and_frees_its_thread() {
    let mut app = app().start().await;
    let script = app.script([say("|never")]);
    app.stream("t", &script).await;
    for attempt in 1..=3 {
        eventually("the model is asked", async || script.requests().len() == attempt).await;
        assert_eq!(app.status("t").await, "busy");
        app.crash().await;
    }
    // Only a lease that has run out shows PostgreSQL that the last server is dead.
    if app.folder.postgres_url().is_some() {
        app.settled("t").await;
    }
    assert_eq!(app.status("t").await, "idle");
    assert!(app.state("t").await["metadata"]["b4:turn"]["error"].as_str().unwrap().contains("3 times"));
    app.wait("t", &app.script([])).await.ok();
}

#[tokio::test]
async fn sigterm_lets_the_step_in_flight_finish_and_the_next_server_takes_the_next() {
    needs!("python3");
    let mut app = app().with_work().start().await;
    let script = app.script([call("work", json!({ "label": "a", "hold": true })), say("Done")]);
    let stream = app.stream("t", &script).await;
    app.until_started("a").await;
    app.process.signal(Signal::TERM);
    eventually("the server is not ready", async || app.get("/readyz").await.status == 503).await;
    assert_eq!(app.wait("other", "hi").await.code(), (503, "shutting_down"));

    app.let_go("a");
    let stream = stream.finish().await;
    assert!(stream.names().ends_with(&["tool_result", "detached"]));
    assert_eq!(stream.all("detached"), [json!({ "reason": "handover" })]);
    assert!(app.process.exited().await.success());
    assert_eq!(script.requests().len(), 1);

    app.restart().await;
    assert_eq!(app.settled("t").await[2..], ["Tool: did a", "AI: Done"]);
}

#[tokio::test]
async fn a_release_is_no_loss_however_often_it_happens() {
    let mut app = app().config("[server]\ndrain = '10ms'").start().await;
    let script = app.script([say("|Done")]);
    let terminate = async {
        script.until_paused(1).await;
        app.process.signal(Signal::TERM);
    };
    assert_eq!(tokio::join!(app.wait("t", &script), terminate).0.code(), (503, "handover"));
    for _ in 0..3 {
        app.restart().await;
        app.process.signal(Signal::TERM);
    }
    app.process.exited().await;
    script.until_paused(0).await;
    script.release();
    app.restart().await;
    assert_eq!(app.settled("t").await[1], "AI: Done");
}

#[tokio::test]
async fn a_run_whose_agent_was_removed_fails_and_frees_its_thread() {
    let mut app = app().agent("gone", "").start().await;
    app.using("gone").stream("t", &app.script([say("|never")])).await;
    std::fs::remove_dir_all(app.folder.path().join("agents/gone")).unwrap();
    app.crash().await;
    app.settled("t").await;
    assert_eq!(app.state("t").await["metadata"]["b4:turn"]["error"], "Unknown route: /gone#agent");
    app.wait("t", &app.script([])).await.ok();
}
