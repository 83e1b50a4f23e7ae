//! Starts a run, on a thread or without one, and streams it, waits for it or leaves it to itself.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{id::ThreadId, json::Object};
use everthread_engine::{Accepted, Engine, Error, Follow, Keep, Span};
use serde_json::json;

use super::{encoder::RunEncoder, final_values, locations, records::RunView};
use crate::{
    auth::Caller,
    http::{
        Addressed, Fault,
        sse::{self, Frames},
    },
    surfaces::langgraph::{
        Result,
        modes::{Mode, Modes},
        readable,
        states::Contents,
        submit::{NewRun, Submitter},
    },
    transfer::Upload,
    wire::typed,
};

/// Start a run, and answer at once.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/runs", operation_id = "langGraphCreateRun",
    params(("thread_id" = String, Path)), request_body = NewRun, responses((status = OK, body = RunView)))]
pub(super) async fn create(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, Some(&id), upload, Follow::Nothing).await?.record().await
}

/// Start a run, and stream its events.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/runs/stream", operation_id = "langGraphStreamRun",
    params(("thread_id" = String, Path)), request_body = NewRun,
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn stream(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, Some(&id), upload, Follow::Everything).await?.stream().await
}

/// Start a run, and wait for the thread's values.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/runs/wait", operation_id = "langGraphWaitForRun",
    params(("thread_id" = String, Path)), request_body = NewRun, responses((status = OK, body = Object)))]
pub(super) async fn wait(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, Some(&id), upload, Follow::Outcome).await?.wait().await
}

/// Start a run on a temporary thread, and answer at once.
#[utoipa::path(post, path = "/langgraph/runs", operation_id = "langGraphCreateStatelessRun", request_body = NewRun,
    responses((status = OK, body = RunView)))]
pub(super) async fn create_without_thread(
    caller: Caller,
    State(engine): State<Engine>,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, None, upload, Follow::Nothing).await?.record().await
}

/// Start a run on a temporary thread, and stream its events.
#[utoipa::path(post, path = "/langgraph/runs/stream", operation_id = "langGraphStreamStatelessRun", request_body = NewRun,
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn stream_without_thread(
    caller: Caller,
    State(engine): State<Engine>,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, None, upload, Follow::Everything).await?.stream().await
}

/// Start a run on a temporary thread, and wait for its values.
#[utoipa::path(post, path = "/langgraph/runs/wait", operation_id = "langGraphWaitForStatelessRun", request_body = NewRun,
    responses((status = OK, body = Object)))]
pub(super) async fn wait_without_thread(
    caller: Caller,
    State(engine): State<Engine>,
    upload: Upload,
) -> Result<Response> {
    Started::new(engine, caller, None, upload, Follow::Outcome).await?.wait().await
}

struct Started {
    engine: Engine,
    caller: Caller,
    accepted: Accepted,
    modes: Modes,
}

impl Started {
    async fn new(
        engine: Engine,
        mut caller: Caller,
        thread: Option<&ThreadId>,
        mut upload: Upload,
        follow: Follow,
    ) -> Result<Self> {
        let body = upload.json_with_messages().await?.unwrap_or_else(|| Object::new().into());
        caller.0.note_body(&body);
        let run: NewRun = typed(body)?;
        let modes = Modes::read(&run.stream_mode)?.unwrap_or_default();
        let accepted =
            Submitter { engine: &engine, caller: &mut caller, thread }.submit(run, follow, modes.notes()).await?;
        Ok(Self { engine, caller, accepted, modes })
    }

    async fn record(self) -> Result<Response> {
        let known = || Fault::invalid("The thread already has each of `input.messages`, so there is nothing to run");
        let segment = self.accepted.segment.ok_or_else(known)?;
        let [_, place] = locations(&self.accepted.thread, &segment);
        let view = match self.engine.segment(&self.caller, &segment).await {
            Ok((thread, segment)) => json!(RunView::new(&self.engine.catalog(), &thread, segment)),
            // An approver may answer what they may not read.
            Err(Error::RunNotFound) => {
                json!({ "run_id": segment, "thread_id": self.accepted.thread, "status": "running" })
            }
            Err(error) => return Err(error.into()),
        };
        Ok(([place], Json(view)).into_response())
    }

    async fn stream(mut self) -> Result<Response> {
        let (Some(mut run), Some(segment)) = (self.accepted.stream.take(), self.accepted.segment.clone()) else {
            let mut frames = Frames::default();
            frames.event("metadata", &json!({ "run_id": self.accepted.segment, "attempt": 1 }));
            if let Some(contents) = self.contents().await?.filter(|_| self.modes.has(Mode::Values)) {
                frames.event("values", &contents.values(&contents.asks)?);
            }
            return Ok(frames.into_response());
        };
        let (headers, state) = (locations(&self.accepted.thread, &segment), run.state.take().unwrap_or_default());
        let span = Span::Segment(segment.clone());
        let encoder = RunEncoder::new(self.accepted.thread, Some(segment), self.modes, state, None);
        let (keep, encoder) =
            if run.route.is_graph() { (Keep::Nothing, encoder.of_graph(None)) } else { (Keep::History, encoder) };
        let playback = run.play(&span, keep);
        let heartbeat = self.engine.catalog().config().server.heartbeat;
        Ok((headers, sse::play(Frames::default(), playback, encoder, heartbeat)).into_response())
    }

    async fn wait(self) -> Result<Response> {
        let Some(segment) = self.accepted.segment.clone().filter(|_| self.accepted.stream.is_some()) else {
            let values = |contents: Contents| Ok(contents.respond(contents.values(&contents.asks)?));
            return self.contents().await?.map_or_else(|| Ok(Json(json!({})).into_response()), values);
        };
        let Self { engine, caller, accepted, .. } = self;
        let (id, [_, place]) = (accepted.thread.clone(), locations(&accepted.thread, &segment));
        let playback = engine.await_span(&caller, accepted, &Span::Segment(segment), Keep::History).await?;
        let state = readable(&engine, &caller, &id).await?.state().await?.unwrap_or_default();
        Ok(([place], final_values(playback, &state).await?).into_response())
    }

    /// For a request that has no run to follow. `None` if the caller is an approver who may not read the thread.
    async fn contents(&self) -> Result<Option<Contents>> {
        match self.engine.thread_for_activity(&self.caller, &self.accepted.thread).await {
            Err(Error::AccessDenied | Error::RoleRequired | Error::Refused { .. }) => Ok(None),
            thread => Contents::read(thread?).await.map(Some),
        }
    }
}
