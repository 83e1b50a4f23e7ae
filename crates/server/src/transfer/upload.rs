//! Reads a request's body within the app's limits.

use std::{io, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::{FromRef, FromRequest, Request},
};
use everthread_app::Limits;
use everthread_core::user::User;
use everthread_engine::{Engine, Reservation};
use futures_util::StreamExt;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::{SMALL_BYTES, crunch, spool::Spool};
use crate::{
    auth::Caller,
    http::{Fault, body::parse},
};

/// In bytes a second. A body that falls behind this pace by `limits.slow_client` is given up on.
const SLOWEST_PACE: f64 = 4096.0;
/// Most clients cannot read an answer until they have sent everything, so this much of a refused body is read and
/// thrown away. Hanging up instead would show them a broken pipe and not the limit.
const DISCARD_BYTES: usize = 128 << 20;

/// A limit in bytes, and the setting that it comes from.
pub(crate) type Size = (usize, &'static str);

/// A request's body, which is read only when asked for. What was read counts against the budget until this is dropped.
pub(crate) struct Upload {
    engine: Engine,
    user: User,
    body: Body,
    /// The bytes that are reserved, with their reservation.
    room: Option<(usize, Reservation)>,
    turn: Option<Reservation>,
}

impl<S: Send + Sync> FromRequest<S> for Upload
where
    Engine: FromRef<S>,
{
    type Rejection = Fault;

    async fn from_request(request: Request, state: &S) -> Result<Self, Fault> {
        let (parts, body) = request.into_parts();
        Ok(Self::new(Engine::from_ref(state), parts.extensions.get().ok_or(Fault::Bug)?, body))
    }
}

impl Upload {
    pub(crate) fn new(engine: Engine, caller: &Caller, body: Body) -> Self {
        Self { engine, user: caller.user.clone(), body, room: None, turn: None }
    }

    pub(crate) fn limits(&self) -> Limits {
        *self.engine.catalog().limits()
    }

    /// The limit for all bodies but a message's.
    pub(crate) fn usual_size(&self) -> Size {
        (self.limits().body, "limits.body")
    }

    /// The body as JSON, or `None` if it is blank. The content type is not asked for, since `curl -d` sends another.
    pub(crate) async fn json(&mut self) -> Result<Option<Value>, Fault> {
        self.json_within(self.usual_size()).await
    }

    /// For a body that may hold all that its thread has taken so far, or a message with its files.
    pub(crate) async fn json_with_messages(&mut self) -> Result<Option<Value>, Fault> {
        let limits = self.limits();
        self.json_within((limits.thread_size, "limits.thread_size").max((limits.message_body, "limits.message_body")))
            .await
    }

    pub(crate) async fn json_within(&mut self, size: Size) -> Result<Option<Value>, Fault> {
        let (bytes, limits) = (self.bytes_within(size).await?, self.limits());
        if bytes.trim_ascii().is_empty() { Ok(None) } else { crunch(bytes.len(), || parse(&bytes, &limits)).map(Some) }
    }

    /// A large body comes with a turn, which other large bodies wait for until this is dropped or gives it up.
    pub(crate) async fn bytes_within(&mut self, size: Size) -> Result<Vec<u8>, Fault> {
        let spool = self.receive(size).await?;
        if spool.is_large() {
            self.turn = Some(self.engine.turn_for_large_body(&self.user).await);
        }
        spool.into_bytes().await.map_err(no_spool)
    }

    /// For a request that now waits for something slow.
    pub(crate) fn give_up_turn(&mut self) {
        self.turn = None;
    }

    async fn receive(&mut self, size: Size) -> Result<Spool, Fault> {
        let (body, slow_client) = (std::mem::take(&mut self.body), self.limits().slow_client);
        let announced = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
        let mut kept = self.make_room(announced, size).map(|()| Spool::default());
        let (mut pieces, mut received, began) = (body.into_data_stream(), 0, Instant::now());
        while received <= size.0.saturating_add(DISCARD_BYTES) {
            let on_pace = began + Duration::from_secs_f64(received as f64 / SLOWEST_PACE);
            let piece = timeout_at(on_pace.min(Instant::now()) + slow_client, pieces.next()).await;
            let Some(piece) = piece.map_err(|_| Fault::TooSlow(slow_client))? else { break };
            let piece = piece.map_err(|error| Fault::invalid(format!("The request body cannot be read: {error}")))?;
            received += piece.len();
            if let Ok(spool) = &mut kept
                && let Err(fault) = self.keep(spool, &piece, received, size).await
            {
                (kept, self.room) = (Err(fault), None);
            }
        }
        kept
    }

    async fn keep(&mut self, spool: &mut Spool, piece: &[u8], received: usize, size: Size) -> Result<(), Fault> {
        self.make_room(received, size)?;
        spool.push(piece).await.map_err(no_spool)
    }

    /// Fails unless a body of `bytes` is within its limit and the budget.
    fn make_room(&mut self, bytes: usize, (limit, name): Size) -> Result<(), Fault> {
        if bytes > limit {
            return Err(Fault::TooLarge(limit, name));
        }
        if bytes > self.room.as_ref().map_or(SMALL_BYTES, |(reserved, _)| *reserved) {
            self.room = None;
            self.room = Some((bytes, self.engine.reserve_bytes(&self.user, bytes)?));
        }
        Ok(())
    }
}

fn no_spool(error: io::Error) -> Fault {
    tracing::warn!(%error, "cannot keep a request's body in the temporary folder");
    Fault::Unavailable("The server has no room for a body of this size at the moment".into())
}
