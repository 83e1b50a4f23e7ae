//! Runs over the Agent Protocol.

use everthread_testkit::*;
use futures_util::{StreamExt, stream::FuturesUnordered};

#[tokio::test]
async fn the_model_gets_the_rendered_prompt_and_the_history() {
    let prompt = "---\ntemperature: 0.5\n---\nYou serve {{ user.id }} of {{ params.shop }}.";
    let app = app().file("agents/shops/[shop]/agent.md", prompt).start().await;
    let (client, second) = (app.using("shops/[shop]"), app.script([]));
    let mut body = client.run_body("one");
    body["input"]["shop"] = "{{ leaf }}".into();
    client.post("/threads/t/runs/wait", body).await.ok();
    client.wait("t", &second).await.ok();
    let user = format!("user: {}", &*second);
    assert_eq!(second.history(), ["system: You serve local of {{ leaf }}.", "user: one", "assistant: ok", &user]);
    assert_eq!(second.requests()[0]["temperature"], 0.5);
}

#[tokio::test]
async fn a_reply_streams_as_it_is_written_and_ends_with_the_whole_state() {
    let app = app().start().await;
    let script = app.script([say("Two |words").thinking("Hm.")]);
    let mut stream = app.stream("t", &script).await;
    assert_eq!(stream.response.headers()["cache-control"], "no-cache, no-transform");
    assert_eq!(stream.response.headers()["x-accel-buffering"], "no");
    assert_eq!(stream.until("chunk").await, "Two ");
    assert_eq!(app.status("t").await, "busy");
    assert_eq!(app.transcript("t").await, [format!("Human: {}", &*script)]);

    script.release();
    let stream = stream.finish().await;
    let reply = &stream.output()["messages"][1];
    let usage = json!({ "input_tokens": 10, "output_tokens": 5, "total_tokens": 15 });
    let frames = [
        ("reasoning", json!("Hm.")),
        ("chunk", json!("Two ")),
        ("chunk", json!("words")),
        ("usage", json!({ "provider": "mock", "model": "m", "usage_metadata": usage })),
        ("message_end", json!({ "messageId": reply["kwargs"]["id"] })),
        ("done", json!({ "output": app.state("t").await["values"] })),
    ];
    assert_eq!(stream.frames, frames.map(|(name, data)| (name.to_owned(), data)));
    let kwargs = json!({
        "id": reply["kwargs"]["id"], "name": "model", "tool_calls": [], "invalid_tool_calls": [],
        "content": [{ "type": "reasoning", "reasoning": "Hm." }, { "type": "text", "text": "Two words" }],
        "additional_kwargs": {}, "response_metadata": { "model_provider": "mock", "model_name": "m" },
        "usage_metadata": usage,
    });
    let id = ["langchain_core", "messages", "AIMessage"];
    assert_eq!(*reply, json!({ "lc": 1, "type": "constructor", "id": id, "kwargs": kwargs }));
}

#[tokio::test]
async fn a_quiet_stream_is_pinged() {
    let app = app().config("[server]\nheartbeat = '20ms'").start().await;
    assert_eq!(app.stream("t", &app.script([say("|late")])).await.until(":").await, "ping");
}

#[tokio::test]
async fn any_input_becomes_messages() {
    let app = app().start().await;
    let history = json!([
        { "role": "system", "content": "Rule" }, { "role": "user", "content": [{ "type": "text", "text": "Q" }] },
        { "role": "tool", "content": "stray" }, { "role": "assistant", "content": "A" },
    ]);
    let cases = [
        (json!({ "messages": history }), &["System: Rule", "Human: Q", "AI: A"][..]),
        (json!({ "question": "Why?" }), &["Human: Why?"]),
        (json!({ "city": "Cork", "days": 2 }), &["Human: city: Cork\ndays: 2"]),
        (json!("Plain"), &["Human: Plain"]),
        (json!({ "messages": [{ "role": "User", "content": "Loud" }] }), &["Human: Loud"]),
        (json!({ "messages": [] }), &[]),
        (Value::Null, &[]),
    ];
    for (thread, (input, expected)) in cases.into_iter().enumerate() {
        let body = json!({ "route": "/chat#agent", "input": input });
        let output = app.post(&format!("/threads/{thread}/runs/wait"), body).await.ok();
        assert_eq!(transcript(&output), [expected, &["AI: ok"]].concat());
    }
}

#[tokio::test]
async fn an_image_is_kept_and_a_model_that_refuses_it_costs_one_turn_not_the_thread() {
    let app = app().start().await;
    let script = app.script([fail(400, "images are not supported")]);
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } });
    let content = json!([{ "type": "text", "text": *script }, image]);
    let body = json!({ "route": "/chat#agent", "input": { "messages": [{ "role": "user", "content": content }] } });
    assert!(app.post("/threads/t/runs/wait", body).await.message().contains("images are not supported"));
    assert_eq!(app.state("t").await["values"]["messages"][0]["kwargs"]["content"], content);
    assert_eq!(script.requests()[0]["messages"][1]["content"], content);

    let next = app.script([fail(400, "images are not supported").then(say("Fine"))]);
    app.wait("t", &next).await.ok();
    assert!(!next.requests()[1].to_string().contains("base64"));
}

