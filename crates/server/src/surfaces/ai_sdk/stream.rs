//! Sends one assistant message as a stream.

use axum::response::{IntoResponse, Response};
use everthread_core::{
    activity::{Activity, Projector},
    history::{History, Turn},
    id::RunId,
    thread::Thread,
};
use everthread_engine::{Caller, Engine, Keep, Playback, Span};

use super::{
    Result,
    chunks::Chunk,
    reader::Reader,
    translator::Translator,
    turns::{Opening, run_of},
};
use crate::http::{
    path,
    sse::{self, Encoder, Frames},
};

/// Makes the streams of one chat for one caller.
pub(super) struct Streams<'a> {
    pub(super) engine: &'a Engine,
    pub(super) caller: &'a Caller,
    pub(super) reader: Reader,
}

impl Streams<'_> {
    pub(super) fn live(&self, playback: Playback, translator: Translator) -> Response {
        self.play(Frames::default(), playback, translator)
    }

    /// The run's latest assistant message from its start, with the steps from before any approval.
    pub(super) async fn resumed(&self, run: RunId) -> Result<Response> {
        let mut playback = self.engine.follow_span(self.caller, &Span::Run(run.clone()), Keep::Nothing).await?.playback;
        let start = || (Frames::default(), Translator::new(self.reader.clone(), Some(run.clone())));
        let (mut frames, mut translator) = start();
        let mut take = |activity: Activity<'_>| {
            if Opening::of(activity).is_some() {
                (frames, translator) = start();
            }
            translator.encode(activity, &mut frames);
        };
        playback.catch_up(&mut take).await;
        Ok(self.play(frames, playback, translator))
    }

    /// The assistant message of a turn that is at rest.
    pub(super) fn stored(&self, turn: &Turn<'_>, history: &History, thread: &Thread) -> Response {
        let mut translator = Translator::new(self.reader.clone(), run_of(turn, history, thread));
        let mut frames = Frames::default();
        Projector::replay(turn, thread, |_, activity| translator.encode(activity, &mut frames));
        self.with_headers(frames)
    }

    fn play(&self, opening: Frames, playback: Playback, translator: Translator) -> Response {
        self.with_headers(sse::play(opening, playback, translator, self.engine.catalog().config().server.heartbeat))
    }

    fn with_headers(&self, stream: impl IntoResponse) -> Response {
        // assistant-ui keeps this id, and puts it into the address at which it resumes.
        let resumable = [("x-resumable-stream-id", path::segment(self.reader.chat.as_str()).to_string())];
        ([("x-vercel-ai-ui-message-stream", "v1")], resumable, stream).into_response()
    }
}

impl Encoder for Translator {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        self.push(activity, &mut |chunk| {
            frames.data(&chunk);
            if matches!(chunk, Chunk::Finish { .. } | Chunk::Abort | Chunk::Error { .. }) {
                frames.done();
            }
        });
    }
}
