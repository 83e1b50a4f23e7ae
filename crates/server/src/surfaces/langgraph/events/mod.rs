//! The events API, which `@langchain/react` and the SDKs' `threads.stream()` speak: commands, and one stream of events
//! for a thread.

mod commands;
mod encoder;
mod frames;

use axum::{extract::State, response::Response};
use everthread_core::{activity::Position, time::Micros};
use everthread_engine::{Engine, Error, Keep, NewThread};
use serde::Deserialize;
use utoipa::ToSchema;

use self::{
    encoder::EventEncoder,
    frames::{Channels, Data, Frame},
};
use super::{Result, read_body, readable};
use crate::{
    auth::Caller,
    http::{
        Addressed, Fault,
        sse::{self, Frames},
    },
    ops::{Routes, routes},
    transfer::Upload,
};

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphSubscription)]
struct Subscription {
    channels: Vec<String>,
    /// An agent's events are all in the root's, which is `[]`.
    namespaces: Option<Vec<Vec<String>>>,
    /// The last `seq` that the client has.
    since: Option<u64>,
}

pub(super) fn routes() -> Routes {
    routes![commands::take, self::stream]
}

/// Stream a thread's events, after `since` or else from the start of its latest run. The thread is made if there is none.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/stream/events", operation_id = "langGraphStreamEvents",
    params(("thread_id" = String, Path)), request_body = Subscription,
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
async fn stream(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Response> {
    let Subscription { mut channels, namespaces, since } = read_body(&mut upload).await?;
    if namespaces.is_some_and(|all| !all.is_empty() && all.iter().all(|namespace| !namespace.is_empty())) {
        channels.clear();
    }
    let thread = match readable(&engine, &caller, &id).await {
        // A client may listen before it starts the first run.
        Err(Fault::Engine(Error::ThreadNotFound)) => {
            match engine.create_thread(&caller, NewThread { id: Some(id.clone()), ..NewThread::default() }).await {
                Ok(_) | Err(Error::ThreadExists) => readable(&engine, &caller, &id).await?,
                Err(error) => return Err(error.into()),
            }
        }
        thread => thread?,
    };
    let (channels, state) = (Channels(channels), thread.state().await?.unwrap_or_default());
    let keep = if channels.need_history() { Keep::History } else { Keep::Nothing };
    let (seen, mut opening) = (since.map(Position), Frames::default());
    let playback = thread.play(seen, keep).await?;
    // A graph's values are not replayed, so the stream begins with the latest.
    if thread.head().runs_graph()
        && channels.have("values")
        && let Some(values) = thread.graph_values(None).await?
    {
        opening.data(&Frame::new(Position::FIRST, Micros::now().millis(), Data::GraphValues(&values)));
    }
    let encoder = EventEncoder::new(channels, state, seen);
    Ok(sse::play(opening, playback, encoder, engine.catalog().config().server.heartbeat))
}
