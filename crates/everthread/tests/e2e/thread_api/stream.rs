//! §16: the thread stream.

use super::*;

#[tokio::test]
async fn s16_1_a_request_that_is_no_upgrade_is_400() {
    let (_app, thread) = started(app()).await;
    assert_eq!(thread.get("/stream").await.refusal(), 400);
    let halfway = thread.client.with_header("connection", "upgrade").with_header("upgrade", "websocket");
    assert_eq!(halfway.get(&thread.path("/stream")).await.refusal(), 400);
}

#[tokio::test]
async fn s16_2_every_connection_to_a_thread_gets_its_frames() {
    let (app, thread) = started(app()).await;
    let sockets = futures_util::future::join_all((0..20).map(|_| thread.watch(""))).await;
    let mut elsewhere = thread.client.create("chat").await.watch("").await;
    thread.turn(&app.script([say("To you all")])).await;
    let id = thread.messages("").await[1]["id"].take();
    for mut socket in sockets {
        socket.settled().await;
        assert_eq!(socket.joined("message_chunk", &id), "To you all");
    }
    assert!(elsewhere.ping().await.is_empty());
}

#[tokio::test]
async fn s16_1_1_2_and_s16_2_1_2_9_the_status_comes_first_and_on_every_change_and_history_never() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    assert_eq!(
        socket.frames,
        [json!({ "type": "thread_status", "status": { "state": "idle", "since": 0, "reason": null } })]
    );
    for step in [fail(400, "no"), say("Hi")] {
        thread.say(&app.script([step])).await;
        socket.settled().await;
        assert!(socket.ping().await.is_empty(), "the status that ends a run is its last frame");
        let mut late = thread.watch("").await;
        late.ping().await;
        assert_eq!(late.frames, [json!({ "type": "thread_status", "status": thread.status().await })]);
        assert_eq!(socket.frames.last(), late.frames.last());
    }
    held_run(&app, &thread).await;
    assert_eq!(thread.watch("").await.statuses(), ["running"]);
    thread.stop().await.ok();
    socket.settled().await;
    let expected =
        ["idle", "running", "failed step_error", "running", "idle stop_on_response", "running", "idle aborted_by_user"];
    assert_eq!(socket.statuses(), expected);
}

#[tokio::test]
async fn s16_1_3_4_and_s16_2_3_11_each_message_s_last_frame_is_its_record() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    let script = app.script([call("nope", json!({})).thinking("Hm"), say("All done")]);
    thread
        .send(json!({ "role": "user", "content": *script, "attachments": [attachment("a", "text/plain", "a")] }))
        .await
        .ok();
    socket.settled().await;
    let messages = thread.messages("").await;
    for frame in socket.all("message_data") {
        let record = messages.iter().find(|record| record["id"] == frame["message_id"]).unwrap();
        let names = |record: &Value| record.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(frame["data"]["id"], record["id"]);
        if frame["data"]["status"] == "pending" {
            // The user's record has the specification's members, and of our additions only this one.
            assert_eq!([names(&frame["data"]), vec!["author".into()]].concat(), names(&messages[0]));
        } else {
            assert_eq!(frame["data"], *record);
        }
    }
    for record in &messages {
        assert_eq!(socket.versions(&record["id"]).last(), Some(record));
    }
}

#[tokio::test]
async fn s16_1_5_and_s16_2_3_4_15_chunks_come_in_order_as_they_arrive() {
    let (app, thread) = started(app()).await;
    let rest: String = (0..300).map(|n| format!("{n} ")).collect();
    let (script, mut socket) = (app.script([say(&format!("Count: |{rest}"))]), thread.watch("").await);
    thread.say(&script).await;
    let first = socket.until("message_chunk").await;
    let id = &first["message_id"];
    assert_eq!(first, json!({ "type": "message_chunk", "message_id": id, "depth": 0, "chunk": "Count: " }));
    assert_has(&socket.versions(id)[0], json!({ "role": "assistant", "status": "pending" }));
    script.release();
    socket.settled().await;
    assert_eq!(socket.joined("message_chunk", id), format!("Count: {rest}"));
}

#[tokio::test]
async fn s16_2_3_a_message_that_is_cut_off_does_not_stay_pending() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    for step in [say("Half a").broken_off(), fail(400, "no"), say("")] {
        thread.say(&app.script([step])).await;
        socket.settled().await;
    }
    for step in [say("|never"), say("Half |a")] {
        let script = app.script([step]);
        thread.say(&script).await;
        script.until_paused(1).await;
        thread.stop().await.ok();
        socket.settled().await;
    }
    for frame in socket.all("message_data") {
        assert_ne!(socket.versions(&frame["message_id"]).pop().unwrap()["status"], "pending", "{frame}");
    }
}

