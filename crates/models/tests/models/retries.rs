//! Trying again, and trying the next model.

use std::time::{Duration, Instant, SystemTime};

use everthread_app::{Api, Secret};
use everthread_models::{Completion, ErrorKind::*};
use serde_json::json;

use crate::{
    kit::*,
    server::{Answer, Server, Step},
};

fn busy(header: &str) -> Answer {
    Answer::status(429, &[header], "busy")
}

async fn tries(answers: impl IntoIterator<Item = Answer>) -> (Outcome, usize) {
    let (outcome, bodies) = ask().attempts(3).answered(answers).await;
    (outcome, bodies.len())
}

#[tokio::test]
async fn a_passing_fault_before_any_output_is_retried_after_a_pause() {
    let faults = [
        Answer::status(503, &[], "down"),
        busy("retry-after: soon"),
        Answer(vec![Step::HangUp]),
        Answer::open().send(word("")).then(Step::HangUp),
        Answer::ok(delta(json!({ "tool_calls": [{ "id": "a", "function": { "name": "f" } }] }))),
        Answer::ok(event(json!({ "error": { "type": "overloaded_error" } }))),
        Answer::ok(finish("stop") + DONE),
    ];
    let runs = faults.map(|fault| {
        tokio::spawn(async {
            let started = Instant::now();
            (tries([fault, says("ok")]).await, started.elapsed() >= Duration::from_millis(500))
        })
    });
    for run in runs {
        assert_eq!(run.await.unwrap(), ((said("ok"), 2), true));
    }
}

#[tokio::test]
async fn the_sink_hears_of_each_new_try_without_the_key() {
    let down = Answer::status(503, &[], "down for sk-secret-key");
    let (first, spare) = (Server::start([busy("retry-after-ms: 300"), down]).await, Server::start([says("ok")]).await);
    let ask = ask().attempts(3).with(|ask| ask.provider.api_key = Some(Secret::new("sk-secret-key")));
    let (outcome, sink) = ask.of(&[ask.model(&first.url), ask.model(&spare.url)]).await;
    let (reasons, waits): (Vec<_>, Vec<_>) = sink.retries.into_iter().unzip();
    assert_eq!(outcome, said("ok"));
    assert_eq!(reasons, ["p/m: busy", "p/m: down for [hidden]", "p/m: down for [hidden]"]);
    assert!(waits[0] <= Duration::from_millis(300) && waits[1] >= Duration::from_secs(1), "{waits:?}");
    assert_eq!(waits[2], Duration::ZERO);
    assert_eq!(ask.with(|ask| ask.provider.attempts = 1).at(&first.url).await.1.retries, []);
}

#[tokio::test]
async fn attempts_are_limited() {
    assert_eq!(tries([busy("retry-after: 0")]).await, (failed(RateLimit, "busy"), 3));
}

#[tokio::test]
async fn what_would_fail_again_is_not_retried() {
    for (status, words, kind) in [
        (400, "no", BadRequest),
        (401, "no", Auth),
        (429, "insufficient_quota", Quota),
        (500, "context size", ContextOverflow),
    ] {
        assert_eq!(tries([Answer::status(status, &[], words), says("ok")]).await, (failed(kind, words), 1));
    }
}

#[tokio::test]
async fn the_services_own_word_decides_on_a_retry() {
    let advised = |status, advice| [Answer::status(status, &[&format!("x-should-retry: {advice}")], "no"), says("ok")];
    assert_eq!(tries(advised(400, true)).await, (said("ok"), 2));
    for (status, kind) in [(503, Outage), (429, RateLimit), (409, BadRequest)] {
        assert_eq!(tries(advised(status, false)).await, (failed(kind, "no"), 1));
    }
}

#[tokio::test]
async fn a_conflict_is_retried_where_the_makers_own_client_does_so() {
    for (api, requests) in [(Api::OpenAiChat, 2), (Api::OpenAiResponses, 2), (Api::Anthropic, 2), (Api::Gemini, 1)] {
        let ask = ask().attempts(2).with(|ask| ask.provider.api = api.clone());
        assert_eq!(ask.answered([Answer::status(409, &[], "no")]).await.1.len(), requests, "{api:?}");
    }
}

