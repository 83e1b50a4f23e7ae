//! Names routes for the protocols that know no route keys.
//!
//! The name is the route's id. A workflow, a graph or a chain that shares that with another route has its kind too, as in
//! `ID#workflow`.

use std::sync::Arc;

use axum::http::StatusCode;
use everthread_core::{id::RouteKey, user::User};
use everthread_engine::{Agent, Catalog};

use crate::http::Fault;

/// Those among [`all_usable`] that can be sent a message, and that answer it.
pub(crate) fn usable<'a>(catalog: &'a Catalog, caller: &User) -> impl Iterator<Item = (&'a str, &'a Arc<Agent>)> {
    all_usable(catalog, caller).filter(|(_, agent)| check_answers(agent).is_ok())
}

/// Those whose `roles` admit the caller, with their names.
pub(crate) fn all_usable<'a>(catalog: &'a Catalog, caller: &User) -> impl Iterator<Item = (&'a str, &'a Arc<Agent>)> {
    catalog.agents().filter(|agent| agent.admits(caller)).map(|agent| (name(catalog, &agent.definition.route), agent))
}

pub(crate) fn name<'a>(catalog: &Catalog, route: &'a RouteKey) -> &'a str {
    let is_second = catalog.roots_named(route.agent_id()).next().is_some_and(|first| first.definition.route != *route);
    if is_second && route.kind() != "agent" { route.as_str().trim_start_matches('/') } else { route.agent_id() }
}

/// Like [`find_any`], for a protocol that sends messages.
pub(crate) fn find<'a>(catalog: &'a Catalog, caller: &User, given: &str) -> Result<&'a Arc<Agent>, Fault> {
    find_any(catalog, caller, given).and_then(|agent| check_answers(agent).map(|()| agent))
}

/// A graph without `messages` would not hear what it is told.
pub(crate) fn check_answers(Agent { definition, chats, .. }: &Agent) -> Result<(), Fault> {
    let refusal = || format!("The graph {} has no `messages`. Run it on /api/runs or /langgraph", definition.id);
    if *chats || definition.route.is_function() { Ok(()) } else { Err(Fault::Invalid(refusal())) }
}

/// Finds what a client names. Its `roles` and the middleware are checked when it is used.
pub(crate) fn find_any<'a>(catalog: &'a Catalog, caller: &User, given: &str) -> Result<&'a Arc<Agent>, Fault> {
    let by_key = || catalog.root(&format!("/{}", given.trim_start_matches('/')).into()).ok();
    catalog.roots_named(given).next().or_else(by_key).ok_or_else(|| {
        let nearest = everthread_app::nearest(given, all_usable(catalog, caller).map(|(name, _)| name));
        let hint = nearest.map(|nearest| format!(". Did you mean {nearest}?")).unwrap_or_default();
        Fault::Other(StatusCode::NOT_FOUND, "agent_not_found", format!("There is no agent {given}{hint}"))
    })
}
