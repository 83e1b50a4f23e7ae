//! One request's run, as a stream.

use axum::{extract::State, response::Response};
use everthread_core::id::RouteKey;
use everthread_engine::{Accepted, Engine, RunStream};

use super::{
    Result,
    encoder::{AgUiEncoder, Mode},
    input::{self, RunAgentInput, RunRequest},
};
use crate::{
    auth::Caller,
    http::{
        Addressed,
        sse::{self},
    },
    transfer::Upload,
};

/// Run a route, and stream its AG-UI events. The run is cancelled if the client disconnects.
#[utoipa::path(post, path = "/agui/{route}", operation_id = "runAgUi",
    params(("route" = String, Path, example = "/support#agent")), request_body = RunAgentInput,
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn run(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(route): Addressed<RouteKey>,
    mut upload: Upload,
) -> Result<Response> {
    let catalog = engine.catalog();
    let limits = catalog.limits();
    let body = upload.json_with_messages().await?.unwrap_or_default();
    caller.note_body(&body);
    let agent = catalog.root_for(&caller, &route)?;
    let RunRequest { thread, run, submission, unused } = input::read(agent, body, limits)?;
    caller.note_params(&submission.input.params);
    let said = submission.input.messages.iter().map(|message| message.id.clone()).collect();
    let Accepted { thread, mut stream, .. } = engine.submit(&caller, Some(&thread), submission).await?;

    let state = stream.as_mut().and_then(|run| run.state.take());
    let encoder = AgUiEncoder { thread, run, agent: Some(agent.clone()), said, state, mode: Mode::Live(unused) };
    Ok(match stream {
        Some(run) => sse::stream(
            RunStream { viewer: run.viewer.without_history(), ..run },
            encoder,
            catalog.config().server.heartbeat,
        ),
        None => sse::empty_run(encoder),
    })
}
