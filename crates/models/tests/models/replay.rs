//! Reasoning and signatures that a service wants back, and that no other may see.

use everthread_app::ReplayReasoning;
use everthread_core::message::Part;
use everthread_models::ErrorKind::*;
use serde_json::{Value, json};

use crate::{kit::*, server::Answer};

fn signature(text: &str) -> Value {
    json!({ "google": { "thought_signature": text } })
}

fn signed(id: &str, text: &str) -> Value {
    let mut call = wire_call(id, "f", "{}");
    call["extra_content"] = signature(text);
    call
}

fn refusal(message: &str) -> Answer {
    Answer::status(400, &[], json!([{ "error": { "code": 400, "message": message, "status": "INVALID_ARGUMENT" } }]))
}

#[tokio::test]
async fn a_thought_signature_goes_back_on_its_call_to_its_issuer_only() {
    let piece = |call: Value| json!({ "tool_calls": [call] });
    let (first, second) = (wire_call("a", "f", "{}"), wire_call("b", "f", "{}"));
    let alone = json!({ "extra_content": signature("S") });
    for deltas in [
        vec![piece(signed("a", "S")), piece(second.clone())],
        vec![piece(first.clone()), piece(alone.clone()), piece(second.clone())],
        vec![piece(alone.clone()), piece(first.clone()), piece(second.clone())],
        vec![piece(first.clone()), piece(second.clone()), alone],
    ] {
        let parts = read(stream(deltas, "stop")).await.unwrap().parts;
        let stored = Part::Replay(json!({ "extra_content": { "0": signature("S") } }));
        assert_eq!(parts, [call("a", "f", "{}"), call("b", "f", "{}"), stored]);
        for (issuer, calls) in [("p", json!([signed("a", "S"), second])), ("other", json!([first, second]))] {
            assert_eq!(ask_after(round(issuer, parts.clone())).body().await["messages"][1]["tool_calls"], calls);
        }
    }
}

#[tokio::test]
async fn a_missing_signature_is_waived_on_this_turns_first_call_only() {
    let history =
        [round("other", [call("a", "f", "{}")]), round("other", [call("b", "f", "{}"), call("c", "f", "{}")])];
    let missing = refusal("Function call is missing a thought_signature in functionCall parts.");
    let (outcome, bodies) = ask_after(history.concat()).answered([missing, says("ok")]).await;
    let mut amended = bodies[0].clone();
    amended["messages"][4]["tool_calls"][0] = signed("b", "skip_thought_signature_validator");
    assert_eq!((outcome, &bodies[1..]), (said("ok"), &[amended][..]));
}

#[tokio::test]
async fn a_refused_signature_is_left_out_once() {
    let stored = Part::Replay(json!({ "extra_content": { "0": signature("S") } }));
    let ask = ask_after(round("p", [call("a", "f", "{}"), stored]));
    let (outcome, bodies) = ask.answered([refusal("Corrupted thought signature.")]).await;
    let calls: Vec<_> = bodies.iter().map(|body| body["messages"][1]["tool_calls"][0].clone()).collect();
    assert_eq!(calls, [signed("a", "S"), wire_call("a", "f", "{}")]);
    assert_eq!(outcome, failed(BadRequest, "Corrupted thought signature."));
}

#[tokio::test]
async fn reasoning_details_are_merged_for_replay_and_shown_once() {
    let piece = |text: &str| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": null });
    let sealed = |data: &str| json!({ "type": "reasoning.encrypted", "index": 0, "data": data });
    let deltas = [
        json!({ "reasoning": "a", "reasoning_details": [piece("a")] }),
        json!({ "reasoning": "b", "reasoning_details": [piece("b")] }),
        json!({ "reasoning_details": [{ "type": "reasoning.text", "index": 0, "signature": "S" }] }),
        json!({ "reasoning_details": [sealed("X"), sealed("Y")], "content": "x" }),
    ];
    let details =
        json!([{ "type": "reasoning.text", "index": 0, "text": "ab", "signature": "S" }, sealed("X"), sealed("Y")]);
    let parts = read(stream(deltas, "stop")).await.unwrap().parts;
    assert_eq!(parts, [thought("ab"), text("x"), Part::Replay(json!({ "reasoning_details": details }))]);

    for (issuer, message) in [
        ("p", json!({ "role": "assistant", "content": "x", "reasoning_details": details })),
        ("other", json!({ "role": "assistant", "content": "x" })),
    ] {
        assert_eq!(ask_after(round(issuer, parts.clone())).body().await["messages"][1], message);
    }
}

#[tokio::test]
async fn reasoning_goes_back_on_every_reply_or_on_none() {
    let ask = ask_after([
        reply_by("p", [thought("hm"), text("a")]),
        reply_by("p", [text("a")]),
        reply_by("other", [thought("private"), text("a")]),
    ]);
    let plain = json!({ "role": "assistant", "content": "a" });
    assert_eq!(ask.body().await["messages"], json!([plain, plain, plain]));

    let ask = ask.with(|ask| ask.profile.replay_reasoning = ReplayReasoning::Always);
    let messages = ["hm", "", ""].map(|it| json!({ "role": "assistant", "content": "a", "reasoning_content": it }));
    assert_eq!(ask.body().await["messages"], json!(messages));
}
