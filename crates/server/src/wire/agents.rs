//! Names agents and workflows for the protocols that know no route keys.
//!
//! The name is the folder's id. A workflow that stands beside an agent is `ID#workflow`.

use std::sync::Arc;

use axum::http::StatusCode;
use everthread_core::{id::RouteKey, user::User};
use everthread_engine::{Agent, Catalog};

use crate::http::Fault;

/// Those whose `roles` admit the caller, with their names.
pub(crate) fn usable<'a>(catalog: &'a Catalog, caller: &User) -> impl Iterator<Item = (&'a str, &'a Arc<Agent>)> {
    catalog.agents().filter(|agent| agent.admits(caller)).map(|agent| (name(catalog, &agent.definition.route), agent))
}

pub(crate) fn name<'a>(catalog: &Catalog, route: &'a RouteKey) -> &'a str {
    let is_beside_agent = route.is_workflow() && catalog.root(&RouteKey::agent(route.agent_id())).is_ok();
    if is_beside_agent { route.as_str().trim_start_matches('/') } else { route.agent_id() }
}

/// Finds what a client names. Its `roles` and the middleware are checked when it is used.
pub(crate) fn find<'a>(catalog: &'a Catalog, caller: &User, given: &str) -> Result<&'a Arc<Agent>, Fault> {
    let routes =
        [RouteKey::agent(given), RouteKey::workflow(given), format!("/{}", given.trim_start_matches('/')).into()];
    routes.iter().find_map(|route| catalog.root(route).ok()).ok_or_else(|| {
        let nearest = everthread_app::nearest(given, usable(catalog, caller).map(|(name, _)| name));
        let hint = nearest.map(|nearest| format!(". Did you mean {nearest}?")).unwrap_or_default();
        Fault::Other(StatusCode::NOT_FOUND, "agent_not_found", format!("There is no agent {given}{hint}"))
    })
}
