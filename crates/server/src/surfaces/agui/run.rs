//! One request's run, as a stream.

use std::ops::ControlFlow;

use axum::{
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{event::Event, id::RouteKey, run::Outcome};
use everthread_engine::{Detached, Engine};

use super::{
    Result,
    encoder::{Encoder, Out},
    events::{Custom, Kind},
    input::{self, RunAgentInput, RunRequest},
};
use crate::{
    auth::Caller,
    http::{
        Addressed,
        body::read_json,
        sse::{self, Frames},
    },
};

/// Run a route, and stream its AG-UI events. The run is cancelled if the client disconnects.
#[utoipa::path(post, path = "/agui/{route}", operation_id = "runAgUi",
    params(("route" = String, Path, example = "/support#agent")), request_body = RunAgentInput,
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn run(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(route): Addressed<RouteKey>,
    body: Body,
) -> Result<Response> {
    let catalog = engine.catalog();
    let body = read_json(body, catalog.limits()).await?.unwrap_or_default();
    caller.note_body(&body);
    let agent = catalog.root_for(&caller, &route)?;
    let RunRequest { thread, run, submission, dropped } = input::read(agent, body)?;
    caller.note_params(&submission.input.params);
    let said = submission.input.messages.first().map(|message| message.id.clone());
    let started = engine.submit(&caller, Some(&thread), submission).await?.stream;

    let (mut encoder, mut frames) = (Encoder::new(thread, run, Some(agent.clone())), Frames::default());
    encoder.said = said;
    let out = &mut Out(&mut |event| frames.data(&event));
    encoder.start(None, out);
    if !dropped.is_empty() {
        out.send(None, Kind::Custom(Custom::PartsDropped { types: &dropped }));
    }
    let Some(started) = started else {
        encoder.finish(&Outcome::Completed, None, out);
        return Ok(frames.into_response());
    };
    encoder.resume(&started.before, out);
    Ok(sse::stream(frames, started.viewer.without_history(), encoder, catalog.config().server.heartbeat))
}

impl sse::Encoder for Encoder {
    fn event(&mut self, event: &Event, frames: &mut Frames) -> ControlFlow<()> {
        let out = &mut Out(&mut |event| frames.data(&event));
        let Event::Settled(end, _) = event else {
            self.event(event, out);
            return ControlFlow::Continue(());
        };
        self.finish(&end.outcome, end.output.as_ref(), out);
        ControlFlow::Break(())
    }

    /// The end of the stream cancels the run, whatever the reason.
    fn detached(&mut self, _why: Detached, frames: &mut Frames) {
        self.finish(&Outcome::Cancelled, None, &mut Out(&mut |event| frames.data(&event)));
    }
}
