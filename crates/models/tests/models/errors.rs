//! How failures are classified and worded.

use std::{
    io,
    sync::{Arc, Mutex},
};

use everthread_app::Secret;
use everthread_models::ErrorKind::*;
use serde_json::{Value, json};

use crate::{kit::*, server::Answer};

fn error(message: &str, code: impl Into<Value>) -> Value {
    json!({ "error": { "message": message, "code": code.into() } })
}

#[tokio::test]
async fn a_refusal_is_classified_by_its_body_and_then_by_its_status() {
    for (status, code, words, kind) in [
        (400, "", "no such model", BadRequest),
        (404, "model_not_found", "no such model", BadRequest),
        (401, "", "who are you", Auth),
        (403, "", "not for you", Auth),
        (400, "", "API key not valid. Please pass a valid API key.", Auth),
        (402, "", "pay up", Quota),
        (429, "insufficient_quota", "You exceeded your current quota", Quota),
        (429, "rate_limit_exceeded", "Slow down, or add billing details", RateLimit),
        (400, "context_length_exceeded", "too much", ContextOverflow),
        (400, "", "the request exceeds the available context size", ContextOverflow),
        (500, "", "Context size has been exceeded.", ContextOverflow),
        (400, "", "The input token count exceeds the maximum number of tokens allowed", ContextOverflow),
        (413, "", "Request too large", ContextOverflow),
        (429, "rate_limit_exceeded", "Request too large for m on tokens per min (TPM)", ContextOverflow),
        (400, "tool_use_failed", "Failed to call a function", MalformedCall),
        (408, "", "too slow", Outage),
        (500, "", "oops", Outage),
        (529, "", "Overloaded", Outage),
    ] {
        let outcome = ask().answered([Answer::status(status, &[], error(words, code))]).await.0;
        assert_eq!(outcome, failed(kind, words), "{status}");
    }
}

#[tokio::test]
async fn a_refusal_is_read_in_any_shape() {
    let quota = |id| json!([{ "error": { "message": "q", "details": [{ "violations": [{ "quotaId": id }] }] } }]);
    let routed = json!({ "error": { "message": "Provider error", "metadata": { "raw": "prompt is too long" } } });
    let quoting = json!({ "error": { "message": "x", "failed_generation": "my context window" } });
    for (status, body, outcome) in [
        (400, json!([error("x", 400)]).to_string(), failed(BadRequest, "x")),
        (404, json!({ "error": "x" }).to_string(), failed(BadRequest, "x")),
        (404, json!({ "detail": "x" }).to_string(), failed(BadRequest, "x")),
        (422, json!({ "message": { "type": "extra" } }).to_string(), failed(BadRequest, r#"{"type":"extra"}"#)),
        (400, r#"{"error":{"message":"cut \ud83d"}}"#.into(), failed(BadRequest, "cut \u{fffd}")),
        (400, routed.to_string(), failed(ContextOverflow, "Provider error: prompt is too long")),
        (400, quoting.to_string(), failed(BadRequest, "x")),
        (429, quota("RequestsPerDay").to_string(), failed(Quota, "q")),
        (429, quota("RequestsPerMinute").to_string(), failed(RateLimit, "q")),
        (502, "upstream gone\n".into(), failed(Outage, "upstream gone")),
        (503, String::new(), failed(Outage, "HTTP 503 Service Unavailable")),
    ] {
        assert_eq!(ask().answered([Answer::status(status, &[], body)]).await.0, outcome);
    }
}

#[tokio::test]
async fn an_error_under_status_200_is_found_in_any_frame() {
    let routed = json!({ "error": { "code": 502, "message": "x" }, "choices": [{ "finish_reason": "error" }] });
    let overflow =
        json!({ "error": { "code": 400, "message": "x", "type": "exceed_context_size_error" }, "choices": [] });
    for (frame, outcome) in [
        (event(routed), failed(Outage, "x")),
        (event(overflow), failed(ContextOverflow, "x")),
        (event(json!({ "choices": [error("x", "429")] })), failed(RateLimit, "x")),
        (event(json!([error("x", 401)])), failed(Auth, "x")),
        (event(json!({ "object": "error", "message": "x", "code": 400 })), failed(BadRequest, "x")),
        (event("upstream gone"), failed(Outage, "upstream gone")),
        (format!("event: error\n{}", event(json!({ "message": "x" }))), failed(Outage, "x")),
        (format!("error: {}\n\n", json!({ "code": 400, "message": "x" })), failed(BadRequest, "x")),
        (finish("error"), failed(Outage, "the model stopped with the reason `error`")),
    ] {
        assert_eq!(read(frame.clone() + DONE).await, outcome);
        assert_eq!(read(word("a") + &frame + DONE).await, outcome);
    }
    assert_eq!(read(error("x", 402).to_string()).await, failed(Quota, "x"));
    assert_eq!(read("<html>Sign in</html>").await, failed(Outage, "<html>Sign in</html>"));
    assert_eq!(read(word("a") + &event(json!({ "error": null })) + DONE).await, said("a"));
}

#[tokio::test]
async fn an_error_is_short_and_shows_no_secret() {
    let ask = ask().with(|ask| {
        ask.provider.api_key = Some(Secret::new("sk-test-key\n"));
        ask.provider.headers.insert("x-gateway".into(), Secret::new("Bearer gate-token"));
    });
    let shown = async |words: &str| {
        ask.answered([Answer::status(401, &[], error(words, 401))]).await.0.unwrap_err().to_string()
    };
    assert_eq!(shown("bad sk-test-key and gate-token").await, "p/m: bad [hidden] and [hidden]");
    let padding = "é".repeat(995);
    assert_eq!(shown(&format!("{padding}sk-test-key{}", "x".repeat(9_000))).await, format!("p/m: {padding}[hidd…"));
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_silently_cut_prompt_is_logged() {
    for (read, warnings) in [(2_050, 1), (9_000, 0), (0, 0)] {
        let log = Log::default();
        let writer = log.clone();
        let _logging =
            tracing::subscriber::set_default(tracing_subscriber::fmt().with_writer(move || writer.clone()).finish());
        let body = word("a") + &event(json!({ "usage": { "prompt_tokens": read } })) + DONE;
        ask_after([user(&"word ".repeat(10_000))]).answered([Answer::ok(body)]).await.0.unwrap();
        let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
        assert_eq!(log.matches("may be cutting the prompt").count(), warnings, "{log}");
    }
}
