//! Callers, their stored credentials, and the app's policy code.

mod credentials;
mod policy;
mod proof;
mod revocations;
mod sealed;
mod sessions;

use std::{ops::Deref, sync::Arc};

use everthread_core::{json::Object, thread::Thread, user::User};
use serde_json::Value;

pub(crate) use self::policy::request_of;
pub use self::{
    credentials::{ApiKey, Credentials, Digest, fresh_secret},
    policy::{Authenticated, Policy},
    proof::{Proof, ProofSource},
    revocations::Revocation,
    sessions::{Session, SessionId},
};

/// A user, with the request that they are making.
#[derive(Clone, Debug)]
pub struct Caller {
    pub user: User,
    /// As the app's policy is shown it. It may be left empty if there is none.
    pub request: Arc<Object>,
    /// What their credential says of them, for the app's policy.
    pub claims: Arc<Object>,
    /// How they signed in. Their streams end when it no longer holds. `None` for work that no request asks for.
    pub proof: Option<Arc<Proof>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Create,
    Read,
    Update,
    /// To answer an interrupt that is for one of the caller's roles, which needs no other access.
    Approve,
    /// To answer on a thread that is handed over to one of the caller's roles, and to give it back.
    Assist,
    /// To run the app's `GET` endpoints. It is `Read`, but a hand-over does not give it.
    Query,
    Delete,
}

impl From<User> for Caller {
    fn from(user: User) -> Self {
        Self { user, request: Arc::default(), claims: Arc::default(), proof: None }
    }
}

impl Deref for Caller {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}

impl Caller {
    /// The built-in rule of access: a thread is for its owner and for the owner's administrators.
    pub(crate) fn owns(&self, thread: &Thread) -> bool {
        self.reach().include(&thread.owner)
    }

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

/// A user as prompts and users' code see them.
pub(crate) fn user_value(user: &User) -> Value {
    let mut value = serde_json::json!({ "id": user.id, "roles": user.roles, "admin": user.admin });
    if let Some(tenant) = &user.tenant {
        value["tenant"] = tenant.as_str().into();
    }
    value
}
