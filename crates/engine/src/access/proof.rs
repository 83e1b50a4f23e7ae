//! How a caller signed in, kept so that it can be checked again while their streams are open.

use std::sync::Arc;

use everthread_core::{job::MakersCredential, json::Object, time::Micros, user::User};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Digest, Session, SessionId};

/// Headers that differ between one client's requests, and say nothing of who is calling.
const INCIDENTAL_HEADERS: [&str; 12] = [
    "baggage",
    "cf-ray",
    "content-length",
    "idempotency-key",
    "sec-websocket-key",
    "sentry-trace",
    "traceparent",
    "tracestate",
    "x-amzn-trace-id",
    "x-cloud-trace-context",
    "x-request-id",
    "x-request-start",
];

/// What showed that a request came from `user`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub user: User,
    /// A token's claims, or those that the app's `authenticate` returned.
    #[serde(default)]
    pub claims: Arc<Object>,
    pub source: ProofSource,
    /// The session that stood in for the credential.
    pub session: Option<SessionId>,
    pub expires_at: Option<Micros>,
    pub checked_at: Micros,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ProofSource {
    /// The app had no sign-in.
    NoSignIn,
    /// A token in the app's settings, by its digest.
    Token(Digest),
    /// An API key, by its id.
    Key(String),
    /// A JSON Web Token, with a digest of the setting that named its issuer's keys.
    Jwt(Digest),
    /// The app's `authenticate`, with the request that it was shown.
    Policy(Arc<Object>),
}

impl Proof {
    /// A proof that has just been checked.
    pub fn new(user: User, source: ProofSource) -> Self {
        Self { user, claims: Arc::default(), source, session: None, expires_at: None, checked_at: Micros::now() }
    }

    /// Makes the proof expire at `time`, unless it does so earlier.
    #[must_use]
    pub fn until(self, time: Micros) -> Self {
        Self { expires_at: Some(self.expires_at.map_or(time, |own| own.min(time))), ..self }
    }

    /// Makes the proof end with `session`, unless the app's policy has named another user than that session's.
    #[must_use]
    pub fn within(self, session: Option<Session>) -> Self {
        match session.filter(|session| session.account == self.user.account()) {
            Some(session) => Self { session: Some(session.id), ..self }.until(session.expires_at),
            None => self,
        }
    }

    pub fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|time| time <= Micros::now())
    }

    /// The credential with which a schedule that is made now will end.
    pub(crate) fn lasting_credential(&self) -> Option<MakersCredential> {
        match &self.source {
            ProofSource::Key(id) => Some(MakersCredential::Key(id.clone())),
            ProofSource::Token(digest) => Some(MakersCredential::Token(digest.clone().into_hex())),
            ProofSource::NoSignIn | ProofSource::Jwt(_) | ProofSource::Policy(_) => None,
        }
    }

    /// Whether only the store can tell if it has been revoked.
    pub fn depends_on_store(&self) -> bool {
        self.session.is_some() || matches!(self.source, ProofSource::Key(_))
    }

    /// Equal for proofs that one check decides together.
    pub(crate) fn fingerprint(&self) -> Digest {
        let source = match &self.source {
            ProofSource::Policy(request) => json!([identifying_headers(request), request.get("query")]),
            other => json!(other),
        };
        Digest::of(&json!([self.user, source, self.session, self.expires_at]).to_string())
    }
}

fn identifying_headers(request: &Object) -> Vec<(&String, &Value)> {
    let headers = request.get("headers").and_then(Value::as_object).into_iter().flatten();
    headers.filter(|(name, _)| !INCIDENTAL_HEADERS.contains(&name.as_str())).collect()
}
