//! Server-sent events: a run's activities, put into a surface's frames and written as fast as the client reads.

use std::{
    io::{self, Write},
    pin::Pin,
    time::Duration,
};

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use everthread_core::{
    activity::{Activity, Ending, Projector},
    history::History,
    run::Outcome,
};
use everthread_engine::{Playback, RunStream};
use futures_util::TryStreamExt;
use serde::Serialize;
use tokio::time::{Instant, Sleep};

/// A large frame is written in pieces of this size, so that the viewer's progress shows.
const PIECE_BYTES: usize = 64 << 10;
/// Holds the frame of a token.
const USUAL_BYTES: usize = 256;

/// Frames that are ready to send.
#[derive(Default)]
pub(crate) struct Frames {
    bytes: Vec<u8>,
    breaks_off: bool,
}

impl Frames {
    pub(crate) fn event(&mut self, name: &str, data: &impl Serialize) {
        self.bytes.reserve(USUAL_BYTES);
        [b"event: ", name.as_bytes(), b"\n"].iter().for_each(|piece| self.bytes.extend_from_slice(piece));
        self.data(data);
    }

    /// A frame may hold a whole thread, so it is written by `sonic_rs`, which escapes text fastest. JSON that is encoded
    /// already must be its `OwnedLazyValue`, since it does not know the `RawValue` of `serde_json`.
    pub(crate) fn data(&mut self, data: &impl Serialize) {
        self.bytes.reserve(USUAL_BYTES / 2);
        self.bytes.extend_from_slice(b"data: ");
        sonic_rs::to_writer(&mut self.bytes, data).expect("wire types have only text keys, so they are always JSON");
        self.bytes.extend_from_slice(b"\n\n");
    }

    /// Gives the frame that follows an id, which its client sends as `Last-Event-ID` when it comes back.
    pub(crate) fn id(&mut self, position: impl std::fmt::Display) {
        self.line(format_args!("id: {position}"));
    }

    /// Gives the frame that follows empty data, without which some clients would not take note of its id.
    pub(crate) fn no_data(&mut self) {
        self.line(format_args!("data:"));
    }

    /// A comment, which keeps a quiet connection open.
    pub(crate) fn ping(&mut self) {
        self.line(format_args!(": ping\n"));
    }

    /// The frame with which OpenAI's and the AI SDK's streams end.
    pub(crate) fn done(&mut self) {
        self.bytes.extend_from_slice(b"data: [DONE]\n\n");
    }

    /// Ends the stream with a broken connection, for a client that would take a clean end for the run's.
    pub(crate) fn break_off(&mut self) {
        self.breaks_off = true;
    }

    /// Tells an `EventSource` how long to wait before it comes back.
    pub(crate) fn retry(&mut self, after: Duration) {
        self.line(format_args!("retry: {}\n", after.as_millis()));
    }

    fn line(&mut self, text: std::fmt::Arguments<'_>) {
        let _ = writeln!(self.bytes, "{text}");
    }
}

impl From<Frames> for Bytes {
    fn from(frames: Frames) -> Self {
        frames.bytes.into()
    }
}

/// A stream that is over before it began.
impl IntoResponse for Frames {
    fn into_response(self) -> Response {
        with_head(Body::from(self.bytes))
    }
}

/// Puts activities into one surface's frames.
pub(crate) trait Encoder: Send + 'static {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames);

    /// Adds to the stream's last frames.
    fn close(&mut self, _frames: &mut Frames) {}
}

/// Streams a run from where its viewer begins, up to its next park or its end.
pub(crate) fn stream(run: RunStream, encoder: impl Encoder, heartbeat: Duration) -> Response {
    play(Frames::default(), Playback::new(Projector::after(&run.before), run.viewer), encoder, heartbeat)
}

/// A run that starts and completes with nothing in between, for a request that has nothing to follow.
pub(crate) fn empty_run(mut encoder: impl Encoder) -> Response {
    let mut frames = Frames::default();
    let ending = Ending::Settled { outcome: &Outcome::Completed, output: None, history: &History::default() };
    Projector::default().end_run(ending, &mut |activity| encoder.encode(activity, &mut frames));
    frames.into_response()
}

/// Sends `opening`, and then the playback. A comment goes out whenever `heartbeat` passes in silence.
pub(crate) fn play(opening: Frames, playback: Playback, encoder: impl Encoder, heartbeat: Duration) -> Response {
    let (unsent, quiet) = (opening.bytes.into(), Box::pin(tokio::time::sleep(heartbeat)));
    let pump = Pump { unsent, breaks_off: false, playback, encoder, heartbeat, quiet, spoke_at: Instant::now() };
    let pieces = futures_util::stream::unfold(pump, |mut pump| async {
        match pump.next_piece().await {
            Some(piece) => Some((Ok(piece), pump)),
            None => std::mem::take(&mut pump.breaks_off).then(|| (Err(io::ErrorKind::ConnectionAborted), pump)),
        }
    });
    with_head(Body::from_stream(pieces.map_err(io::Error::from)))
}

/// An event stream with this body.
pub(crate) fn with_head(body: Body) -> Response {
    let head = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-cache, no-transform"),
        (header::CONNECTION, "keep-alive"),
        (header::HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (head, body).into_response()
}

struct Pump<E> {
    unsent: Bytes,
    breaks_off: bool,
    playback: Playback,
    encoder: E,
    heartbeat: Duration,
    /// Set again only when it rings, which is cheaper than for each token.
    quiet: Pin<Box<Sleep>>,
    spoke_at: Instant,
}

impl<E: Encoder> Pump<E> {
    async fn next_piece(&mut self) -> Option<Bytes> {
        if !self.unsent.is_empty() {
            self.playback.note_progress();
        }
        while self.unsent.is_empty() {
            if self.playback.is_over() {
                return None;
            }
            let mut frames = self.next_frames().await;
            if self.playback.is_over() {
                self.encoder.close(&mut frames);
            }
            (self.unsent, self.breaks_off) = (frames.bytes.into(), frames.breaks_off);
        }
        self.spoke_at = Instant::now();
        let whole = self.unsent.len() <= PIECE_BYTES;
        Some(if whole { std::mem::take(&mut self.unsent) } else { self.unsent.split_to(PIECE_BYTES) })
    }

    async fn next_frames(&mut self) -> Frames {
        let mut frames = Frames::default();
        let out = &mut |activity: Activity<'_>| self.encoder.encode(activity, &mut frames);
        tokio::select! {
            biased;
            () = self.playback.step(out) => {}
            () = &mut self.quiet => {
                if self.spoke_at.elapsed() >= self.heartbeat {
                    frames.ping();
                    self.spoke_at = Instant::now();
                }
                self.quiet.as_mut().reset(self.spoke_at + self.heartbeat);
            }
        }
        frames
    }
}