#[tokio::test]
async fn a_gateway_that_advises_responses_and_lacks_them_is_quoted_both_times() {
    let (advice, absent) = (Answer::status(400, &[], "Use /v1/responses."), Answer::status(404, &[], "No route"));
    assert_eq!(tries([advice, absent]).await, (failed(BadRequest, "Use /v1/responses. Over /responses: No route"), 2));
}

#[tokio::test]
async fn a_wait_of_up_to_a_minute_is_honoured_and_a_longer_one_fails() {
    let date = |date| format!("retry-after: {}", httpdate::fmt_http_date(date));
    let started = Instant::now();
    let preferring_ms = Answer::status(429, &["retry-after: 99", "retry-after-ms: 100"], "busy");
    assert_eq!(tries([preferring_ms, busy(&date(SystemTime::UNIX_EPOCH)), says("ok")]).await, (said("ok"), 3));
    assert!(started.elapsed() >= Duration::from_millis(100));

    let in_body = json!({ "error": { "message": "busy", "details": [{ "retryDelay": "61s" }] } });
    let later = date(SystemTime::now() + Duration::from_hours(1));
    let headers = ["retry-after: 61", "retry-after: 1e99", "retry-after-ms: 60001", &later];
    for answer in headers.map(busy).into_iter().chain([Answer::status(429, &[], in_body)]) {
        assert_eq!(tries([answer, says("ok")]).await, (failed(RateLimit, "busy"), 1));
    }
}

#[tokio::test]
async fn a_malformed_call_is_retried_with_one_hint() {
    let body = json!({ "error": { "code": "tool_use_failed", "message": "bad call", "failed_generation": "<f>{" } });
    let groq = Answer::status(400, &[], body);
    let gemini = Answer::ok(finish("function_call_filter: MALFORMED_FUNCTION_CALL") + DONE);
    let (outcome, bodies) = ask().attempts(3).answered([groq.clone(), gemini, says("ok")]).await;
    let hint = "Your last tool call could not be read. Use only the tools listed, with arguments that are one valid \
                JSON object matching the tool's schema, or answer in text.";
    let [hi, hint] = ["hi", hint].map(|content| json!({ "role": "user", "content": content }));
    let sent: Vec<_> = bodies.iter().map(|body| body["messages"].clone()).collect();
    assert_eq!((outcome, sent), (said("ok"), vec![json!([hi]), json!([hi, hint]), json!([hi, hint])]));
    assert_eq!(tries([groq]).await, (failed(MalformedCall, "bad call"), 3));
}

#[tokio::test]
async fn after_output_there_is_neither_a_retry_nor_a_fallback() {
    let server = Server::start([Answer::ok(word("a")), says("ok")]).await;
    let ask = ask().attempts(3);
    let (outcome, sink) = ask.of(&[ask.model(&server.url), ask.model(&server.url)]).await;
    assert_eq!(outcome, failed(Outage, "the stream ended before the reply was finished"));
    assert_eq!((sink.texts(), server.bodies().len()), (vec!["a"], 1));
}

#[tokio::test]
async fn a_list_falls_back_only_when_a_model_is_unavailable() {
    let spare = Server::start([says("ok")]).await;
    let spare = ask().with(|ask| ask.provider.name = "spare".into()).model(&spare.url);
    let fell_back = Ok(Completion { provider: "spare".into(), ..completion([text("ok")]) });
    let unavailable = [503, 429, 402, 401].map(|status| (status, fell_back.clone()));
    for (status, outcome) in
        unavailable.into_iter().chain([(400, failed(BadRequest, "x")), (413, failed(ContextOverflow, "x"))])
    {
        let first = Server::start([Answer::status(status, &[], "x")]).await;
        assert_eq!(ask().of(&[ask().model(&first.url), spare.clone()]).await.0, outcome, "{status}");
    }
    assert_eq!(ask().of(&[]).await.0.unwrap_err().message, "the list of models is empty");
}
