//! The agents that a caller may use (§5), and who the caller is.

use std::sync::Arc;

use axum::{Json, extract::State};
use everthread_app::{self as app, Api};
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{auth::Caller, http::Query};

#[derive(Serialize, ToSchema)]
pub(super) struct AgentList {
    agents: Vec<AgentListEntry>,
}

#[derive(Serialize, ToSchema)]
struct AgentListEntry {
    id: String,
    name: String,
    title: String,
    #[schema(required)]
    description: Option<String>,
    #[schema(required)]
    icon: Option<String>,
    primary: bool,
    side_a_backing: &'static str,
    side_b_backing: &'static str,
    /// No model is connected, and the answers come from a fixture.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    scripted: bool,
    /// Only for a graph. An agent's is `/ID#agent`.
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<String>,
}

/// An agent as a thread shows it.
#[derive(Serialize, ToSchema)]
pub(super) struct AgentSummary {
    id: String,
    name: String,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    icon: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side_a_backing: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side_b_backing: Option<&'static str>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Me {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<String>,
    roles: Vec<String>,
    admin: bool,
}

impl From<&app::Agent> for AgentListEntry {
    fn from(agent: &app::Agent) -> Self {
        Self {
            id: agent.id.clone(),
            name: agent.id.clone(),
            title: agent.title.clone().unwrap_or_else(|| agent.id.clone()),
            description: agent.description.clone(),
            icon: agent.icon.clone(),
            primary: agent.primary,
            side_a_backing: agent.side_a.name(),
            side_b_backing: agent.side_b.name(),
            scripted: matches!(agent.models[0].provider.api, Api::Scripted(_)) && agent.has_prompt(),
            route: agent.route.is_graph().then(|| agent.route.to_string()),
        }
    }
}

impl AgentSummary {
    pub(super) fn of(agent: &app::Agent) -> Self {
        let AgentListEntry { id, name, title, description, icon, side_a_backing, side_b_backing, .. } = agent.into();
        Self {
            id,
            name,
            title,
            description,
            icon,
            side_a_backing: Some(side_a_backing),
            side_b_backing: Some(side_b_backing),
        }
    }

    /// For an agent whose definition is gone.
    pub(super) fn named(id: &str) -> Self {
        Self {
            id: id.into(),
            name: id.into(),
            title: id.into(),
            description: None,
            icon: None,
            side_a_backing: None,
            side_b_backing: None,
        }
    }
}

/// List the agents for which the caller may create a thread.
#[utoipa::path(get, path = "/api/agents", operation_id = "listAgents", params(("primary" = Option<bool>, Query)),
    responses((status = OK, body = AgentList)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Json<AgentList> {
    let catalog = engine.catalog();
    let listed = catalog.agents().filter(|agent| {
        catalog.chat_named(&agent.definition.id).is_some_and(|chat| Arc::ptr_eq(chat, agent))
            && agent.admits(&caller)
            && (agent.definition.primary || !query.flag("primary"))
    });
    Json(AgentList { agents: listed.map(|agent| (&*agent.definition).into()).collect() })
}

/// Say who the credential belongs to.
#[utoipa::path(get, path = "/api/me", operation_id = "readCaller", responses((status = OK, body = Me)))]
pub(super) async fn me(caller: Caller) -> Json<Me> {
    let tenant = caller.tenant.as_ref().map(ToString::to_string);
    Json(Me { id: caller.id.to_string(), tenant, roles: caller.roles.clone(), admin: caller.admin })
}
