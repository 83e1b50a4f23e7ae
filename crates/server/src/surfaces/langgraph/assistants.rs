//! The routes that a caller may use, as assistants. An assistant's id is also its graph's.

use axum::{Json, extract::State};
use everthread_app::Agent;
use everthread_core::{json::Object, time::Micros};
use everthread_engine::{Engine, GraphAction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{MODEL_NODE, Result, TOOLS_NODE, is_set, read_body};
use crate::{
    auth::Caller,
    http::{Addressed, Query},
    transfer::Upload,
    wire::agents,
};

#[derive(Serialize, ToSchema)]
#[schema(as = LangGraphAssistant)]
pub(super) struct Assistant {
    assistant_id: String,
    graph_id: String,
    name: String,
    description: Option<String>,
    #[schema(value_type = Object)]
    config: Object,
    #[schema(value_type = Object)]
    context: Object,
    metadata: Value,
    version: u32,
    /// An agent is a folder, which has no such times. Both are the epoch.
    created_at: String,
    updated_at: String,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphAssistantSearch)]
struct Search {
    graph_id: Option<String>,
    /// Part of the name, in any letter case.
    name: Option<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Assistant {
    fn new(id: &str, agent: &Agent) -> Self {
        Self {
            assistant_id: id.into(),
            graph_id: id.into(),
            name: agent.title.clone().unwrap_or_else(|| id.into()),
            description: agent.description.clone(),
            config: Object::new(),
            context: Object::new(),
            // Front ends find a graph's default assistant by this.
            metadata: json!({ "created_by": "system" }),
            version: 1,
            created_at: Micros::default().iso(),
            updated_at: Micros::default().iso(),
        }
    }
}

impl Search {
    fn finds(&self, assistant: &Assistant) -> bool {
        self.graph_id.as_ref().is_none_or(|id| *id == assistant.graph_id)
            && self.name.as_ref().is_none_or(|part| assistant.name.to_lowercase().contains(&part.to_lowercase()))
            && self.metadata.iter().flatten().all(|(key, value)| assistant.metadata[key] == *value)
    }
}

/// Say that the server is there.
#[utoipa::path(get, path = "/langgraph/info", operation_id = "langGraphInfo", responses((status = OK, body = Object)))]
pub(super) async fn info() -> Json<Value> {
    Json(
        json!({ "server": "everthread", "version": env!("CARGO_PKG_VERSION"), "flags": { "assistants": false, "crons": false } }),
    )
}

/// List the agents, workflows, graphs and chains that the caller may use.
#[utoipa::path(post, path = "/langgraph/assistants/search", operation_id = "langGraphSearchAssistants",
    request_body = Search, responses((status = OK, body = Vec<Assistant>)))]
pub(super) async fn search(
    caller: Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Json<Vec<Assistant>>> {
    let (search, catalog): (Search, _) = (read_body(&mut upload).await?, engine.catalog());
    let all = agents::all_usable(&catalog, &caller).map(|(id, agent)| Assistant::new(id, &agent.definition));
    let found = all.filter(|assistant| search.finds(assistant));
    Ok(Json(found.skip(search.offset.unwrap_or(0)).take(search.limit.unwrap_or(10)).collect()))
}

/// Read an assistant.
#[utoipa::path(get, path = "/langgraph/assistants/{assistant_id}", operation_id = "langGraphGetAssistant",
    params(("assistant_id" = String, Path)), responses((status = OK, body = Assistant)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
) -> Result<Json<Assistant>> {
    show(&engine, &caller, &id, Assistant::new).await
}

/// Read the steps of an assistant.
#[utoipa::path(get, path = "/langgraph/assistants/{assistant_id}/graph", operation_id = "langGraphGetGraph",
    params(("assistant_id" = String, Path), ("xray" = Option<String>, Query, description = "True, or how many levels of subgraphs to show")), responses((status = OK, body = Object)))]
