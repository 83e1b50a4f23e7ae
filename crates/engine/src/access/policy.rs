//! The app's `policy` file. Whatever goes wrong in it, and whatever it says that is not a clear yes, denies.

use std::{path::PathBuf, time::Duration};

use everthread_core::{
    id::{RouteKey, TenantId},
    json::Object,
    thread::{Metadata, Thread},
    user::User,
};
use everthread_store::Store;
use everthread_workers::Workers;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Access, Caller, user_value};
use crate::error::{Error, Result};

/// A request waits for it.
const PATIENCE: Duration = Duration::from_secs(10);
/// The context is rewritten with the thread's head at every step.
const MAX_CONTEXT_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Policy {
    pub(crate) workers: Workers,
    pub(crate) file: PathBuf,
    pub(crate) functions: Vec<String>,
}

/// Who the app's `authenticate` says is calling.
pub struct Authenticated {
    pub user: User,
    pub claims: Object,
}

#[derive(Deserialize)]
struct Identified {
    id: String,
    tenant: Option<Value>,
    claims: Option<Value>,
    roles: Option<Vec<String>>,
    admin: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Gated {
    context: Option<Object>,
    status: Option<u16>,
    body: Option<Value>,
    /// Of a `Response` that is returned as a refusal.
    #[serde(rename = "headers")]
    _headers: Option<Value>,
}

impl Policy {
    pub fn authenticates(&self) -> bool {
        self.has("authenticate")
    }

    pub(crate) fn has_middleware(&self) -> bool {
        self.has("middleware")
    }

    pub(crate) fn guards_threads(&self) -> bool {
        self.has("thread_access")
    }

    /// `None` leaves the request to the configured credentials.
    pub async fn authenticate(&self, request: &Object) -> Result<Option<Authenticated>> {
        let found = self.ask("authenticate", request.clone(), "{id, tenant, roles, admin, claims} or nothing").await?;
        let Some(Identified { id, tenant, claims, roles, admin }) = found else { return Ok(None) };
        if id.trim().is_empty() || id.contains(char::is_control) {
            return Err(failure("authenticate", "it returned an id that is blank or has a control character"));
        }
        let wrong = || failure("authenticate", format_args!("a tenant must be {}", TenantId::FORM));
        let tenant = tenant.map(|name| TenantId::from_json(&name).ok_or_else(wrong)).transpose()?;
        let user = User { id: id.into(), tenant, roles: roles.unwrap_or_default(), admin: admin.unwrap_or_default() };
        let claims = if let Some(Value::Object(claims)) = claims { claims } else { Object::new() };
        Ok(Some(Authenticated { user, claims }))
    }

    pub(crate) async fn middleware(&self, caller: &Caller, route: &RouteKey) -> Result<Object> {
        let request = request_with_claims(caller, [("route_id", json!(route.route_id())), ("route", json!(route))]);
        match self.ask("middleware", request, "nothing, {context} or {status, body}").await? {
            None => Ok(Object::new()),
            Some(Gated { status: Some(status @ 200..=599), body, .. }) => Err(Error::Refused { status, body }),
            Some(Gated { status: None, body: None, context, .. })
                if json!(context).to_string().len() <= MAX_CONTEXT_BYTES =>
            {
                Ok(context.unwrap_or_default())
            }
            Some(_) => Err(failure("middleware", "a refusal needs an HTTP status, and a context may have 16 KiB")),
        }
    }

    /// `None` leaves it to the owner rule.
    pub(crate) async fn thread_access(
        &self,
        store: &dyn Store,
        caller: &Caller,
        thread: Option<&Thread>,
        access: Access,
    ) -> Result<Option<bool>> {
        let action = match access {
            Access::Create => "create",
            Access::Read | Access::Query => "read",
            Access::Update | Access::Approve | Access::Assist => "update",
            Access::Delete => "delete",
        };
        let shown = match thread {
            None => Value::Null,
            Some(thread) => json!({
                "id": thread.id, "owner": thread.owner.id, "user_id": thread.owner.id, "tenant": thread.owner.tenant,
                "route": thread.route, "agent_id": thread.route.as_ref().map(RouteKey::agent_id),
                "tags": thread.tags, "parent": thread.parent,
                "handover": everthread_views::Handover::of(thread),
                "metadata": store.threads().item::<Metadata>(thread, "").await?.unwrap_or_default(),
            }),
        };
        let asked = [("action", json!(action)), ("approving", json!(access == Access::Approve)), ("thread", shown)];
        self.ask("thread_access", request_with_claims(caller, asked), "true, false or nothing").await
    }

    fn has(&self, function: &str) -> bool {
        self.functions.iter().any(|name| name == function)
    }

    /// `None` if the function returns nothing, or is not there.
    async fn ask<T: serde::de::DeserializeOwned>(
        &self,
        function: &str,
        request: Object,
        expected: &str,
    ) -> Result<Option<T>> {
        if !self.has(function) {
            return Ok(None);
        }
        let returned =
            tokio::time::timeout(PATIENCE, self.workers.ask_policy(&self.file, function, &request.into())).await;
        let returned =
            returned.map_err(|_| failure(function, "it took too long"))?.map_err(|error| failure(function, error))?;
        // serde would also read a list as a struct's fields in order.
        let read = (!returned.is_array()).then(|| serde_json::from_value(returned).ok()).flatten();
        read.ok_or_else(|| failure(function, format_args!("it must return {expected}")))
    }
}

pub(crate) fn request_of<const N: usize>(caller: &Caller, further: [(&str, Value); N]) -> Object {
    let mut request = Object::clone(&caller.request);
    request
        .extend(further.into_iter().chain([("user", user_value(caller))]).map(|(key, value)| (key.to_owned(), value)));
    request
}

/// Only the policy is shown a caller's claims.
fn request_with_claims<const N: usize>(caller: &Caller, further: [(&str, Value); N]) -> Object {
    let mut request = request_of(caller, further);
    request["user"]["claims"] = Object::clone(&caller.claims).into();
    request
}

/// The cause goes to the log alone, since the caller may be anybody.
fn failure(function: &str, cause: impl std::fmt::Display) -> Error {
    tracing::error!(function, %cause, "the policy failed, so the request is denied");
    Error::Code(format!("The policy's {function} failed"))
}
