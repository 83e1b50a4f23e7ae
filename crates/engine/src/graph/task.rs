//! What a graph or a chain is asked to do, and the config that it gets for that.

use everthread_core::{
    graph::GraphOptions,
    id::{SegmentId, ThreadId},
    json::Object,
    user::User,
};
use everthread_workers::{CallError, Identity, RunnableCall};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    access::user_value,
    catalog::{Agent, Catalog},
};

/// The keys of a config that a client may set, besides `configurable`.
const CLIENTS_KEYS: [&str; 3] = ["tags", "metadata", "recursion_limit"];
/// How the keys of `configurable` begin that are LangGraph's or ours.
const RESERVED: [&str; 4] = ["__", "langgraph_auth", "checkpoint_", "run_id"];

/// The shims' side of each is in `sdk/`. Values are plain JSON, in LangGraph's own shapes.
#[derive(Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    Run(Box<RunAction>),
    State { subgraphs: bool },
    History { limit: usize, before: Option<String>, metadata: Option<Object> },
    Update { values: Value, as_node: Option<String> },
    Draw { xray: Value },
    Schemas,
    Subgraphs { namespace: Option<String>, recurse: bool },
}

#[derive(Serialize)]
pub struct RunAction {
    /// Null goes on from the checkpoint.
    pub(crate) input: Value,
    pub(crate) command: Option<Object>,
    pub(crate) interrupt_before: Value,
    pub(crate) interrupt_after: Value,
    pub(crate) modes: Vec<String>,
    pub(crate) subgraphs: bool,
    /// It goes on after a crash. LangGraph would take that for leave to pass a static interrupt.
    pub(crate) recovers: bool,
    /// A budget may refuse a model call, so the shim waits for a reply before each.
    pub(crate) asks_for_models: bool,
    /// A case is being tried, so the shim asks before each model and each tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rehearses: bool,
}

pub(crate) struct Task<'a, 'b> {
    pub(crate) agent: &'a Agent,
    pub(crate) thread: Option<&'a ThreadId>,
    pub(crate) run: Option<&'b SegmentId>,
    /// The thread's owner, or with no thread the caller.
    pub(crate) user: &'a User,
    /// What the middleware has said of them.
    pub(crate) context: &'a Object,
    pub(crate) options: &'b GraphOptions,
}

impl<'a> Task<'a, '_> {
    pub(crate) async fn begin(&self, catalog: &'a Catalog, action: Action) -> Result<RunnableCall<'a>, CallError> {
        let definition = &self.agent.definition;
        let no_graph = || CallError::Unavailable(format!("{} is no graph", definition.route));
        let identity = Identity {
            thread_id: self.thread.cloned().unwrap_or_else(|| "".into()),
            agent_id: definition.id.clone(),
            call_id: None,
            user: user_value(self.user),
            approved_by: None,
            context: self.context.clone(),
        };
        let mut task = json!(action);
        (task["config"], task["context"]) = (self.config(), self.options.context.clone());
        catalog.workers.call_runnable(definition.runnable.as_ref().ok_or_else(no_graph)?, task, &identity).await
    }

    /// The server's keys stand over the client's.
    fn config(&self) -> Value {
        let (GraphOptions { config: given, checkpoint, .. }, id) = (self.options, &self.agent.definition.id);
        let mut configurable = given["configurable"].as_object().cloned().unwrap_or_default();
        configurable.retain(|key, _| !RESERVED.iter().any(|reserved| key.starts_with(reserved)));
        configurable.extend(checkpoint.clone());
        let User { id: identity, roles, tenant, admin, .. } = self.user;
        let user = json!({
            "identity": identity, "display_name": identity, "is_authenticated": true, "permissions": roles,
            "tenant": tenant, "admin": admin, "context": self.context,
        });
        let ours = [
            ("thread_id", json!(self.thread)),
            ("run_id", json!(self.run)),
            ("graph_id", json!(id)),
            ("assistant_id", json!(id)),
            ("user_id", json!(identity)),
            ("langgraph_auth_user_id", json!(identity)),
            ("langgraph_auth_user", user),
        ];
        configurable.extend(ours.map(|(key, value)| (key.to_owned(), value)));
        configurable.retain(|key, value| !(value.is_null() && matches!(key.as_str(), "thread_id" | "run_id")));
        let clients = CLIENTS_KEYS.into_iter().filter(|key| !given[key].is_null()).map(|key| (key, given[key].clone()));
        clients.chain([("configurable", configurable.into())]).collect()
    }
}
