//! Tool calls, in each way that services stream them.

use everthread_core::message::{Channel, Delta, Finish, Part};
use everthread_models::{Completion, ErrorKind::*};
use serde_json::{Value, json};

use crate::kit::*;

const NO_INDEX: Option<u32> = None;

/// One delta. An empty id or name is sent as it is, and a missing index is left out.
fn piece(index: impl Into<Option<u32>>, id: &str, name: &str, arguments: &str) -> Value {
    let mut call = wire_call(id, name, arguments);
    if let Some(index) = index.into() {
        call["index"] = index.into();
    }
    json!({ "tool_calls": [call] })
}

async fn calls_in<const N: usize>(pieces: [Value; N]) -> Vec<Part> {
    read(stream(pieces, "tool_calls")).await.unwrap().parts
}

#[tokio::test]
async fn interleaved_calls_stream_under_their_own_ids() {
    let rest = json!({ "tool_calls": [{ "index": 0, "function": { "arguments": "}" } }] });
    let pieces = [piece(0, "a", "f", ""), piece(0, "", "", "{"), piece(1, "b", "g", "{}"), rest];
    let (outcome, sink) = ask().read(stream(pieces, "tool_calls")).await;
    assert_eq!(outcome, Ok(completion([call("a", "f", "{}"), call("b", "g", "{}")])));
    let deltas = [("a", "f", "{"), ("b", "g", "{}"), ("a", "f", "}")].map(|(id, tool, text)| Delta {
        channel: Channel::Arguments { call: id.into(), tool: tool.into() },
        text: text.into(),
    });
    assert_eq!(sink, Recorder { deltas: deltas.into(), ids: vec!["a".into(), "b".into()], retries: Vec::new() });
}

#[tokio::test]
async fn without_index_or_id_a_name_starts_a_call_and_bare_arguments_continue_it() {
    let calls = calls_in([piece(NO_INDEX, "", "f", "{}"), piece(NO_INDEX, "", "f", "{"), piece(NO_INDEX, "", "", "}")]);
    assert_eq!(calls.await, [call("minted-0", "f", "{}"), call("minted-1", "f", "{}")]);
}

#[tokio::test]
async fn either_an_index_or_an_id_is_enough() {
    let by_id = [piece(NO_INDEX, "a", "f", "{"), piece(NO_INDEX, "b", "g", "{}"), piece(NO_INDEX, "a", "", "}")];
    assert_eq!(calls_in(by_id).await, [call("a", "f", "{}"), call("b", "g", "{}")]);
    let by_index = [piece(0, "", "f", "{"), piece(1, "", "g", "{}"), piece(0, "", "", "}")];
    assert_eq!(calls_in(by_index).await, [call("minted-0", "f", "{}"), call("minted-1", "g", "{}")]);
}

#[tokio::test]
async fn calls_that_all_have_index_zero_stay_apart() {
    let with_ids = calls_in([piece(0, "a", "f", "{}"), piece(0, "b", "f", "{"), piece(0, "", "", "}")]);
    assert_eq!(with_ids.await, [call("a", "f", "{}"), call("b", "f", "{}")]);
    let without = calls_in([piece(0, "", "f", "{}"), piece(0, "", "f", "{}"), piece(0, "", "g", "{}")]);
    assert_eq!(without.await, [call("minted-0", "f", "{}"), call("minted-1", "f", "{}"), call("minted-2", "g", "{}")]);
}

#[tokio::test]
async fn a_repeated_id_is_replaced_by_the_one_the_sink_gives() {
    let calls = calls_in([piece(0, "call_0", "f", "{}"), piece(1, "call_0", "g", "{"), piece(1, "call_0", "", "}")]);
    assert_eq!(calls.await, [call("call_0", "f", "{}"), call("minted-1", "g", "{}")]);
}

