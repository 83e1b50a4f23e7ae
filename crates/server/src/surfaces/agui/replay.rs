//! A thread's history as events, a run for each turn.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{
    self as core,
    history::{Entry, Record},
    id::ThreadId,
    run::Outcome,
    thread::Thread,
    time::Micros,
};
use everthread_engine::{Agent, Engine};
use serde::Serialize;
use serde_json::{json, value::RawValue};

use super::{
    Result,
    encoder::{Encoder, Out},
    events::{Content, Event},
};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::{Recent, Status, readable},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replayed<'a> {
    thread_id: &'a ThreadId,
    status: Status,
    events: Events,
    warnings: [&'static str; 0],
    truncated: bool,
}

#[derive(Default, Serialize)]
struct Events(Vec<Box<RawValue>>);

/// Restore a thread's newest turns as AG-UI events.
#[utoipa::path(get, path = "/threads/{thread_id}/events", operation_id = "getEvents",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?.for_activity().await?;
    let (head, recent, mut events) = (thread.head(), Recent::of(&thread).await?, Events::default());
    let agent = head.route.as_ref().and_then(|route| engine.catalog().agent(route).ok().cloned());
    recent.turns().for_each(|entries| events.add_turn(head, agent.clone(), entries));
    let replayed =
        Replayed { thread_id: &id, status: Status::of(head), events, warnings: [], truncated: recent.truncated };
    Ok((NO_STORE, Json(replayed)).into_response())
}

impl Events {
    /// `entries` is not empty.
    fn add_turn(&mut self, thread: &Thread, agent: Option<Arc<Agent>>, entries: &[Arc<Entry>]) {
        let (first, last) = (&entries[0], &entries[entries.len() - 1]);
        let opening = first.message().filter(|_| first.opens_turn());
        let run = opening.map_or_else(|| first.seq.to_string(), |message| message.id.to_string());
        let shown = opening.filter(|message| !message.silent);
        let said = shown.map(|message| json!({ "id": message.id, "role": "user", "content": Content::of(message) }));
        let input = json!({
            "threadId": thread.id, "runId": run, "messages": Vec::from_iter(said),
            "tools": [], "context": [], "state": {}, "forwardedProps": {},
        });
        let mut encoder = Encoder::new(thread.id.clone(), run, agent);
        encoder.live = false;
        self.at(first.at, |out| encoder.start(Some(input), out));

        let mut end = None;
        for entry in &entries[usize::from(opening.is_some())..] {
            match &entry.record {
                Record::SegmentStarted(_) => end = None,
                Record::SegmentEnded(ended) => end = Some(ended),
                _ => {}
            }
            self.at(entry.at, |out| {
                core::event::Event::replay(entry).iter().for_each(|event| encoder.event(event, out))
            });
        }
        let is_latest = last.seq == thread.last_seq;
        if is_latest && thread.segment().is_some() {
            return;
        }
        encoder.interrupts = if is_latest { thread.interrupts.clone() } else { Vec::new() };
        let outcome = end.map_or(&Outcome::Completed, |end| &end.outcome);
        self.at(last.at, |out| encoder.finish(outcome, end.and_then(|end| end.output.as_ref()), out));
    }

    /// Adds the events that `make` sends.
    fn at(&mut self, time: Micros, make: impl FnOnce(&mut Out<'_>)) {
        make(&mut Out(&mut |event| {
            self.0.extend(serde_json::value::to_raw_value(&Event { timestamp: Some(time.millis()), ..event }));
        }));
    }
}
