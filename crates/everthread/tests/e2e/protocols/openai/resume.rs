//! A client that comes back to a response in the background.

use everthread_testkit::*;

use super::*;

fn number(event: &Value) -> u64 {
    event["sequence_number"].as_u64().unwrap()
}

/// Starts a response in the background, and reads it until its model has paused after "two ".
async fn until_paused(app: &TestApp, script: &Script) -> Sse {
    let mut sent = stream(app, RESPONSES, asking(script, json!({ "background": true }))).await;
    sent.until_true(|sent| deltas(sent).ends_with("two ")).await;
    sent
}

/// Streams what follows these frames.
async fn resume(client: &Client, seen: &[(String, Value)]) -> Sse {
    let query = format!("?stream=true&starting_after={}", number(&seen.last().unwrap().1));
    Sse::open(client.request(Method::GET, &path_of(&seen[0].1["response"], &query))).await
}

#[tokio::test]
async fn a_stream_resumes_after_any_of_its_events_and_after_a_crash() {
    needs!("python3");
    let mut app = with_tools(app()).start().await;
    let steps = [call("work", json!({ "label": "a" })).thinking("Let me see."), say("One two |thrée").thinking("Hm.")];
    let script = app.script(steps);
    let live = until_paused(&app, &script).await;
    script.release();
    let frames = live.finish().await.frames;
    assert!(frames.is_sorted_by(|(_, first), (_, second)| number(first) < number(second)));
    for count in 1..=frames.len() {
        assert_eq!(resume(&app, &frames[..count]).await.finish().await.frames, frames[count..], "after {count}");
    }
    let counted = app.get(&path_of(&frames[0].1["response"], "?stream=true&starting_after=3")).await;
    assert_eq!((counted.status, &counted.json["error"]["param"]), (400, &json!("starting_after")));

    let same = app.script([say("One two |never").then(say("One two three"))]);
    let other = app.script([say("One two |never").then(say("Quite another text"))]);
    let seen = [until_paused(&app, &same).await.frames, until_paused(&app, &other).await.frames];
    app.crash().await;
    for (seen, (more, whole)) in seen.iter().zip([("three", "One two three"), ("", "Quite another text")]) {
        let rest = resume(&app, seen).await.finish().await;
        let item = &seen.last().unwrap().1["item_id"];
        assert_has(&rest.all("response.output_text.done")[0], json!({ "text": whole, "item_id": item }));
        assert_eq!((deltas(&rest).as_str(), output_text(&last_response(&rest)).as_str()), (more, whole));
    }
}

#[tokio::test]
async fn a_stream_resumes_on_another_replica_and_outlives_the_first() {
    needs_postgres!();
    let app = app().on_postgres().start().await;
    let (_process, other) = app.replica().await;
    let script = app.script([say("One two |three |never").then(say("Written anew"))]);
    let seen = until_paused(&app, &script).await.frames;
    let mut rest = resume(&other, &seen).await;
    script.release();
    assert_eq!(rest.until("response.output_text.delta").await["delta"], "three ");

    app.process.signal(Signal::KILL);
    assert_eq!(rest.until("error").await["error"]["code"], "handover");
    let rest = resume(&other, &[seen, rest.frames].concat()).await.finish().await;
    let response = last_response(&rest);
    assert_eq!((deltas(&rest).as_str(), output_text(&response).as_str()), ("", "Written anew"));
    assert_eq!(other.get(&path_of(&response, "")).await.ok(), response);
}
