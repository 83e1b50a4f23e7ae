//! A client that comes back gets the rest, on any replica and after a crash.

use everthread_testkit::*;

use super::*;

fn tuples(text: &str) -> Value {
    run(text, json!({ "stream_mode": ["messages-tuple", "values"] }))
}

/// Comes back as the SDKs do, with no modes.
async fn rejoin(client: &Client, first: &Sse) -> Sse {
    let location = first.response.headers()["location"].to_str().unwrap();
    let request = client.request(Method::GET, &format!("/langgraph{location}"));
    Sse::open(request.header("last-event-id", first.last_id.as_ref().unwrap())).await
}

#[tokio::test]
async fn both_apis_go_on_in_mid_reply_on_another_replica() {
    needs_postgres!();
    let app = app().on_postgres().start().await;
    let (_process, other) = app.replica().await;
    let script = app.script([say("Über |den Wol|ken.").thinking("Hm.")]);
    let mut first = stream(&app, tuples(&script)).await;
    let mut events = listen(&app, json!({ "channels": ["messages", "lifecycle"] })).await;
    first.until_true(|first| streamed(first) == "Über ").await;
    events.until_true(|events| streamed(events) == "Über ").await;
    script.release();
    script.until_paused(1).await;

    let since = &events.frames.last().unwrap().1["seq"];
    let mut later = listen(&other, json!({ "channels": ["messages", "lifecycle"], "since": since })).await;
    let mut rest = rejoin(&other, &first).await;
    rest.until_true(|rest| streamed(rest) == "den Wol").await;
    script.release();
    let rest = rest.finish().await;
    assert_eq!((streamed(&rest), rest.names()), ("den Wolken.".into(), vec!["messages", "values"]));
    later.until_true(|later| lifecycle(later) == ["completed"]).await;
    assert_eq!(streamed(&later), "den Wolken.");

    // Once the run is over, it is the same again.
    assert_eq!(streamed(&rejoin(&other, &first).await.finish().await), "den Wolken.");
    assert_eq!(rejoin(&other, &rest).await.finish().await.frames, []);
}

#[tokio::test]
async fn an_event_has_one_id_live_and_replayed_whatever_the_channels() {
    let app = app().agent("chat", "tools: [writeFile]").start().await;
    let all = json!({ "channels": ["values", "checkpoints", "lifecycle", "messages", "tools", "updates"] });
    let is_over = |events: &Sse| lifecycle(events).contains(&"completed");
    let mut live = listen(&app, all.clone()).await;
    let write = call("writeFile", json!({ "path": "a", "content": "b" }));
    wait(&app, run(&app.script([write, say("It is written.")]), json!({}))).await.ok();
    live.until_true(is_over).await;

    let told = |events: &Sse, method: Option<&[&str]>| {
        let frames = events.all("event").into_iter();
        let frames =
            frames.filter(|frame| method.is_none_or(|methods| methods.iter().any(|it| frame["method"] == *it)));
        Vec::from_iter(frames.map(|frame| (frame["event_id"].clone(), frame["params"]["data"].clone())))
    };
    let some = ["lifecycle", "tools"];
    for (subscription, methods) in [(all, None), (json!({ "channels": some }), Some(&some[..]))] {
        let mut replayed = listen(&app, subscription).await;
        replayed.until_true(is_over).await;
        assert_eq!(told(&replayed, None), told(&live, methods));
    }

    // A client that was away for more than the latest run says so with `since`.
    wait(&app, run(&app.script([say("Second.")]), json!({}))).await.ok();
    let mut away =
        listen(&app, json!({ "channels": ["messages", "lifecycle"], "since": live.all("event")[0]["seq"] })).await;
    away.until_true(|away| lifecycle(away) == ["completed", "running", "completed"]).await;
    assert_eq!(streamed(&away), "It is written.Second.");
}

#[tokio::test]
async fn after_a_crash_no_word_comes_twice_and_another_text_replaces_the_half() {
    let mut app = app().start().await;
    for (anew, deltas, names) in [
        ("It is sunny.", "sunny.", &["messages", "values"][..]),
        ("No.", "", &["metadata", "messages", "values"]),
        ("Well, it rains today.", "", &["metadata", "messages", "values"]),
    ] {
        let mut first = stream(&app, tuples(&app.script([say("It is |lost").then(say(anew))]))).await;
        first.until_true(|first| streamed(first) == "It is ").await;
        app.crash().await;
        let run = first.response.headers()["content-location"].to_str().unwrap();
        let values = app.get(&format!("/langgraph{run}/join")).await.ok();
        assert_eq!(said(&values).pop().unwrap(), format!("ai: {anew}"));

        let rest = rejoin(&app, &first).await.finish().await;
        assert_eq!((streamed(&rest).as_str(), &rest.names()[..]), (deltas, names));
        assert!(!deltas.is_empty() || rest.all("messages")[0][0]["content"] == anew);
    }
}

#[tokio::test]
async fn a_server_that_stops_breaks_the_stream_so_that_the_client_comes_back() {
    let app = app().config("[server]\ndrain = '1ms'").start().await;
    let mut first = stream(&app, tuples(&app.script([say("So far |never")]))).await;
    first.until("messages").await;
    app.process.signal(Signal::TERM);
    assert!(first.response.bytes().await.is_err());
}
