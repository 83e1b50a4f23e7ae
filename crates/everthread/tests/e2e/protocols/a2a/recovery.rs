//! Tasks outlive their streams and their servers.

use super::*;

#[tokio::test]
async fn a_task_goes_on_after_a_crash() {
    let mut app = app().agent("chat", TOOLS).start().await;
    let chat = peer(&app, "chat");
    let parked = chat.say(&app.script([calls([write("a")]), say("Written.")])).await;
    let script = app.script([say("Stale |words").then(say("Fresh |words"))]);
    let (_lost, task) = chat.stream_until("SendStreamingMessage", saying(&script, json!({})), "Stale ").await;
    app.crash().await;

    let chat = peer(&app, "chat");
    let (stream, _) = chat.stream_until("SubscribeToTask", json!({ "id": task["id"] }), "Fresh ").await;
    script.until_paused(1).await;
    script.release();
    assert_is(&folded(&stream.finish().await), "COMPLETED", "Fresh words");
    assert_is(&chat.reply(&parked, "approve").await, "COMPLETED", "Written.");
}

#[tokio::test]
async fn another_replica_streams_a_task_from_mid_reply_and_takes_it_over() {
    needs_postgres!();
    let app = app().on_postgres().start().await;
    let (_process, other) = app.replica().await;
    let (near, far) = (peer(&app, "chat"), peer(&other, "chat"));

    let script = app.script([say("One |two")]);
    let (_, task) = near.stream_until("SendStreamingMessage", saying(&script, json!({})), "One ").await;
    let (stream, _) = far.stream_until("SubscribeToTask", json!({ "id": task["id"] }), "").await;
    assert_is(&folded(&stream), "WORKING", "One ");
    script.release();
    assert_is(&folded(&stream.finish().await), "COMPLETED", "One two");

    let script = app.script([say("Stale |words").then(say("Fresh."))]);
    let first = saying(&script, json!({}));
    let (_, task) = near.stream_until("SendStreamingMessage", first.clone(), "Stale ").await;
    let (stream, _) = far.stream_until("SubscribeToTask", json!({ "id": task["id"] }), "Stale ").await;
    app.process.signal(Signal::KILL);
    assert_is(&far.send(first).await, "COMPLETED", "Fresh.");
    let stream = stream.finish().await;
    assert_eq!(stream.all("data").pop().unwrap()["error"]["data"][0]["metadata"]["code"], "handover");
    assert_eq!(text(&folded(&stream)), "", "the lost reply is taken back");
}
