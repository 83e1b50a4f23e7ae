//! What a client needs to know of the app, and what its author may read of each route.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_app as app;
use everthread_core::{
    id::RouteKey,
    message::{Call, ToolSpec},
};
use everthread_engine::{Agent, Engine};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query},
};

#[derive(Serialize, ToSchema)]
struct App<'a> {
    /// All that the caller's roles let them run.
    routes: Vec<Route<'a>>,
    /// Those of `[server] protocols`.
    protocols: Vec<&'static str>,
    #[schema(required)]
    public_url: Option<&'a str>,
    /// The most bytes that the body of a message may have, with its attachments in base64.
    message_body: usize,
    /// Whether the requests behind replies are kept.
    keep_requests: bool,
    /// Whether any of those routes, or a subagent of theirs, has a memory.
    memory: bool,
}

#[derive(Serialize, ToSchema)]
struct Route<'a> {
    #[schema(example = "/support#agent")]
    route: &'a str,
    id: &'a str,
    /// `agent`, `workflow`, `graph` or `chain`.
    kind: &'a str,
    title: &'a str,
    #[schema(required)]
    description: Option<&'a str>,
    /// The names in brackets in its id.
    params: &'a [String],
    /// Whether it takes messages.
    chats: bool,
}

#[derive(Serialize, ToSchema)]
struct Definition<'a> {
    #[serde(flatten)]
    route: Route<'a>,
    /// Relative to the app's folder.
    file: String,
    /// As it is written. Null unless it calls a model itself.
    #[schema(required)]
    prompt: Option<String>,
    /// In the order in which they are tried.
    models: Vec<String>,
    roles: &'a [String],
    tools: Vec<DefinedTool<'a>>,
    /// Their routes.
    subagents: Vec<&'a str>,
    /// The JSON Schema that its answers must fit.
    #[schema(required, value_type = Option<Object>)]
    output: Option<&'a Value>,
}

#[derive(Serialize, ToSchema)]
struct DefinedTool<'a> {
    name: String,
    description: String,
    #[schema(value_type = Object)]
    parameters: Value,
    /// Null if its calls need no consent, apart from what a hook asks or a path outside the workspace needs.
    #[schema(required)]
    approval: Option<ToolApproval<'a>>,
}

#[derive(Serialize, ToSchema)]
struct ToolApproval<'a> {
    /// With none, the thread's owner is asked.
    by: &'a [String],
    /// Only some calls need it.
    conditional: bool,
}

/// Read what a client needs to know of the app.
#[utoipa::path(get, path = "/api/app", operation_id = "readApp", responses((status = OK, body = App)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    query.only(&[])?;
    let catalog = engine.catalog();
    let (server, admitted) = (&catalog.config().server, || catalog.agents().filter(|agent| agent.admits(&caller)));
    let app = App {
        routes: admitted().map(|agent| Route::of(agent)).collect(),
        protocols: server.protocols.iter().map(|protocol| protocol.name()).collect(),
        public_url: server.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/')),
        message_body: catalog.limits().message_body,
        keep_requests: server.keep_requests,
        memory: admitted().flat_map(|agent| agent.definition.with_subagents()).any(|agent| agent.memory.is_some()),
    };
    Ok((NO_STORE, Json(app)).into_response())
}

/// For an administrator with no tenant: a route's prompt, models and tools.
#[utoipa::path(get, path = "/api/app/routes/{route}", operation_id = "readDefinition",
    params(("route" = String, Path, description = "Its key, URL-encoded")), responses((status = OK, body = Definition)))]
pub(super) async fn definition(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(route): Addressed<RouteKey>,
    query: Query,
) -> Result<Response> {
    query.only(&[])?;
    let agent = engine.definition_of(&caller, &route)?;
    let (defined, has_prompt) = (&*agent.definition, agent.definition.has_prompt());
    let code = defined.workflow.as_ref().or(defined.runnable.as_ref().map(|runnable| &runnable.file));
    // A workflow has `task` for `ctx.agent`, also with no subagents.
    let tools =
        agent.own_tools().await.into_iter().filter(|spec| spec.name != Call::TASK || !defined.subagents.is_empty());
    let definition = Definition {
        route: Route::of(&agent),
        file: code.unwrap_or(&defined.file).display().to_string(),
        prompt: has_prompt.then(|| defined.prompt.source()),
        models: defined.models.iter().filter(|_| has_prompt).map(ToString::to_string).collect(),
        roles: &defined.roles,
        tools: tools.map(|spec| DefinedTool::of(defined, spec)).collect(),
        subagents: defined.subagents.iter().map(|subagent| subagent.route.as_str()).collect(),
        output: defined.output.as_ref().map(|schema| schema.value()),
    };
    Ok((NO_STORE, Json(definition)).into_response())
}

impl<'a> Route<'a> {
    fn of(agent: &'a Agent) -> Self {
        let app::Agent { id, route, title, description, params, .. } = &*agent.definition;
        Self {
            route: route.as_str(),
            id,
            kind: route.kind(),
            title: title.as_deref().unwrap_or(id),
            description: description.as_deref(),
            params,
            chats: agent.chats,
        }
    }
}

impl<'a> DefinedTool<'a> {
    fn of(agent: &'a app::Agent, ToolSpec { name, description, parameters }: ToolSpec) -> Self {
        let approval = agent.approval(&name).map(|it| ToolApproval { by: &it.by, conditional: it.when.is_some() });
        let approval = approval.or_else(|| agent.may_ask(&name).map(|by| ToolApproval { by, conditional: true }));
        Self { name, description, parameters, approval }
    }
}
