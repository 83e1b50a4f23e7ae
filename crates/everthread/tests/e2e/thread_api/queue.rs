//! §12.7 and §15: messages that arrive during a run, and what a stop, a failure or a crash does to them.

use super::*;

#[tokio::test]
async fn s12_7_9_queued_messages_are_pending_and_last_until_they_join_in_order() {
    let (app, thread) = started(app()).await;
    let mut socket = thread.watch("").await;
    let (running, last) = (held_run(&app, &thread).await, app.script([say("Both")]));
    let id = thread.say("first").await;
    thread.say(&last).await;
    assert!(
        thread.transcript().await.ends_with(&["user (pending): first".into(), format!("user (pending): {}", &*last)])
    );
    let queued = thread.messages("limit=1&offset=1").await.remove(0);
    assert_eq!(thread.client.wait(&thread.id, "hi").await.code(), (409, "run_in_flight"));

    running.release();
    socket.settled().await;
    let expected = [&user(&running), "assistant: One two", "user: first", &user(&last), "assistant: Both"];
    let messages = thread.messages("").await;
    assert_eq!(lines(&messages), expected);
    assert_eq!((last.requests().len(), last.history()[1..].join("\n")), (1, expected[..4].join("\n")));
    assert_eq!(socket.versions(&id), [queued, messages[2].clone()]);
    assert!(messages.is_sorted_by(|a, b| a["created_at"].as_u64() < b["created_at"].as_u64()));
    assert_eq!(socket.statuses(), ["idle", "running", "idle stop_on_response"]);
}

#[tokio::test]
async fn s12_7_a_queued_message_joins_after_the_results_and_before_the_next_model_call() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    let (first, second) = (app.script([call("work", json!({ "label": "a", "hold": true }))]), app.script([]));
    thread.say(&first).await;
    app.until_started("a").await;
    thread.send(json!({ "role": "system", "content": "Note." })).await.ok();
    thread.say(&second).await;
    app.let_go("a");
    thread.settled().await;
    assert_eq!(second.history()[3..], ["tool: did a", "user: Note.", &user(&second)]);
    assert_eq!(first.requests().len(), 1);
}

#[tokio::test]
async fn s12_5_7_the_queue_survives_a_crash() {
    let (mut app, thread) = started(app()).await;
    let last = app.script([say("Caught up")]);
    held_run(&app, &thread).await;
    let ids = [thread.say("first").await, thread.say(&last).await];
    app.crash().await;

    let thread = app.user("alice").thread(&thread.id);
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert!(last.history().ends_with(&[user("first"), user(&last)]));
    let messages = thread.messages("limit=3").await;
    assert_eq!((each(&messages[..2], "/id"), &messages[2]["content"]), (json!(ids), &json!("Caught up")));
}

#[tokio::test]
async fn no_message_is_left_behind_by_a_run_that_is_settling() {
    let (_app, thread) = started(app()).await;
    let mut ids = Vec::new();
    for n in 0..40 {
        ids.push(thread.say(&n.to_string()).await);
    }
    assert_eq!(thread.settled().await, "idle stop_on_response");
    let messages = thread.messages("").await;
    assert_eq!(each(messages.iter().filter(|message| message["role"] == "user"), "/id"), json!(ids));
    assert_eq!(lines(&messages).pop().unwrap(), "assistant: ok");
}

#[tokio::test]
async fn a_queued_system_message_joins_the_history_and_asks_for_no_answer() {
    let (app, thread) = started(app()).await;
    let running = held_run(&app, &thread).await;
    thread.send(json!({ "role": "system", "content": "Note." })).await.ok();
    running.release();
    thread.settled().await;
    assert_eq!(thread.transcript().await[1..], ["assistant: One two", "system: Note."]);
}

#[tokio::test]
async fn a_failure_with_messages_queued_goes_on_to_them() {
    let (app, thread) = started(app()).await;
    let failing = app.script([say("One |two").broken_off()]);
    let mut socket = thread.watch("").await;
    thread.say(&failing).await;
    socket.until("message_chunk").await;
    thread.say(&app.script([say("Recovered")])).await;
    failing.release();
    assert_eq!(thread.settled().await, "idle stop_on_response");
    assert_eq!(thread.transcript().await.pop().unwrap(), "assistant: Recovered");
}

