//! Sign-in: finds out who is calling. What a caller may do is the engine's to decide.

mod caller;
mod claims;
mod cookie;
mod jwks;
mod jwt;
mod origin;
mod recheck;
pub(crate) mod session;
mod ticket;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use everthread_app::Secret;
use everthread_core::{event::Lapse, json::Object, user::User};
use everthread_engine::{Authenticated, Catalog, Digest, Engine, Proof, ProofSource};

pub(crate) use self::{caller::Caller, origin::guard_origin, ticket::issue_ticket};
use crate::http::{Fault, request};

/// How often a server looks for the first API key, which another process creates.
const KEY_POLL: Duration = Duration::from_millis(200);

/// Who can reach the server's socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    Loopback,
    Network,
}

/// Whether callers have to say who they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignIn {
    None,
    Required,
}

impl SignIn {
    pub fn of(catalog: &Catalog, has_keys: bool) -> Self {
        let by_policy = catalog.policy.as_ref().is_some_and(|policy| policy.authenticates());
        if has_keys || by_policy || catalog.config().auth.is_some() { Self::Required } else { Self::None }
    }
}

/// When a request needs a credential.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Credential {
    Never,
    /// Only if the app has sign-in.
    WithSignIn,
    /// Likewise, and it may also come in the header `x-api-key`.
    WithSignInOrKey,
    /// Like [`Self::WithSignInOrKey`], but a request that brings none goes on without a [`Caller`].
    IfSent,
    /// Without sign-in, that is the local token.
    Always,
}

/// The state of the middleware that lets requests in.
#[derive(Clone)]
pub(crate) struct Gate {
    pub(crate) engine: Engine,
    pub(crate) auth: Auth,
    /// By path.
    pub(crate) need: fn(&str) -> Credential,
}

/// What a server knows of sign-in beyond its app's settings, which are read anew for each request. Clones share it.
#[derive(Clone)]
pub struct Auth(Arc<Shared>);

struct Shared {
    exposure: Exposure,
    /// Never goes back to false.
    has_keys: AtomicBool,
    local_token: Option<Digest>,
    jwks: jwks::Cache,
}

impl Auth {
    /// Also starts to end the streams whose credential no longer holds. `local_token` opens `/api` while the app has no
    /// sign-in.
    pub fn start(engine: &Engine, exposure: Exposure, has_keys: bool, local_token: Option<&Secret>) -> Self {
        let local_token = local_token.map(|token| Digest::of(token.expose()));
        let auth =
            Self(Arc::new(Shared { exposure, has_keys: has_keys.into(), local_token, jwks: Default::default() }));
        tokio::spawn(auth.clone().watch_for_keys(engine.clone()));
        recheck::start(&auth, engine);
        auth
    }

    pub fn sign_in(&self, catalog: &Catalog) -> SignIn {
        SignIn::of(catalog, self.has_keys())
    }

    pub(crate) fn exposure(&self) -> Exposure {
        self.0.exposure
    }

    fn has_keys(&self) -> bool {
        self.0.has_keys.load(Ordering::Relaxed)
    }

    async fn watch_for_keys(self, engine: Engine) {
        while !self.has_keys() {
            tokio::time::sleep(KEY_POLL).await;
            match engine.credentials().has_keys().await {
                Ok(false) => {}
                Ok(true) => self.note_keys(),
                Err(error) => tracing::debug!(%error, "cannot look for API keys"),
            }
        }
    }

    fn note_keys(&self) {
        if !self.0.has_keys.swap(true, Ordering::Relaxed) {
            tracing::info!("an API key exists, so every request needs a credential");
        }
    }

    /// Finds out who is calling. A session's credential is put into the request first, as if the client had sent it.
    async fn caller(&self, engine: &Engine, request: &mut Parts, need: Credential) -> Result<Caller, Fault> {
        if matches!(need, Credential::WithSignInOrKey | Credential::IfSent) {
            key_as_bearer(&mut request.headers);
        }
        let session = session::resume(engine, &mut request.headers).await?;
        let shown = Arc::new(engine.catalog().policy.as_ref().map(|_| request::describe(request)).unwrap_or_default());
        let proof = match ticket::presented(request) {
            Some(ticket) => ticket::redeem(self, engine, &ticket, request.uri.path()).await?,
            None => self.identify(engine, request, &shown, need).await?.within(session),
        };
        if engine.is_reserved(&proof.user) {
            return Err(refusal(format!("The user id `{}` is reserved", proof.user.id)));
        }
        let (user, claims) = (proof.user.clone(), proof.claims.clone());
        Ok(Caller(everthread_engine::Caller { user, request: shown, claims, proof: Some(proof.into()) }))
    }

