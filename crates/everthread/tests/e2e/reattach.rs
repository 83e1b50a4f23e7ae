//! Viewers who come late, in crowds, or stop reading.

use everthread_testkit::*;

#[tokio::test]
async fn a_late_viewer_gets_the_turn_so_far_and_then_the_rest() {
    let app = app().start().await;
    let earlier = app.wait("t", "hi").await.ok();
    let script = app.script([raw_calls([("c1", "nope", "{}")]), say("One two |three")]);
    let mut run = app.stream("t", &script).await;
    while run.text() != "One two " {
        run.until("chunk").await;
    }

    let mut viewer = app.attach("t").await;
    let state = viewer.until("state").await;
    let flat = |name: &str| {
        let mut frame = run.all(name).remove(0);
        frame["type"] = name.into();
        frame
    };
    let nested = |name: &str| json!({ "type": name, "data": run.all(name)[0] });
    let chunk = json!({ "type": "chunk", "data": "One two " });
    let expected = json!({
        "status": "busy", "live": true, "anchor": "4", "run_started_at": state["run_started_at"].as_str().unwrap(),
        "resume": false, "values": earlier, "input": app.run_body(&script)["input"], "interrupts": [],
        "turn": [nested("tool_call_args"), nested("usage"), flat("tool_call"), flat("tool_result"), chunk],
    });
    assert_eq!(state, expected);

    script.release();
    let (viewer, run) = (viewer.finish().await, run.finish().await);
    assert_eq!((viewer.text().as_str(), viewer.output()), ("three", run.output()));
}

#[tokio::test]
async fn a_thread_at_rest_answers_with_its_state_and_closes() {
    let app = app().start().await;
    assert_eq!(app.get("/threads/t/runs/stream").await.code(), (404, "thread_not_found"));
    let unused = app.post_raw("/threads", "").await.ok();
    let path = format!("/threads/{}/runs/stream", unused["thread_id"].as_str().unwrap());
    assert_eq!(app.get(&path).await.code(), (409, "thread_route_unknown"));

    let values = app.wait("t", "hi").await.ok();
    let viewer = app.attach("t").await.finish().await;
    assert_eq!((viewer.names(), viewer.output()), (vec!["state", "retry", "done"], &Value::Null));
    let expected = json!({
        "status": "idle", "live": false, "anchor": null, "run_started_at": null, "resume": false,
        "values": values, "input": null, "turn": null, "interrupts": [],
    });
    assert_eq!(viewer.all("state"), [expected]);
}

#[tokio::test]
async fn the_seventeenth_viewer_is_turned_away_until_another_leaves() {
    let app = app().start().await;
    let _run = app.stream("t", &app.script([say("|never")])).await;
    let mut viewers = Vec::new();
    for _ in 0..16 {
        let mut viewer = app.attach("t").await;
        viewer.until("state").await;
        viewers.push(viewer);
    }
    assert_eq!(app.attach("t").await.finish().await.frames, [("detached".into(), json!({ "reason": "capacity" }))]);
    viewers.pop();
    let admitted = async || app.attach("t").await.response.content_length().is_none();
    eventually("the place is free again", admitted).await;
}

#[tokio::test]
async fn a_viewer_that_stops_reading_overflows_and_one_that_reads_gets_everything() {
    let app = app().config("[server]\nheartbeat = '1500ms'").start().await;
    let flood = format!("{} ", "x".repeat(9_999)).repeat(1_400);
    let script = app.script([say(&format!("|{flood}|end"))]);
    let mut reader = app.stream("t", &script).await;
    let stalled = app.attach("t").await;
    script.release();
    let mut read = 0;
    while read < flood.len() {
        read += reader.until("chunk").await.as_str().unwrap().len();
    }

    let state = app.attach("t").await.until("state").await;
    assert_eq!((&state["turn"], &state["turn_truncated"]), (&Value::Null, &json!(true)));
    // A heartbeat comes only after more silence than a viewer with a full queue is allowed.
    reader.until(":").await;
    script.release();
    assert_eq!(reader.finish().await.text().len(), flood.len() + "end".len());
    assert_eq!(stalled.finish().await.frames.pop().unwrap(), ("detached".into(), json!({ "reason": "overflow" })));
}
