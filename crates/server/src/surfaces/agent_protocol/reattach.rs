//! Rejoins a thread: one `state` frame, and then the rest of the run in flight, if there is one.

use std::time::Duration;

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::Projector,
    event::{Detached, Event},
    history::History,
    id::Seq,
    run::Trigger,
    thread::Thread,
};
use everthread_engine::{Engine, LiveRun, Playback, Rejoined};
use everthread_views::Pending;
use serde::Serialize;
use sonic_rs::OwnedLazyValue;

use super::{
    Result,
    encoder::RunEncoder,
    frames::{Data, Detachment, Done, Frame},
    input::Given,
    state::{Values, has_checkpoint, routes_in},
};
use crate::{
    auth::Caller,
    http::{
        Addressed,
        sse::{self, Frames},
    },
    transfer::crunch,
    wire::{Status, readable},
};

/// Past this much JSON the turn so far is left out of the `state` frame.
const MAX_TURN_BYTES: usize = 2 << 20;
/// Spread out, so that viewers who left together do not all come back together.
const RETRY_MILLIS: std::ops::RangeInclusive<u64> = 1500..=2500;

#[derive(Serialize)]
struct Snapshot<'a> {
    status: Status,
    live: bool,
    anchor: Option<String>,
    run_started_at: Option<String>,
    resume: bool,
    values: Option<Values<'a>>,
    input: Option<Given<'a>>,
    turn: Option<Vec<OwnedLazyValue>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    turn_truncated: bool,
    interrupts: Vec<Pending<'a>>,
}

/// A frame as `turn` lists it.
#[derive(Serialize)]
#[serde(untagged)]
enum Listed<'a> {
    Flat {
        r#type: &'static str,
        #[serde(flatten)]
        data: Frame<'a>,
    },
    Nested {
        r#type: &'static str,
        data: Frame<'a>,
    },
}

/// Rejoin a thread.
#[utoipa::path(get, path = "/threads/{thread_id}/runs/stream", operation_id = "reattach",
    params(("thread_id" = String, Path)), responses((status = OK, description = "Frames", content_type = "text/event-stream")))]
pub(super) async fn attach(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?.for_activity().await?;
    let (mut frames, bytes) = (Frames::default(), thread.head().extent.bytes);
    match thread.attach().await? {
        Rejoined::Live(live) => {
            let before = live.history.until(live.segment.anchor);
            let (encoder, mut projector) =
                (RunEncoder { thread: id, route: live.segment.route.clone() }, Projector::after(&before));
            let turn = turn_so_far(&live, &mut projector, &encoder);
            crunch(bytes, || frames.event("state", &Snapshot::live(&live, &before, turn)));
            let heartbeat = engine.catalog().config().server.heartbeat;
            return Ok(sse::play(frames, Playback::new(projector, live.viewer), encoder, heartbeat));
        }
        Rejoined::AtRest(thread, history) => {
            crunch(bytes, || frames.event("state", &Snapshot::at_rest(&thread, &history)));
            frames.retry(Duration::from_millis(fastrand::u64(RETRY_MILLIS)));
            frames.event("done", &Done { output: None });
        }
        Rejoined::Full => frames.event("detached", &Detachment::from(Detached::Capacity)),
    }
    Ok(frames.into_response())
}

impl<'a> Snapshot<'a> {
    fn at_rest(thread: &'a Thread, history: &'a History) -> Self {
        Self {
            status: Status::of(thread),
            live: false,
            anchor: None,
            run_started_at: None,
            resume: false,
            values: Values::if_any(history).filter(|_| has_checkpoint(thread.routes.iter())),
            input: None,
            turn: None,
            turn_truncated: false,
            interrupts: Pending::all(&thread.id, &thread.interrupts),
        }
    }

    fn live(live: &'a LiveRun, before: &'a History, turn: Option<Vec<OwnedLazyValue>>) -> Self {
        let entries = live.history.after(live.segment.anchor);
        Self {
            status: Status::Busy,
            live: true,
            anchor: (live.segment.anchor != Seq::default()).then(|| live.segment.anchor.to_string()),
            run_started_at: entries.first().map(|start| start.at.iso()),
            resume: live.segment.trigger == Trigger::Resume,
            values: Values::if_any(before).filter(|_| has_checkpoint(routes_in(before))),
            input: Some(Given::to(entries)),
            turn_truncated: turn.is_none(),
            turn,
            interrupts: Vec::new(),
        }
    }
}

/// Brings the projector up to the present, and returns the frames on the way there unless they are too large.
fn turn_so_far(live: &LiveRun, projector: &mut Projector, encoder: &RunEncoder) -> Option<Vec<OwnedLazyValue>> {
    let (mut turn, mut bytes) = (Vec::new(), 0);
    let list = &mut |frame: Frame<'_>| {
        if bytes <= MAX_TURN_BYTES
            && let Ok(encoded) = sonic_rs::to_lazyvalue(&Listed::from(frame))
        {
            bytes += encoded.as_raw_str().map_or(0, str::len);
            turn.push(encoded);
        }
    };
    let stored = live.history.after(live.segment.anchor).iter().cloned().map(Event::Stored);
    for event in stored.chain(live.unfinished.iter().cloned()) {
        projector.push(&event, &mut |activity| encoder.frames(activity, list));
    }
    (bytes <= MAX_TURN_BYTES).then_some(turn)
}

impl<'a> From<Frame<'a>> for Listed<'a> {
    fn from(data: Frame<'a>) -> Self {
        let r#type = data.name();
        match data {
            Frame::Root(Data::ToolCall { .. } | Data::ToolResult { .. }) => Self::Flat { r#type, data },
            _ => Self::Nested { r#type, data },
        }
    }
}
