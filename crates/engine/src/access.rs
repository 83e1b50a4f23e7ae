//! Who may use a thread, and who may use a route.

use std::sync::Arc;

use everthread_core::{RouteKey, Thread, User};

use crate::{Agent, Catalog, Error, Result, ThreadHandle};

pub(crate) fn check_access(caller: &User, thread: &Thread) -> Result<()> {
    if caller.admin || caller.id == thread.owner.id { Ok(()) } else { Err(Error::AccessDenied) }
}

impl Agent {
    pub fn admits(&self, caller: &User) -> bool {
        self.definition.roles.is_empty() || caller.has_any_role(&self.definition.roles)
    }
}

impl Catalog {
    /// The route gate.
    pub fn agent_for(&self, caller: &User, route: &RouteKey) -> Result<&Arc<Agent>> {
        Some(self.agent(route)?).filter(|agent| agent.admits(caller)).ok_or(Error::RoleRequired)
    }
}

impl ThreadHandle {
    /// Passes the gate of the route that ran last, which is the one that parked the thread if it is parked.
    pub fn check_current_route(&self) -> Result<()> {
        self.check_route(self.thread.route.as_ref().ok_or(Error::RouteUnknown)?)
    }

    /// Passes the gate of every route that has written to the thread, so that running a cheap route opens no window
    /// on what a guarded one said.
    pub fn check_all_routes(&self) -> Result<()> {
        self.check_current_route()?;
        self.thread.routes.iter().filter(|_| !self.caller.admin).try_for_each(|route| self.check_route(route))
    }

    /// A route that is gone cannot say who may pass, and its name is not given away.
    fn check_route(&self, route: &RouteKey) -> Result<()> {
        match self.engine.catalog().agent_for(&self.caller, route) {
            Err(Error::UnknownRoute(_)) => Err(Error::RouteUnknown),
            other => other.map(drop),
        }
    }
}
