//! What is read from replies and errors. `read` splits each fixture at every byte.

use everthread_core::message::{Finish, Part, Usage};
use everthread_models::{Completion, ErrorKind::*};

use super::*;

async fn read(body: impl AsRef<[u8]>) -> Outcome {
    claude().read(body).await.0
}

#[tokio::test]
async fn text_is_streamed_past_pings_and_kinds_that_are_new() {
    let hosted = json!({ "type": "server_tool_use", "id": "s", "name": "web_search", "input": {} });
    let body = named(json!({ "type": "ping" }))
        + &named(json!({ "type": "novelty" }))
        + &block(0, hosted, [json!({ "type": "input_json_delta", "partial_json": "{}" })])
        + &writes(1, &["5 €", "", " 🫖"])
        + &stops("end_turn");
    let (outcome, sink) = claude().read(body).await;
    assert_eq!((outcome, sink.texts()), (said("5 € 🫖"), vec!["5 €", " 🫖"]));
}

#[tokio::test]
async fn a_call_without_arguments_is_kept_and_goes_back_with_an_empty_object() {
    let body = uses(0, "a", &["", r#"{"x""#, ":1}"]) + &uses(1, "b", &[""]) + &uses(2, "c", &[]) + &stops("tool_use");
    let parts = read(body).await.unwrap().parts;
    assert_eq!(parts, [call("a", "f", r#"{"x":1}"#), call("b", "f", ""), call("c", "f", "")]);
    let calls = [tool_use("a", "f", json!({ "x": 1 })), tool_use("b", "f", json!({})), tool_use("c", "f", json!({}))];
    assert_eq!(sent(claude_after(round("p", parts))).await["messages"][1]["content"], json!(calls));
}

#[tokio::test]
async fn signed_thinking_goes_back_unchanged_and_in_order_to_its_issuer_only() {
    let redacted = json!({ "type": "redacted_thinking", "data": "R" });
    let body = [
        thinks(0, "hm é", "S1"),
        writes(1, &[""]),
        block(2, redacted.clone(), []),
        writes(3, &["é"]),
        thinks(4, "", "S2"),
        thinks(5, " unsigned", ""),
        writes(6, &["b"]),
        uses(7, "c", &[]),
        stops("tool_use"),
    ];
    let parts = read(body.concat()).await.unwrap().parts;
    assert_eq!(parts[..3], [thought("hm é unsigned"), text("éb"), call("c", "f", "")]);

    let used = tool_use("c", "f", json!({}));
    let own = json!([
        thinking_block("hm é", "S1"),
        redacted,
        text_block("é"),
        thinking_block("", "S2"),
        text_block("b"),
        used
    ]);
    assert_eq!(sent(claude_after(round("p", parts.clone()))).await["messages"][1]["content"], own);

    let mut other_model = round("p", parts.clone());
    other_model[1].reply.as_mut().unwrap().model = "other".into();
    for history in [round("other", parts.clone()), other_model] {
        assert_eq!(sent(claude_after(history)).await["messages"][1]["content"], json!([text_block("éb"), used]));
    }
    let over_another_api = ask_after(round("p", parts)).body().await;
    let plain = json!({ "role": "assistant", "content": "éb", "tool_calls": [wire_call("c", "f", "{}")] });
    assert_eq!(over_another_api["messages"][1], plain);
}

#[tokio::test]
async fn usage_is_a_running_total_whose_input_includes_the_cache() {
    let first = json!({ "input_tokens": 5, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 30, "output_tokens": 1 });
    let last = json!({ "input_tokens": 5, "cache_read_input_tokens": null, "output_tokens": 20, "output_tokens_details": { "thinking_tokens": 7 } });
    let body =
        named(json!({ "type": "message_start", "message": { "content": [], "stop_reason": null, "usage": first } }))
            + &writes(0, &["a"])
            + &named(json!({ "type": "message_delta", "delta": {}, "usage": last }))
            + &stops("end_turn");
    let usage = Usage { input: 135, output: 20, cache_read: 100, cache_write: 30, reasoning: 7 };
    assert_eq!(read(body).await, Ok(Completion { usage: Some(usage), ..completion([text("a")]) }));
}

#[tokio::test]
async fn an_unstreamed_reply_is_read_too() {
    let content = [thinking_block("hm", "S"), tool_use("a", "f", json!({ "x": 1 }))];
    let layout = Part::Replay(json!({ "anthropic": [content[0], { "type": "call" }] }));
    let body = json!({ "type": "message", "content": content, "stop_reason": "tool_use" });
    assert_eq!(read(body.to_string()).await, Ok(completion([thought("hm"), call("a", "f", r#"{"x":1}"#), layout])));
}

#[tokio::test]
async fn each_stop_reason_has_its_outcome() {
    let cut = Ok(Completion { finish: Finish::Length, ..completion([text("a")]) });
    let stopped = |kind, reason| failed(kind, &format!("the model stopped with the reason `{reason}`"));
    let full = "model_context_window_exceeded";
    for (body, outcome) in [
        (writes(0, &["a"]) + &stops("pause_turn"), said("a")),
        (writes(0, &["a"]) + &uses(1, "c", &[]) + &stops("max_tokens"), cut.clone()),
        (writes(0, &["a"]) + &stops(full), cut),
        (stops(full), stopped(ContextOverflow, full)),
        (uses(0, "c", &[]) + &stops("schema_enforcement_failed"), stopped(MalformedCall, "schema_enforcement_failed")),
        (writes(0, &["a"]), failed(Outage, "the stream ended before the reply was finished")),
    ] {
        assert_eq!(read(body).await, outcome);
    }
    let delta = json!({ "stop_reason": "refusal", "stop_details": { "explanation": "No." } });
    let refused = read(named(json!({ "type": "message_delta", "delta": delta }))).await;
    assert_eq!(refused, failed(BadRequest, "the model stopped with the reason `refusal`: No."));
}

#[tokio::test]
async fn an_overload_inside_the_stream_is_retried_only_before_any_output() {
    let overload = named(json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }));
    assert_eq!(read(&overload).await, failed(Outage, "Overloaded"));
    let wordless = named(json!({ "type": "error", "error": { "type": "overloaded_error" } }));
    let (outcome, bodies) = claude().attempts(2).answered([Answer::ok(writes(0, &[""]) + &wordless), ok()]).await;
    assert_eq!((outcome, bodies.len()), (said("ok"), 2));
    let (outcome, bodies) = claude().attempts(2).answered([Answer::ok(writes(0, &["a"]) + &overload), ok()]).await;
    assert_eq!((outcome, bodies.len()), (failed(Outage, "Overloaded"), 1));
}

#[tokio::test]
async fn an_error_is_known_by_its_words() {
    let invalid = "invalid_request_error";
    for (status, label, message, kind) in [
        (529, "overloaded_error", "Overloaded", Outage),
        (429, "rate_limit_error", "Too many input tokens per minute", RateLimit),
        (401, "authentication_error", "invalid x-api-key", Auth),
        (400, invalid, "Your credit balance is too low", Quota),
        (400, invalid, "You have reached your specified API usage limits.", Quota),
        (400, invalid, "prompt is too long: 200001 tokens > 200000 maximum", ContextOverflow),
        (400, invalid, "input length and `max_tokens` exceed context limit", ContextOverflow),
        (413, "request_too_large", "Request exceeds the maximum size", ContextOverflow),
        (404, "not_found_error", "model: m", BadRequest),
    ] {
        let (outcome, bodies) = claude().answered([refusal(status, label, message)]).await;
        assert_eq!((outcome, bodies.len()), (failed(kind, message), 1));
    }
}
