//! What a run is started with.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{client::ClientSide, item::Item};
use crate::{
    graph::GraphOptions,
    id::{RouteKey, RunId},
    json::Object,
    message::Message,
    run::Trigger,
    time::Micros,
    user::User,
};

/// All that it takes to start a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunInput {
    pub id: RunId,
    pub route: RouteKey,
    pub trigger: Trigger,
    pub messages: Vec<Arc<Message>>,
    /// The client's input, where the messages do not tell all of it. A workflow gets this.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "crate::present")]
    pub value: Option<Value>,
    /// The values of the route's `[name]` segments.
    pub params: Object,
    /// Who asked for it. `None` if the app's own code did.
    pub requester: Option<Requester>,
    pub client: Option<ClientSide>,
    /// Its client cannot come back to it, so it is cancelled where another run would move to another replica.
    pub cancels_on_move: bool,
    /// It answers the latest user's message once more, and so belongs to that message's turn.
    pub same_turn: bool,
    pub metadata: Object,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub notes: Object,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<Box<GraphOptions>>,
}

/// A run that waits for its thread, under its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueuedRun {
    pub input: RunInput,
    pub created_at: Micros,
}

impl Item for QueuedRun {
    const KIND: &'static str = "queued_run";
}

/// A caller, with what the app's middleware said of their request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requester {
    pub user: User,
    pub context: Object,
}

impl RunInput {
    /// A run of `route` with no input and no options.
    pub fn new(route: RouteKey) -> Self {
        Self {
            id: RunId::generate(),
            route,
            trigger: Trigger::Input,
            messages: Vec::new(),
            value: None,
            params: Object::new(),
            requester: None,
            client: None,
            cancels_on_move: false,
            same_turn: false,
            metadata: Object::new(),
            notes: Object::new(),
            output_schema: None,
            graph: None,
        }
    }
}