#[tokio::test]
async fn a_full_queue_is_429_until_it_has_room() {
    let (app, thread) = started(app().config("[limits]\nqueued_messages = 2")).await;
    let running = held_run(&app, &thread).await;
    let retrying = thread.client.with_header("idempotency-key", "k").thread(&thread.id);
    let ids = [thread.say("a").await, retrying.say("b").await];
    let refused = thread.try_say("c").await;
    assert!(refused.refusal() == 429 && refused.message().contains("queued_messages"), "{}", refused.json);
    assert_eq!(retrying.say("b").await, ids[1]);
    running.release();
    thread.settled().await;
    thread.turn("d").await;
    assert_eq!(thread.transcript().await[2..], ["user: a", "user: b", "assistant: ok", "user: d", "assistant: ok"]);
}

#[tokio::test]
async fn s15_1_2_4_5_a_stop_keeps_what_was_said_and_leaves_the_queue_unanswered() {
    let (mut app, thread) = started(app()).await;
    let (running, queued) = (held_run(&app, &thread).await, app.script([]));
    thread.say(&queued).await;
    let stopped = thread.stop().await;
    assert_eq!((stopped.status, stopped.json), (200, json!({ "status": "stopped" })));
    assert_eq!(status_line(&thread.status().await), "idle aborted_by_user");
    running.until_paused(0).await;

    app.crash().await;
    let thread = app.user("alice").thread(&thread.id);
    assert_eq!(thread.settled().await, "idle aborted_by_user");
    assert_eq!(thread.transcript().await, [&user(&running), "assistant: One ", &user(&queued)]);
    assert!(queued.requests().is_empty());
    assert_eq!(thread.turn("go on").await, "idle stop_on_response");
}

#[tokio::test]
async fn s15_2_5_a_stop_closes_a_running_call_with_an_error() {
    needs!("python3");
    let (app, thread) = started(app().with_work()).await;
    thread.say(&app.script([call("work", json!({ "label": "a", "hold": true }))])).await;
    app.until_started("a").await;
    thread.stop().await.ok();
    assert_eq!(each(&thread.messages("").await, "/tool_status"), json!([null, null, "error"]));
    assert_eq!(status_line(&thread.status().await), "idle aborted_by_user");
}

#[tokio::test]
async fn s15_3_4_stopping_a_thread_that_is_new_idle_failed_or_parked_changes_nothing() {
    let (app, thread) = started(app().agent("chat", "tools: [runBash]")).await;
    for step in [None, Some(say("Hi")), Some(fail(400, "no")), Some(call("runBash", json!({ "command": "echo a" })))] {
        if let Some(step) = step {
            thread.turn(&app.script([step])).await;
        }
        let read = async || (thread.get("").await.ok(), thread.messages("").await, thread.interrupts().await);
        let (before, mut socket) = (read().await, thread.watch("").await);
        socket.ping().await;
        assert_eq!(thread.stop().await.ok(), json!({ "status": "stopped" }));
        assert_eq!((read().await, socket.ping().await), (before, vec![]));
    }
}

#[tokio::test]
async fn a_message_that_a_crash_cut_short_is_generated_again_under_its_id() {
    let (mut app, thread) = started(app()).await;
    let (script, mut socket) = (app.script([say("Lost |words").then(say("|Fresh words"))]), thread.watch("").await);
    thread.say(&script).await;
    let id = socket.until("message_chunk").await["message_id"].take();
    app.crash().await;

    let thread = app.user("alice").thread(&thread.id);
    eventually("the model is asked again", async || script.requests().len() == 2).await;
    script.until_paused(1).await;
    let mut socket = thread.watch("").await;
    script.release();
    socket.settled().await;
    assert_eq!(socket.statuses(), ["running", "idle stop_on_response"]);
    let first = socket.frames.iter().find(|frame| frame["message_id"] == id).unwrap();
    assert!(first["type"] == "message_data" && text_of(&first["data"]["content"]).is_empty(), "{first}");
    assert_eq!(socket.joined("message_chunk", &id), "Fresh words");
    assert_eq!(each(&thread.messages("").await[1..], "/id"), json!([id]));
}
