//! The app's agents and workflows, as models.

use axum::{Json, extract::State};
use everthread_core::user::User;
use everthread_engine::{Agent, Catalog, Engine, Error};
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{auth::Caller, http::Addressed, wire::agents};

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiModel)]
pub(super) struct Model {
    id: String,
    object: &'static str,
    /// Always 0.
    created: i64,
    owned_by: &'static str,
    /// Its title, which front ends show in place of the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiModels)]
pub(super) struct Models {
    object: &'static str,
    data: Vec<Model>,
}

impl Model {
    fn of(id: &str, Agent { definition, .. }: &Agent) -> Self {
        let (name, description) = (definition.title.clone(), definition.description.clone());
        Self { id: id.into(), object: "model", created: 0, owned_by: "everthread", name, description }
    }
}

/// List the agents and workflows that the caller may use.
#[utoipa::path(get, path = "/v1/models", operation_id = "listOpenAiModels", responses((status = OK, body = Models)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>) -> Json<Models> {
    let data = agents::usable(&engine.catalog(), &caller).map(|(id, agent)| Model::of(id, agent)).collect();
    Json(Models { object: "list", data })
}

/// Describe one agent or workflow.
#[utoipa::path(get, path = "/v1/models/{*model}", operation_id = "readOpenAiModel",
    params(("model" = String, Path)), responses((status = OK, body = Model)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(name): Addressed<String>,
) -> Result<Json<Model>> {
    let catalog = engine.catalog();
    let agent = find(&catalog, &caller, &name)?;
    Ok(Json(Model::of(agents::name(&catalog, &agent.definition.route), agent)))
}

/// The agent that a model's name stands for, if its `roles` admit the caller.
pub(super) fn find<'a>(catalog: &'a Catalog, caller: &User, name: &str) -> Result<&'a Agent> {
    let agent = agents::find(catalog, caller, name)?;
    if agent.admits(caller) { Ok(agent) } else { Err(Error::RoleRequired.into()) }
}
