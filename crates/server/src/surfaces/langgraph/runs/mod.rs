//! The runs API, which the Python SDK, `RemoteGraph` and the older React hook speak.

mod encoder;
mod join;

mod records;
mod start;

use axum::{
    Json,
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::{Activity, Ending},
    id::{SegmentId, ThreadId},
    json::Object,
};
use everthread_engine::Playback;
use everthread_views::error_code;
use serde::Serialize;
use serde_json::json;

use super::{Result, interrupts::Ask, refuse, values::ThreadValues};
use crate::{
    http::{Fault, path},
    ops::{Routes, routes},
};

/// Why a run has failed, or its stream has ended.
#[derive(Serialize)]
struct RunError {
    error: &'static str,
    message: String,
}

pub(super) fn routes() -> Routes {
    routes![
        start::create,
        records::list,
        start::stream,
        start::wait,
        start::create_without_thread,
        start::stream_without_thread,
        start::wait_without_thread,
        records::read,
        records::cancel,
        join::stream,
        join::wait,
        join::stream_thread,
    ]
}

impl RunError {
    fn of(ending: Ending<'_>) -> Option<Self> {
        match ending {
            Ending::Settled { outcome, .. } => Some(Self { error: error_code(outcome), message: outcome.error()? }),
            Ending::Detached(why) => {
                let (_, error, message) = Fault::from(why).told();
                Some(Self { error, message })
            }
        }
    }
}

/// Where a run is, and where its stream is rejoined. Clients join both to their base URL, so they leave out the mount.
fn locations(thread: &ThreadId, segment: &SegmentId) -> [(HeaderName, String); 2] {
    let run = format!("/threads/{}/runs/{segment}", path::segment(thread.as_str()));
    [(header::LOCATION, format!("{run}/stream")), (header::CONTENT_LOCATION, run)]
}

/// The values with which a playback ends. A failure is an answer too, which the SDKs raise.
async fn final_values(mut playback: Playback, state: &Object) -> Result<Response> {
    let mut answer = None;
    playback
        .catch_up(&mut |activity| {
            let Activity::RunEnded(end) = activity else { return };
            answer = Some(match (RunError::of(end.ending), end.ending) {
                (None, Ending::Settled { history, .. }) => {
                    let (start, asks) =
                        (history.current_run().first().and_then(|entry| entry.segment_start()), Ask::at_end(&end));
                    match ThreadValues::of(start.map(|start| &start.route), history, state, &asks) {
                        Ok(values) => Json(values).into_response(),
                        Err(fault) => refuse(fault),
                    }
                }
                (error, _) => Json(json!({ "__error__": error })).into_response(),
            });
        })
        .await;
    answer.ok_or(Fault::Bug)
}