#[tokio::test]
async fn a_name_may_be_repeated_split_or_late() {
    for pieces in [
        [piece(0, "a", "find", r#"{"a":"#), piece(0, "", "find", "{}}")],
        [piece(0, "a", "fi", ""), piece(0, "", "nd", r#"{"a":{}}"#)],
        [piece(0, "a", "", r#"{"a":"#), piece(0, "", "find", "{}}")],
        [piece(0, "a", "find", r#"{"a":{}}"#), piece(1, "", "", "")],
    ] {
        assert_eq!(calls_in(pieces).await, [call("a", "find", r#"{"a":{}}"#)]);
    }
}

#[tokio::test]
async fn calls_count_although_the_reason_is_stop() {
    let outcome = read(stream([json!({ "content": "x" }), piece(0, "a", "f", "{}")], "stop")).await;
    assert_eq!(outcome, Ok(completion([text("x"), call("a", "f", "{}")])));
}

#[tokio::test]
async fn blank_and_cut_off_arguments_are_kept_raw_and_replayed_as_an_empty_object() {
    for raw in ["", " ", r#"{"text":"abc"#, "[1]", "null"] {
        let parts = calls_in([piece(0, "a", "f", raw)]).await;
        assert_eq!(parts, [call("a", "f", raw)]);
        let body = ask_after(round("p", parts)).body().await;
        assert_eq!(body["messages"][1]["tool_calls"], json!([wire_call("a", "f", "{}")]));
    }
}

#[tokio::test]
async fn a_call_that_the_output_limit_cut_before_its_arguments_is_dropped() {
    let outcome = read(stream([piece(0, "a", "f", "{}"), piece(1, "b", "delete", "")], "length")).await;
    assert_eq!(outcome, Ok(Completion { finish: Finish::Length, ..completion([call("a", "f", "{}")]) }));
}

#[tokio::test]
async fn a_call_without_a_name_is_the_models_mistake() {
    let (outcome, sink) = ask().read(stream([piece(0, "a", "", "{}")], "tool_calls")).await;
    assert_eq!(outcome, failed(MalformedCall, "the model called a tool without naming it"));
    assert_eq!(sink, Recorder::default());
}

#[tokio::test]
async fn tool_names_are_mapped_both_ways_whatever_their_order() {
    let (long_a, long_b) = ("x".repeat(70) + "a", "x".repeat(70) + "b");
    let real = ["notes.search", "a_b", "a.b", "a/b", "天气", "时间", &long_a, &long_b];
    let ask = ask().with(|ask| ask.tools = real.map(tool).into());
    let names = |body: Value| -> Vec<String> {
        body["tools"].as_array().unwrap().iter().map(|it| it["function"]["name"].as_str().unwrap().into()).collect()
    };
    let wire = names(ask.body().await);
    assert_eq!(wire[..2], ["notes_search", "a_b"]);
    assert!(names(ask.clone().with(|ask| ask.tools.reverse()).body().await).iter().rev().eq(&wire));

    for (real, wire) in real.iter().zip(&wire) {
        assert!(wire.len() <= 64 && wire.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'), "{wire}");
        let parts = ask.read(stream([piece(0, "a", wire, "{}")], "stop")).await.0.unwrap().parts;
        assert_eq!(parts, [call("a", real, "{}")]);
        let next = Ask { tools: ask.tools.clone(), ..ask_after(round("p", parts)) };
        assert_eq!(next.body().await["messages"][1]["tool_calls"], json!([wire_call("a", wire, "{}")]));
    }
}

#[tokio::test]
async fn a_made_up_tool_name_is_passed_on_and_cannot_spoil_the_history() {
    let parts = calls_in([piece(0, "a", "no such.tool", "{}")]).await;
    assert_eq!(parts, [call("a", "no such.tool", "{}")]);
    let body = ask_after(round("p", parts)).body().await;
    assert_eq!(body["messages"][1]["tool_calls"], json!([wire_call("a", "no_such_tool", "{}")]));
}
