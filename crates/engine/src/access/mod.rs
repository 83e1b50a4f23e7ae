//! Who may use a thread, and who may use a route: the built-in rules, and the app's policy where it has one.

mod credentials;
mod policy;

use std::{ops::Deref, sync::Arc};

use everthread_core::{
    id::{RouteKey, ThreadId},
    json::Object,
    thread::Thread,
    user::User,
};
use serde_json::Value;

pub(crate) use self::policy::request_of;
pub use self::{
    credentials::{ApiKey, Credentials, Digest, fresh_secret},
    policy::Policy,
};
use crate::{Engine, Result, api::ThreadHandle, catalog::Agent, error::Error, thread::ThreadLock};

/// A user, with the request that they are making.
#[derive(Clone, Debug)]
pub struct Caller {
    pub user: User,
    /// As the app's policy is shown it. It may be left empty if there is none.
    pub request: Arc<Object>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Create,
    Read,
    Update,
    Delete,
}

impl From<User> for Caller {
    fn from(user: User) -> Self {
        Self { user, request: Arc::default() }
    }
}

impl Deref for Caller {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}

impl Caller {
    /// Lets the policy see the request's body.
    pub fn note_body(&mut self, body: &Value) {
        self.note("body", || body.clone());
    }

    /// Lets the policy see the values of the route's `[name]` segments.
    pub fn note_params(&mut self, params: &Object) {
        self.note("params", || params.clone().into());
    }

    fn note(&mut self, field: &str, value: impl FnOnce() -> Value) {
        if !self.request.is_empty() {
            Arc::make_mut(&mut self.request).insert(field.into(), value());
        }
    }
}

impl Agent {
    pub fn admits(&self, caller: &User) -> bool {
        self.definition.roles.is_empty() || caller.has_any_role(&self.definition.roles)
    }
}

impl Engine {
    /// `thread` is `None` for one that is yet to be made.
    pub(crate) async fn may(&self, caller: &Caller, thread: Option<&Thread>, access: Access) -> Result<bool> {
        let ruled = match self.catalog().policy.as_ref().filter(|policy| policy.guards_threads()) {
            Some(policy) => policy.thread_access(self, caller, thread, access).await?,
            None => None,
        };
        Ok(ruled.unwrap_or_else(|| thread.is_none_or(|thread| caller.admin || caller.id == thread.owner.id)))
    }

    pub(crate) async fn check_access(&self, caller: &Caller, thread: Option<&Thread>, access: Access) -> Result<()> {
        if self.may(caller, thread, access).await? { Ok(()) } else { Err(Error::AccessDenied) }
    }

    /// Holds a thread id, and says whether the caller may change its thread or make it.
    pub(crate) async fn lock_for(&self, caller: &Caller, id: &ThreadId) -> Result<(ThreadLock, bool)> {
        let access = |thread: Option<&Thread>| if thread.is_some() { Access::Update } else { Access::Create };
        if !self.catalog().policy.as_ref().is_some_and(|policy| policy.guards_threads()) {
            let lock = self.lock_thread(id).await?;
            let allowed = self.may(caller, lock.head(), access(lock.head())).await?;
            return Ok((lock, allowed));
        }
        // Users' code is asked first, so that it cannot hold up the thread's run.
        let seen = self.store().threads().head(id).await?;
        let allowed = self.may(caller, seen.as_ref(), access(seen.as_ref())).await?;
        let lock = self.lock_thread(id).await?;
        let same = lock.head().map(|thread| thread.created_at) == seen.map(|thread| thread.created_at);
        if same { Ok((lock, allowed)) } else { Err(everthread_store::Error::Conflict.into()) }
    }

    /// The route gate: `roles`, then the middleware, whose context it returns. A subagent has its root's gate.
    pub(crate) async fn check_route_access(&self, caller: &Caller, route: &RouteKey) -> Result<Object> {
        let catalog = self.catalog();
        let root = catalog.root_of(route)?;
        if !root.admits(caller) {
            return Err(Error::RoleRequired);
        }
        match &catalog.policy {
            Some(policy) => policy.middleware(caller, &root.definition.route).await,
            None => Ok(Object::new()),
        }
    }
}

impl ThreadHandle {
    /// Passes the gate of the route that ran last, which is the one that parked the thread if it is parked.
    pub async fn check_current_route(&self) -> Result<Object> {
        self.check_route(self.thread.route.as_ref().ok_or(Error::RouteUnknown)?).await
    }

    /// Passes the gate of every route that has written to the thread, so that running a cheap route opens no window
    /// on what a guarded one said.
    pub async fn check_all_routes(&self) -> Result<()> {
        self.check_current_route().await?;
        for route in self.thread.routes.iter().filter(|route| Some(*route) != self.thread.route.as_ref()) {
            match self.check_route(route).await {
                Err(Error::RouteUnknown) if self.caller.admin => {}
                other => _ = other?,
            }
        }
        Ok(())
    }

    /// A route that is gone cannot say who may pass, and its name is not given away.
    async fn check_route(&self, route: &RouteKey) -> Result<Object> {
        let passed = self.engine.check_route_access(&self.caller, route).await;
        passed.map_err(|error| if matches!(error, Error::UnknownRoute(_)) { Error::RouteUnknown } else { error })
    }
}

impl Error {
    /// Whether this is a route gate's "no", and not a failure to ask it.
    pub(crate) fn is_route_refusal(&self) -> bool {
        matches!(self, Self::RoleRequired | Self::Refused { .. } | Self::RouteUnknown)
    }
}
