//! The thread stream (§16): one WebSocket that follows a thread from run to run.

use std::time::Duration;

use axum::{
    extract::{
        State,
        ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code, rejection::WebSocketUpgradeRejection},
    },
    response::Response,
};
use everthread_core::{
    activity::Projector,
    event::{Detached, Event},
};
use everthread_engine::{Engine, Viewer, Watch};
use futures_util::SinkExt;

use super::{
    Result,
    frames::{Frame, SocketEncoder},
    routed,
};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, Query},
};

/// Clients only send heartbeats, so an idle socket needs next to no buffer.
const READ_BUFFER_BYTES: usize = 512;
const MAX_INCOMING_BYTES: usize = 64 << 10;
/// How long a client may refuse to take a frame.
const SEND_PATIENCE: Duration = Duration::from_secs(60);
/// How long a client gets to answer our closing frame. Hanging up sooner could cost it frames that it has not read.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);

/// Open the thread's WebSocket.
#[utoipa::path(get, path = "/api/threads/{thread_id}/stream", operation_id = "openStream",
    params(
        ("thread_id" = String, Path), ("ticket" = Option<String>, Query), ("depth" = Option<u32>, Query),
        ("includeSilent" = Option<bool>, Query), ("reasoning" = Option<String>, Query),
        ("catchUp" = Option<bool>, Query, description = "Also send what there is so far of replies being written"),
    ),
    responses((status = SWITCHING_PROTOCOLS, description = "The stream, whose frames are these", body = Frame)))]
pub(super) async fn open(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    let upgrade = upgrade.map_err(|bad| Fault::invalid(format!("This route is a WebSocket: {}", bad.body_text())))?;
    let encoder = SocketEncoder {
        thread: id,
        max_depth: query.depth()?,
        include_silent: query.flag("includeSilent"),
        reasoning: query.get("reasoning").is_some_and(|value| !["", "0", "false"].contains(&value)),
    };
    let Watch { status, before, unfinished, viewer } = thread.watch().await?;
    let projector = Projector::after(&before);
    let opening =
        [Event::Status(status)].into_iter().chain(unfinished.into_iter().filter(|_| query.flag("catchUp"))).collect();
    let heartbeat = engine.catalog().config().server.heartbeat;
    let upgrade = upgrade
        .read_buffer_size(READ_BUFFER_BYTES)
        .max_message_size(MAX_INCOMING_BYTES)
        .max_frame_size(MAX_INCOMING_BYTES);
    Ok(upgrade.on_upgrade(move |socket| async move {
        _ = Stream { socket, viewer, projector, encoder }.follow(opening, heartbeat).await
    }))
}

struct Stream {
    socket: WebSocket,
    viewer: Viewer,
    projector: Projector,
    encoder: SocketEncoder,
}

impl Stream {
    /// `None` when the client is gone.
    async fn follow(mut self, opening: Vec<Event>, heartbeat: Duration) -> Option<()> {
        self.pass_on(&opening).await?;
        let mut pings = tokio::time::interval_at(tokio::time::Instant::now() + heartbeat, heartbeat);
        pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut owes_pong = false;
        loop {
            tokio::select! {
                biased;
                events = self.viewer.next() => match events {
                    Ok(events) => self.pass_on(&events).await?,
                    Err(why) => return self.close(why).await,
                },
                // The reply to a client's heartbeat follows the frames of all that happened before it.
                () = std::future::ready(()), if owes_pong => {
                    owes_pong = false;
                    self.send([Message::text("stream_pong")]).await?;
                }
                incoming = self.socket.recv() => {
                    if matches!(incoming?.ok()?, Message::Text(text) if text == "stream_ping") {
                        self.viewer.catch_up().await;
                        owes_pong = true;
                    }
                }
                // A control frame, which clients' code never sees. It keeps proxies from dropping a quiet stream.
                _ = pings.tick() => self.send([Message::Ping(Default::default())]).await?,
            }
        }
    }

    async fn pass_on(&mut self, events: &[Event]) -> Option<()> {
        let mut frames = Vec::new();
        events
            .iter()
            .for_each(|event| self.projector.push(event, &mut |activity| self.encoder.encode(activity, &mut frames)));
        self.send(frames.into_iter().map(Message::text)).await
    }

    async fn send(&mut self, frames: impl IntoIterator<Item = Message>) -> Option<()> {
        let mut frames = futures_util::stream::iter(frames.into_iter().map(Ok));
        tokio::time::timeout(SEND_PATIENCE, self.socket.send_all(&mut frames)).await.ok()?.ok()
    }

    async fn close(mut self, why: Detached) -> Option<()> {
        let (code, reason) = match why {
            Detached::Deleted | Detached::Withdrawn => (close_code::NORMAL, "deleted"),
            Detached::Moved => (close_code::RESTART, "handover"),
            Detached::Overflow | Detached::Capacity => (close_code::AGAIN, "overflow"),
            Detached::HandedBack => (close_code::POLICY, "handed_back"),
            Detached::Unauthenticated(lapse) => (close_code::POLICY, lapse.name()),
        };
        self.send([Message::Close(Some(CloseFrame { code, reason: reason.into() }))]).await?;
        let farewell = async { while let Some(Ok(_)) = self.socket.recv().await {} };
        tokio::time::timeout(CLOSE_PATIENCE, farewell).await.ok()
    }
}