#[tokio::test]
async fn s16_1_6_and_s16_2_5_12_13_14_16_reasoning_streams_to_those_who_ask_and_is_stored_for_all() {
    let (app, thread) = started(app()).await;
    let mut sockets = Vec::new();
    for (query, asks) in [
        ("", false),
        ("reasoning=", false),
        ("reasoning=0", false),
        ("reasoning=false", false),
        ("reasoning=1", true),
        ("reasoning=no", true),
    ] {
        sockets.push((thread.watch(query).await, asks));
    }
    thread.turn(&app.script([say("Yes").thinking("think").thinking("Let me ")])).await;
    let record = thread.messages("").await.remove(1);
    assert_has(&record, json!({ "content": "Yes", "reasoning_content": "Let me think" }));
    for (mut socket, asks) in sockets {
        socket.settled().await;
        assert_eq!(socket.joined("reasoning_chunk", &record["id"]), if asks { "Let me think" } else { "" });
        assert_eq!(socket.versions(&record["id"]).last(), Some(&record));
    }
}

#[tokio::test]
async fn s16_2_13_14_reasoning_details_are_stored_as_json_text() {
    let (app, thread) = started(app()).await;
    let details = json!([{ "type": "reasoning.encrypted", "data": "sealed", "index": 0 }]);
    let mut socket = thread.watch("").await;
    thread.say(&app.script([say("Yes").after_delta(json!({ "reasoning_details": details }))])).await;
    socket.settled().await;
    let record = thread.messages("").await.remove(1);
    let stored: Value = serde_json::from_str(record["reasoning_details"].as_str().unwrap()).unwrap();
    assert!(stored.to_string().contains("sealed"), "{stored}");
    assert_eq!(socket.versions(&record["id"]).last(), Some(&record));
}

#[tokio::test]
async fn s16_1_7_8_and_s16_2_6_8_depth_filters_messages_but_not_statuses_or_events() {
    let (app, thread) = started(app().agent("chat/subagents/helper", "description: Helps.\ntools: [runBash]")).await;
    let (mut shallow, mut deep) = (thread.watch("reasoning=1").await, thread.watch("reasoning=1&depth=1").await);
    let child = app.script([call("runBash", json!({ "command": "echo a" })), say("Not allowed").thinking("Hm")]);
    let from = now();
    let interrupts = thread.park(&app.script([call("task", json!({ "subagent": "helper", "input": *child }))])).await;
    thread.resume([answer(&interrupts[0], "deny")]).await.ok();
    for socket in [&mut shallow, &mut deep] {
        let event = socket.find(|frame| frame["eventType"] == "interrupt").await;
        assert_eq!(event["data"]["interruptId"], interrupts[0]["interruptId"]);
        assert!((from.as_millis()..=now().as_millis()).contains(&event["timestamp"].as_u64().unwrap().into()));
        assert_eq!([socket.settled().await, socket.settled().await], ["idle awaiting_human", "idle stop_on_response"]);
    }

    assert!(shallow.frames.iter().all(|frame| frame.get("depth").is_none_or(|depth| depth == 0)));
    let messages = thread.messages("depth=1").await;
    for frame in deep.frames.iter().filter(|frame| frame.get("message_id").is_some()) {
        assert_eq!(
            frame["depth"],
            messages.iter().find(|record| record["id"] == frame["message_id"]).unwrap()["depth"]
        );
    }
    let report = messages.iter().find(|record| record["depth"] == 1 && record["content"] == "Not allowed").unwrap();
    assert_eq!(
        ["reasoning_chunk", "message_chunk"].map(|kind| deep.joined(kind, &report["id"])),
        ["Hm", "Not allowed"]
    );
    assert_eq!(deep.versions(&report["id"]).last(), Some(report));
}

#[tokio::test]
async fn s16_3_2_3_4_a_heartbeat_is_answered_on_its_own_connection_and_changes_nothing() {
    let (app, thread) = started(app()).await;
    let (mut socket, mut other) = (thread.watch("").await, thread.watch("").await);
    socket.send(r#"{"role":"user","content":"ignored"}"#).await;
    assert!(socket.ping().await.is_empty() && thread.status().await["since"] == 0);
    let script = held_run(&app, &thread).await;
    socket.ping().await;
    script.release();
    assert_eq!(other.settled().await, "idle stop_on_response");
    assert!(!other.frames.contains(&"stream_pong".into()));
    assert_eq!(thread.transcript().await, [&user(&script), "assistant: One two"]);
}

#[tokio::test]
async fn a_run_started_on_the_agent_protocol_is_seen_and_stopped_here() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    let run = thread.client.stream(&thread.id, &app.script([say("One |two")])).await;
    assert_eq!(socket.until("message_chunk").await["chunk"], "One ");
    thread.stop().await.ok();
    assert_eq!((socket.settled().await.as_str(), run.finish().await.text().as_str()), ("idle aborted_by_user", "One "));
}