pub(super) async fn graph(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    query: Query,
) -> Result<Json<Value>> {
    let xray = query
        .get("xray")
        .and_then(|levels| levels.parse::<u32>().ok())
        .map_or_else(|| is_set(&query, "xray").into(), Value::from);
    if let Some(drawn) = ask(&engine, &caller, &id, GraphAction::Draw { xray }).await? {
        return Ok(Json(drawn));
    }
    let node = |id| json!({ "id": id });
    let edge =
        |(source, target, conditional)| json!({ "source": source, "target": target, "conditional": conditional });
    let nodes = ["__start__", MODEL_NODE, TOOLS_NODE, "__end__"].map(node);
    let edges = [
        ("__start__", MODEL_NODE, false),
        (MODEL_NODE, TOOLS_NODE, true),
        (TOOLS_NODE, MODEL_NODE, false),
        (MODEL_NODE, "__end__", true),
    ];
    show(&engine, &caller, &id, |_, _| json!({ "nodes": nodes, "edges": edges.map(edge) })).await
}

/// Read the schemas of an assistant's input and values.
#[utoipa::path(get, path = "/langgraph/assistants/{assistant_id}/schemas", operation_id = "langGraphGetSchemas",
    params(("assistant_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn schemas(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
) -> Result<Json<Value>> {
    if let Some(mut schemas) = ask(&engine, &caller, &id, GraphAction::Schemas).await? {
        schemas["graph_id"] = id.into();
        return Ok(Json(schemas));
    }
    show(&engine, &caller, &id, |id, agent| {
        let input = json!({ "type": "object", "properties": { "messages": { "type": "array", "items": { "type": "object" } } } });
        let mut values = input.clone();
        if let Some(output) = &agent.output {
            values["properties"][if agent.route.is_function() { "output" } else { "structured_response" }] = output.value().clone();
        }
        json!({
            "graph_id": id, "input_schema": input, "output_schema": values, "state_schema": values,
            "config_schema": null, "context_schema": null,
        })
    })
    .await
}

/// Read the schemas of a graph's subgraphs, by namespace.
#[utoipa::path(get, path = "/langgraph/assistants/{assistant_id}/subgraphs", operation_id = "langGraphGetSubgraphs",
    params(("assistant_id" = String, Path), ("recurse" = Option<bool>, Query)), responses((status = OK, body = Object)))]
pub(super) async fn subgraphs(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    query: Query,
) -> Result<Json<Value>> {
    subgraphs_in(&engine, &caller, &id, None, &query).await
}

/// Read the schemas of one subgraph.
#[utoipa::path(get, path = "/langgraph/assistants/{assistant_id}/subgraphs/{namespace}", operation_id = "langGraphGetSubgraph",
    params(("assistant_id" = String, Path), ("namespace" = String, Path), ("recurse" = Option<bool>, Query)),
    responses((status = OK, body = Object)))]
pub(super) async fn subgraph(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, namespace)): Addressed<(String, String)>,
    query: Query,
) -> Result<Json<Value>> {
    subgraphs_in(&engine, &caller, &id, Some(namespace), &query).await
}

async fn subgraphs_in(
    engine: &Engine,
    caller: &Caller,
    id: &str,
    namespace: Option<String>,
    query: &Query,
) -> Result<Json<Value>> {
    match ask(engine, caller, id, GraphAction::Subgraphs { namespace, recurse: is_set(query, "recurse") }).await? {
        Some(found) => Ok(Json(found)),
        None => show(engine, caller, id, |_, _| json!({})).await,
    }
}

/// `None` if the assistant is no real graph.
async fn ask(engine: &Engine, caller: &Caller, id: &str, action: GraphAction) -> Result<Option<Value>> {
    let catalog = engine.catalog();
    let route = &agents::find_any(&catalog, caller, id)?.definition.route;
    Ok(if route.is_graph() { Some(engine.ask_graph(caller, route, action).await?) } else { None })
}

/// For a caller who passes the agent's roles and the middleware.
async fn show<T>(engine: &Engine, caller: &Caller, id: &str, view: impl FnOnce(&str, &Agent) -> T) -> Result<Json<T>> {
    let catalog = engine.catalog();
    let route = &agents::find_any(&catalog, caller, id)?.definition.route;
    Ok(Json(view(agents::name(&catalog, route), &engine.agent_for(caller, route).await?.definition)))
}
