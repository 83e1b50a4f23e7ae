//! A call that outlives its connection, its server and its replica.

use everthread_testkit::*;

use super::{client::*, gated_app, labelled, saying};

#[tokio::test]
async fn a_session_and_its_calls_survive_a_crash() {
    needs!("python3");
    let mut app = gated_app().start().await;
    let [older, newer] = Mcp::both(&app.user("alice"), with_forms()).await;
    let writing = app.script([say("Lost |words").then(say("Written anew."))]);
    let mut cut = older.begin("chat", saying(&writing)).await;
    cut.stream.until("retry").await;
    writing.until_paused(1).await;
    let mut parked = older.begin("chat", saying(&app.script([labelled("gated", "older"), say("Done.")]))).await;
    let first = parked.elicitation().await;
    let arguments = saying(&app.script([labelled("gated", "newer"), say("Done.")]));
    let asked = newer.call("chat", arguments.clone()).await;

    app.crash().await;
    let [older, newer] = [older, newer].map(|mcp| mcp.through(&app.user("alice")));
    assert_eq!(text(&older.resume(cut).await.result().await), "Written anew.");

    let mut parked = older.resume(parked).await;
    assert_eq!(parked.notified("notifications/cancelled").await["params"]["requestId"], first["id"]);
    let second = parked.elicitation().await;
    assert!(second["id"] != first["id"] && second["params"] == first["params"]);
    older.answer(&second, accept(json!({}))).await.ok();
    assert_eq!(text(&parked.result().await), "Done.");

    let responses = asked["inputRequests"].as_object().unwrap().keys().map(|key| (key, accept(json!({})))).collect();
    assert_eq!(text(&newer.again("chat", &arguments, &asked, responses).await.result().await), "Done.");
    assert_eq!([app.starts("older"), app.starts("newer")], [1, 1]);
}

#[tokio::test]
async fn another_replica_takes_the_answer_the_cancel_and_the_reconnect() {
    needs_postgres!();
    needs!("python3");
    let app = gated_app().on_postgres().start().await;
    let (process, other) = app.replica().await;
    let near = Mcp::older(&app.user("alice"), with_forms()).await;
    let far = near.through(&other.user("alice"));

    let script = app.script([labelled("gated", "far"), say("One |two.")]);
    let mut calling = near.begin("chat", saying(&script)).await;
    far.answer(&calling.elicitation().await, accept(json!({}))).await.ok();
    calling.notified("notifications/cancelled").await;
    script.until_paused(1).await;
    let mut calling = far.resume(calling).await;
    script.release();
    assert_eq!((text(&calling.result().await), app.starts("far")), ("One two.", 1));

    let script = app.script([say("Never|")]);
    let mut calling = near.begin("chat", saying(&script)).await;
    script.until_paused(1).await;
    far.cancel(&calling).await;
    assert_eq!(status(&calling.result().await), "cancelled");

    // The stream stays on this replica while the run's own one dies.
    let script = app.script([labelled("gated", "moved"), say("Lost |words").then(say("Written anew."))]);
    let mut calling = near.begin("chat", saying(&script)).await;
    far.answer(&calling.elicitation().await, accept(json!({}))).await.ok();
    script.until_paused(1).await;
    drop(process);
    assert_eq!((text(&calling.result().await), app.starts("moved")), ("Written anew.", 1));
}

#[tokio::test]
async fn a_server_that_stops_cancels_no_call() {
    let mut app = app().config("[server]\ndrain = '100ms'").start().await;
    let [older, newer] = Mcp::both(&app, json!({})).await;
    let scripts = [(); 2].map(|()| app.script([say("Lost |words").then(say("Written anew."))]));
    let mut calls = Vec::new();
    for (mcp, script) in [&older, &newer].into_iter().zip(&scripts) {
        let params = json!({ "name": "chat", "arguments": saying(script), "_meta": { "progressToken": 1 } });
        let mut calling = mcp.begin_with(params).await;
        calling.notified("notifications/progress").await;
        calls.push(calling);
    }
    app.process.signal(Signal::TERM);
    let lost = calls.remove(1).result().await;
    assert!(status(&lost) == "unknown" && text(&lost).ends_with("(shutting_down)"), "{lost}");
    let mut ended = calls.remove(0);
    ended.stream = ended.stream.finish().await;
    assert!(ended.stream.all("data").iter().all(|message| message["result"].is_null()));

    app.restart().await;
    assert_eq!(text(&older.through(&app).resume(ended).await.result().await), "Written anew.");
    let collected = newer.through(&app).call("chat", json!({ "message": "", "thread_id": thread_of(&lost) })).await;
    assert_eq!(text(&collected), "Written anew.");
}
