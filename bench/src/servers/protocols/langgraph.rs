//! LangGraph's two streaming APIs, each with what its React hook asks for.

use futures_util::{Stream, TryStreamExt};
use serde_json::{Value, json};
use sse_stream::Sse;
use uuid::Uuid;

use super::wire::{Wire, json_of, text};
use crate::{
    Result,
    load::new_thread,
    script::{ANSWER, QUESTION},
    servers::{
        Event,
        answer::{Heard, send},
        name_and_data,
    },
};

pub(super) async fn turn_over_runs(wire: &Wire<'_>) -> Result {
    let body = json!({
        "assistant_id": wire.agent(),
        "input": input(),
        "stream_mode": ["messages-tuple", "values"],
        "on_disconnect": "cancel",
        "if_not_exists": "create",
    });
    wire.turn(wire.post(&format!("/langgraph/threads/{}/runs/stream", new_thread()), &body), understand_run).await
}

/// The hook opens its two streams once the first run has started, and keeps them for the thread's later turns.
pub(super) async fn turns_over_events(wire: &Wire<'_>, turns: u32) -> Result {
    let thread = format!("/langgraph/threads/{}", new_thread());
    let open = async |filter: Value| -> Result<_> {
        Ok(wire.events(send(wire.post(&format!("{thread}/stream/events"), &filter)).await?))
    };
    start_run(wire, &thread).await?;
    let channels = ["values", "checkpoints", "lifecycle", "input", "messages", "tools"];
    let (mut content, mut lifecycle) = tokio::try_join!(
        open(json!({"channels": channels, "namespaces": [[]], "depth": 1})),
        open(json!({"channels": ["lifecycle", "input"]})),
    )?;
    for turn in 0..turns {
        if turn > 0 {
            start_run(wire, &thread).await?;
        }
        tokio::try_join!(hear_run(&mut content), hear_run(&mut lifecycle))?.0.check()?;
    }
    Ok(())
}

async fn start_run(wire: &Wire<'_>, thread: &str) -> Result {
    let start = json!({"id": 1, "method": "run.start", "params": {"assistant_id": wire.agent(), "input": input()}});
    let started = wire.json(send(wire.post(&format!("{thread}/commands"), &start)).await?).await?;
    if started["type"] == "success" { Ok(()) } else { Err(format!("the run did not start: {started}").into()) }
}

async fn hear_run(events: &mut (impl Stream<Item = Result<Sse>> + Unpin)) -> Result<Heard> {
    let mut heard = Heard::default();
    while !heard.succeeded {
        heard.note(&events.try_next().await?.ok_or("a stream ended before its run")?, understand_event)?;
    }
    Ok(heard)
}

fn input() -> Value {
    json!({"messages": [{"id": Uuid::now_v7().to_string(), "type": "human", "content": QUESTION}]})
}

/// This API has no event for success. The sign of it is a state that holds the answer.
fn understand_run(event: &Sse) -> Result<Event> {
    match name_and_data(event).0 {
        "messages" => text(&json_of(event)?[0]["content"]),
        "values" if json_of(event)?["messages"][1]["content"] == *ANSWER => Ok(Event::Success),
        "error" => Err("the run failed".into()),
        _ => Ok(Event::Other),
    }
}

fn understand_event(event: &Sse) -> Result<Event> {
    let frame = json_of(event)?;
    let data = &frame["params"]["data"];
    match (frame["method"].as_str(), data["event"].as_str()) {
        (Some("messages"), Some("content-block-delta")) => text(&data["delta"]["text"]),
        (Some("lifecycle"), Some("completed")) => Ok(Event::Success),
        (Some("lifecycle"), Some("failed" | "interrupted")) => Err("the run failed".into()),
        _ => Ok(Event::Other),
    }
}
