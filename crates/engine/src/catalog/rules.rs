//! Who may use a thread, and who may use a route: the built-in rules, and the app's policy where it has one.
//!
//! A policy is users' code, so none of these may be asked under a thread's lock.

use everthread_core::{id::RouteKey, json::Object, thread::Thread};
use everthread_store::Store;

use super::Catalog;
use crate::{
    access::{Access, Caller, Policy},
    error::{Error, Result},
};

impl Catalog {
    /// Whether the app's policy has a say in who may use a thread.
    pub(crate) fn guards_threads(&self) -> bool {
        self.policy.as_ref().is_some_and(Policy::guards_threads)
    }

    /// Whether the caller may do this with a thread, which is `None` if it is yet to be made.
    ///
    /// Every way to a thread leads through here, and here ends for a caller of another tenant.
    pub(crate) async fn may(
        &self,
        store: &dyn Store,
        caller: &Caller,
        thread: Option<&Thread>,
        access: Access,
    ) -> Result<bool> {
        if thread.is_some_and(|thread| !caller.may_meet(&thread.owner)) {
            return Ok(false);
        }
        let ruled = match self.policy.as_ref().filter(|policy| policy.guards_threads()) {
            Some(policy) => policy.thread_access(store, caller, thread, access).await?,
            None => None,
        };
        Ok(ruled.unwrap_or_else(|| match (thread, access) {
            (None, _) | (_, Access::Approve) => true,
            (Some(thread), Access::Read | Access::Assist) => caller.owns(thread) || thread.is_handed_to(caller),
            (Some(thread), _) => caller.owns(thread),
        }))
    }

    /// Checks `roles` and then the middleware, whose context it returns. A subagent has its root's rules.
    pub(crate) async fn check_route_access(&self, caller: &Caller, route: &RouteKey) -> Result<Object> {
        let root = self.root_of(route)?;
        if !root.admits(caller) {
            return Err(Error::RoleRequired);
        }
        match &self.policy {
            Some(policy) => policy.middleware(caller, &root.definition.route).await,
            None => Ok(Object::new()),
        }
    }
}