#[tokio::test]
async fn a_socket_that_stops_reading_is_closed_and_holds_up_nobody() {
    let (app, thread) = started(app()).await;
    let flood = format!("{} ", "x".repeat(9_999)).repeat(1_600);
    let script = app.script([say(&format!("|{flood}|end"))]);
    let (mut stalled, mut reader) = (thread.watch("").await, thread.watch("").await);
    thread.say(&script).await;
    script.release();
    let mut read = 0;
    while read < flood.len() {
        read += reader.until("message_chunk").await["chunk"].as_str().unwrap().len();
    }
    // A viewer with this much waiting is allowed a second of silence, and its running out sends no event.
    tokio::time::sleep(Duration::from_millis(1500)).await;
    script.release();
    assert_eq!(reader.settled().await, "idle stop_on_response");
    assert_eq!(stalled.closed().await, Some(1013));
    assert_eq!(stalled.statuses(), ["idle", "running"]);
}

#[tokio::test]
async fn only_a_connection_that_asks_catches_up_on_the_reply_being_written() {
    let (app, thread) = started(app()).await;
    let script = held_run(&app, &thread).await;
    let sockets = [(thread.watch("").await, "two"), (thread.watch("catchUp=true").await, "One two")];
    script.release();
    for (mut socket, text) in sockets {
        socket.settled().await;
        assert_eq!(socket.joined("message_chunk", &thread.messages("").await[1]["id"]), text);
    }
}

#[tokio::test]
async fn s16_1_7_a_call_s_prompt_answer_start_and_end_are_events() {
    needs!("python3");
    let (app, thread) = started(app().with_work().agent("chat", "approve: [work]")).await;
    let mut socket = thread.watch("").await;
    let interrupts = thread.park(&app.script([raw_calls([("c1", "work", r#"{"label":"a"}"#)])])).await;
    thread.resume([answer(&interrupts[0], "once")]).await.ok();
    socket.find(|frame| frame["eventType"] == "tool_call_done").await;
    let (events, decision) = (socket.all("event"), thread.messages("").await[2]["decisions"][0].take());
    assert_eq!(
        each(&events, "/eventType"),
        json!(["interrupt", "interrupt_answered", "tool_call_started", "tool_call_done"])
    );
    let [start, done] = [
        json!({ "id": "c1", "name": "work", "progress": null }),
        json!({ "id": "c1", "name": "work", "status": "success" }),
    ];
    assert_eq!(each(&events, "/data"), json!([interrupts[0]["value"], decision, start, done]));
}

#[tokio::test]
async fn a_server_that_shuts_down_tells_its_sockets_to_reconnect() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    app.process.signal(Signal::TERM);
    assert_eq!(socket.closed().await, Some(1012));
}

#[tokio::test]
async fn each_of_many_viewers_gets_all_of_a_run_once_and_in_order_whenever_it_joins() {
    let (app, thread) = started(app()).await;
    let half = "word ".repeat(300);
    let (script, whole) = (app.script([say(&format!("{half}|{half}"))]), half.repeat(2));
    let (mut sockets, mut onlookers) = (Vec::new(), Vec::new());
    for _ in 0..30 {
        sockets.push(thread.watch("").await);
    }
    thread.say(&script).await;
    for _ in 0..5 {
        sockets.push(thread.watch("catchUp=true").await);
        onlookers.push(thread.client.attach(&thread.id).await);
    }
    script.release();
    thread.settled().await;

    for socket in &mut sockets {
        assert_eq!(status_line(&socket.ping().await.pop().unwrap()["status"]), "idle stop_on_response");
        let reply = socket.all("message_data").pop().unwrap();
        assert_eq!(socket.joined("message_chunk", &reply["message_id"]), whole);
    }
    for onlooker in onlookers {
        let onlooker = onlooker.finish().await;
        let state = onlooker.all("state").remove(0);
        let missed: String =
            state["turn"].as_array().unwrap().iter().filter_map(|frame| frame["data"].as_str()).collect();
        assert_eq!((missed + &onlooker.text(), onlooker.names().pop()), (whole.clone(), Some("done")));
    }

    // The last one goes on alone.
    let mut last = sockets.remove(0);
    drop(sockets);
    thread.say(&app.script([say("Alone now")])).await;
    last.settled().await;
    let reply = last.all("message_data").pop().unwrap();
    assert_eq!(last.joined("message_chunk", &reply["message_id"]), "Alone now");
}

#[tokio::test]
async fn each_of_many_sockets_is_told_of_a_deletion_or_a_shutdown() {
    let (app, deleted) = started(app()).await;
    let kept = deleted.client.create("chat").await;
    let (mut of_deleted, mut of_kept) = (Vec::new(), Vec::new());
    for _ in 0..20 {
        of_deleted.push(deleted.watch("").await);
        of_kept.push(kept.watch("").await);
    }
    deleted.delete("").await.ok();
    for socket in &mut of_deleted {
        assert_eq!(socket.closed().await, Some(1000));
    }
    app.process.signal(Signal::TERM);
    for socket in &mut of_kept {
        assert_eq!(socket.closed().await, Some(1012));
    }
}