    /// Asks the app's policy, and then tries the bearer credential.
    async fn identify(
        &self,
        engine: &Engine,
        request: &Parts,
        shown: &Arc<Object>,
        need: Credential,
    ) -> Result<Proof, Fault> {
        if let Some(policy) = &engine.catalog().policy
            && let Some(Authenticated { user, claims }) = policy.authenticate(shown).await?
        {
            return Ok(Proof { claims: claims.into(), ..Proof::new(user, ProofSource::Policy(shown.clone())) });
        }
        let bearer = bearer(&request.headers);
        if let Some(bearer) = bearer
            && let Some(proof) = self.check_bearer(engine, bearer).await?
        {
            return Ok(proof);
        }
        match (request.extensions.get(), bearer) {
            (Some(SignIn::None), _) => self.local_caller(need, bearer),
            (_, Some(_)) => Err(refusal("The credential is unknown or was revoked")),
            (_, None) => Err(refusal("Send a credential in the header `Authorization: Bearer ...`")),
        }
    }

    /// `None` unless this is a configured token, an API key or a JWT.
    async fn check_bearer(&self, engine: &Engine, bearer: &str) -> Result<Option<Proof>, Fault> {
        let catalog = engine.catalog();
        let config = catalog.config().auth.as_ref();
        let digest = Digest::of(bearer);
        let mut tokens = config.iter().flat_map(|config| &config.tokens);
        if let Some(token) = tokens.find(|token| Digest::of(token.secret.expose()) == digest) {
            return Ok(Some(Proof::new(token.user.clone(), ProofSource::Token(digest))));
        }
        if let Some(proof) = engine.credentials().check_key(bearer).await? {
            self.note_keys();
            return Ok(Some(proof));
        }
        match config.and_then(|config| config.jwt.as_ref()) {
            Some(config) if jwt::has_form(bearer) => {
                jwt::verify(bearer, config, &self.0.jwks, &catalog.network).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The caller of a server without sign-in.
    fn local_caller(&self, need: Credential, bearer: Option<&str>) -> Result<Proof, Fault> {
        if need == Credential::Always && bearer.is_none_or(|bearer| self.0.local_token != Some(Digest::of(bearer))) {
            return Err(refusal("Send the token in .everthread/local-token in the header `Authorization: Bearer ...`"));
        }
        Ok(Proof::new(User::local(), ProofSource::NoSignIn))
    }
}

/// Refuses a request, or leaves its [`Caller`] in its extensions. Runs inside the origin guard.
pub(crate) async fn authenticate(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let need = (gate.need)(parts.uri.path());
    if need != Credential::Never {
        match gate.auth.caller(&gate.engine, &mut parts, need).await {
            Ok(caller) => _ = parts.extensions.insert(caller),
            Err(Fault::Unauthenticated(_)) if need == Credential::IfSent && bearer(&parts.headers).is_none() => {}
            Err(fault) => return (session::discard_foreign_cookie(&parts.headers), fault).into_response(),
        }
    }
    next.run(Request::from_parts(parts, body)).await
}

/// The refusal for a request whose credential has come to an end since it was checked.
pub(crate) fn lapsed(lapse: Lapse) -> Fault {
    everthread_engine::Error::Lapsed(lapse).into()
}

/// Fills in a missing `Authorization` header from `x-api-key`, so that the app's policy finds it there too.
fn key_as_bearer(headers: &mut HeaderMap) {
    let key = headers.get("x-api-key").filter(|key| !key.is_empty());
    if let Some(Ok(bearer)) = key.map(|key| HeaderValue::from_bytes(&[b"Bearer ", key.as_bytes()].concat())) {
        headers.entry(header::AUTHORIZATION).or_insert(bearer);
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, credential) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(credential.trim())
}

/// `why` must not quote the credential.
fn refusal(why: impl Into<String>) -> Fault {
    Fault::Unauthenticated(why.into())
}
