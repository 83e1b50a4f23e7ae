//! Tells a client of a task: as it stands, or as a stream that begins with that.

use std::time::Duration;

use axum::response::Response;
use everthread_core::activity::Activity;
use everthread_engine::{Playback, Played};
use serde_json::Value;

use super::{
    error::RpcError,
    objects::{Payload, Task, Update},
    progress::Progress,
    request::{Request, Success},
};
use crate::http::{
    Fault,
    sse::{self, Encoder, Frames},
};

/// The Python client gives up after five seconds of silence.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

/// A task, and what is yet to be played of its run.
pub(super) struct Report {
    pub(super) task: Task,
    progress: Progress,
    playback: Playback,
}

struct UpdateEncoder {
    request_id: Value,
    progress: Progress,
}

impl Report {
    /// Plays what has happened so far.
    pub(super) async fn new(mut progress: Progress, mut playback: Playback) -> Self {
        let mut task = progress.bare_task();
        // Only waiting for news can detach a playback.
        playback.catch_up(&mut |activity| _ = progress.follow(activity, &mut |update| task.apply(update))).await;
        Self { task, progress, playback }
    }

    pub(super) async fn of(request: &Request, Played { thread, record, playback }: Played) -> Self {
        Self::new(request.progress_of(&record, &thread), playback).await
    }

    pub(super) fn with_history(mut self, length: Option<usize>) -> Self {
        self.task.limit_history(length);
        self
    }

    /// Ends when the task does, or when it needs input.
    pub(super) fn stream(self, request: &Request) -> Response {
        let mut opening = Frames::default();
        opening.data(&Success::new(&request.id, Payload::Task(&self.task)));
        let heartbeat = request.engine.catalog().config().server.heartbeat.min(LONGEST_SILENCE);
        let encoder = UpdateEncoder { request_id: request.id.clone(), progress: self.progress };
        sse::play(opening, self.playback, encoder, heartbeat)
    }
}

impl Encoder for UpdateEncoder {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        let Self { request_id, progress } = self;
        let (task_id, context_id) = (&progress.task.clone(), &progress.context.clone());
        let followed = progress.follow(activity, &mut |update| {
            let payload = match &update {
                Update::Status(status) => Payload::StatusUpdate { task_id, context_id, status },
                Update::Artifact(chunk) => Payload::ArtifactUpdate { task_id, context_id, chunk },
                Update::History(_) => return,
            };
            frames.data(&Success::new(request_id, payload));
        });
        if let Err(why) = followed {
            frames.data(&RpcError::from(Fault::from(why)).failure(request_id));
        }
    }
}