#[tokio::test]
async fn of_many_runs_at_once_one_is_admitted() {
    let app = app().start().await;
    let script = app.script([say("|done")]);
    let mut attempts: FuturesUnordered<_> = (0..10).map(|_| app.wait("t", &script)).collect();
    for _ in 0..9 {
        assert_eq!(attempts.next().await.unwrap().code(), (409, "run_in_flight"));
    }
    assert_eq!(app.delete("/threads/t").await.code(), (409, "run_in_flight"));
    script.release();
    assert_eq!(transcript(&attempts.next().await.unwrap().ok()).len(), 2);
}

#[tokio::test]
async fn a_run_past_the_limit_is_refused_until_there_is_room() {
    let app = app().config("[limits]\nactive_runs = 1").start().await;
    let script = app.script([say("|done")]);
    let stream = app.stream("a", &script).await;
    let refused = app.wait("b", "hi").await;
    assert_eq!((refused.code(), refused.header("retry-after")), ((429, "too_many_runs"), "1"));
    assert_eq!(app.get("/threads/b").await.status, 404);
    script.release();
    stream.finish().await;
    app.wait("b", "hi").await.ok();
}

#[tokio::test]
async fn cancel_keeps_the_words_so_far_and_hangs_up_on_the_model() {
    let app = app().start().await;
    assert_eq!(app.cancel("t").await.code(), (404, "thread_not_found"));
    let script = app.script([say("Half |never")]);
    let mut stream = app.stream("t", &script).await;
    stream.until("chunk").await;
    script.until_paused(1).await;

    assert_eq!(app.cancel("t").await.ok(), json!({ "status": "interrupted", "thread_id": "t" }));
    assert_eq!(app.status("t").await, "interrupted");
    assert_eq!(*stream.finish().await.output(), json!({ "cancelled": true }));
    script.until_paused(0).await;
    assert_eq!(app.cancel("t").await.code(), (409, "no_run_in_flight"));
    assert_eq!(transcript(&app.wait("t", &app.script([])).await.ok())[1], "AI: Half ");
}

#[tokio::test]
async fn a_cancelled_wait_is_a_conflict() {
    let app = app().start().await;
    let script = app.script([say("|never")]);
    let cancel = async {
        script.until_paused(1).await;
        app.cancel("t").await.ok()
    };
    assert_eq!(tokio::join!(app.wait("t", &script), cancel).0.code(), (409, "run_cancelled"));
}

#[tokio::test]
async fn a_disconnect_leaves_the_run_going() {
    let app = app().start().await;
    let script = app.script([say("Still |here")]);
    app.stream("t", &script).await.until("chunk").await;
    script.release();
    assert_eq!(app.settled("t").await[1], "AI: Still here");
}

#[tokio::test]
async fn a_model_failure_is_told_in_its_own_words_and_frees_the_thread() {
    let app = app().start().await;
    let failed = app.wait("t", &app.script([fail(400, "no such model")])).await;
    assert_eq!((failed.status, &failed.json["error"]["kind"]), (500, &json!("execution_error")));
    assert!(failed.message().contains("no such model"));
    let retried = app.stream("t", &app.script([fail(503, "busy").then(say("Back"))])).await.finish().await;
    assert_eq!(retried.text(), "Back");
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_neither_repeated_nor_kept() {
    let app = app().start().await;
    let script = app.script([say("Once only").broken_off()]);
    let stream = app.stream("t", &script).await.finish().await;
    assert_eq!((stream.text().as_str(), script.requests().len()), ("Once only", 1));
    assert!(stream.output()["error"].is_string());
    assert_eq!(app.transcript("t").await.len(), 1);
}

#[tokio::test]
async fn a_repeated_idempotency_key_joins_the_first_run() {
    let mut app = app().start().await;
    let script = app.script([say("Said |once")]);
    let keyed = app.with_header("idempotency-key", "k");
    let mut first = keyed.stream("t", &script).await;
    first.until("chunk").await;
    let during = keyed.stream("t", &script).await;
    script.release();
    let (first, during) = (first.finish().await, during.finish().await);
    assert_eq!((during.text(), during.output()), (first.text(), first.output()));

    app.wait("t", &app.script([])).await.ok();
    app.crash().await;
    let keyed = app.with_header("idempotency-key", "k");
    assert_eq!(keyed.wait("t", &script).await.ok(), *first.output());
    assert_eq!(keyed.stream("t", &script).await.finish().await.text(), "Said once");
    assert_eq!(keyed.wait("t", "other").await.code(), (422, "idempotency_key_reused"));
    assert_eq!(script.requests().len(), 1);
}
