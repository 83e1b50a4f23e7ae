//! Sessions, which let a browser keep a random value in place of its user's credential.
//!
//! The store has that value's digest, and the credential sealed with the value. Each request unseals the credential,
//! and is judged as if it had sent that. So a session cannot outlast its credential, whatever kind that is.

use std::{cmp::Reverse, time::Duration};

use everthread_app::Secret;
use everthread_core::{thread::Shared, time::Micros, user::Account};
use everthread_store::SharedWrite;
use serde::{Deserialize, Serialize};

use super::{Credentials, Digest, Proof, revocations::Revocation, sealed::Sealed};
use crate::error::Result;

/// A session's token is this, its scope, `_` and its secret.
const TOKEN_PREFIX: &str = "ets_";
/// A user's oldest sessions end to keep them within this number.
const MAX_PER_USER: usize = 100;

/// A session that is open.
pub struct Session {
    pub(super) id: SessionId,
    pub(super) account: Account,
    pub(super) expires_at: Micros,
    /// The bearer credential that it was opened with.
    pub credential: Secret,
}

/// Where a session is stored. It is not secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionId {
    /// The digest of its user's account.
    scope: String,
    /// The digest of its secret.
    name: String,
}

#[derive(Serialize, Deserialize)]
struct StoredSession {
    id: SessionId,
    account: Account,
    created_at: Micros,
    expires_at: Micros,
    credential: Sealed,
}

impl Shared for StoredSession {
    const KIND: &'static str = "session";
}

impl Session {
    /// How long a session lasts at most.
    pub const LIFE: Duration = Duration::from_hours(30 * 24);

    /// Whether `text` has the form of a session's token.
    pub fn is_token(text: &str) -> bool {
        parse(text).is_some()
    }
}

impl Credentials<'_> {
    /// Opens a session for the `credential` that gave `proof`, and returns its token.
    pub async fn open_session(self, proof: &Proof, credential: &str) -> Result<Secret> {
        let (account, scope) = (proof.user.account(), scope_of(&proof.user.account()));
        let mut earlier = self.shared().list::<StoredSession>(&scope).await?;
        earlier.sort_by_key(|session| Reverse(session.created_at));
        let mut writes = ending(earlier.get(MAX_PER_USER - 1..).unwrap_or_default())?;

        let (credential, secret) = Sealed::new(&credential);
        let token = Secret::new(format!("{TOKEN_PREFIX}{scope}_{}", secret.expose()));
        let (id, created_at) = (SessionId { scope, name: Digest::of(secret.expose()).into_hex() }, Micros::now());
        let latest = created_at + Session::LIFE;
        let expires_at = proof.expires_at.map_or(latest, |time| time.min(latest));
        let session = StoredSession { id, account, created_at, expires_at, credential };
        let write = SharedWrite::put(&session.id.scope, &session.id.name, &session)?;
        writes.push(SharedWrite { expires_at: Some(expires_at), ..write });
        self.write(writes).await.map(|()| token)
    }

    /// The open session that has this token. Text that has not the form of one costs no read.
    pub async fn session(self, token: &str) -> Result<Option<Session>> {
        let Some((id, secret)) = parse(token) else { return Ok(None) };
        Ok(self.stored_session(&id).await?.and_then(|StoredSession { id, account, expires_at, credential, .. }| {
            Some(Session { id, account, expires_at, credential: Secret::new(credential.open::<String>(secret)?) })
        }))
    }

    /// Ends the session that has this token, if there is one.
    pub async fn end_session(self, token: &str) -> Result<()> {
        let Some((id, _)) = parse(token) else { return Ok(()) };
        let Some(session) = self.stored_session(&id).await? else { return Ok(()) };
        self.write(ending(&[session])?).await
    }

    /// The writes that remove all of an account's sessions.
    pub(super) async fn ending_sessions_of(self, account: &Account) -> Result<Vec<SharedWrite>> {
        Ok(self.shared().removals::<StoredSession>(&scope_of(account)).await?)
    }

    pub(super) async fn has_session(self, id: &SessionId) -> Result<bool> {
        Ok(self.stored_session(id).await?.is_some())
    }

    async fn stored_session(self, id: &SessionId) -> Result<Option<StoredSession>> {
        Ok(self.shared().get(&id.scope, &id.name).await?)
    }
}

fn scope_of(account: &Account) -> String {
    Digest::of(&account.key()).into_hex()
}

/// The writes that end these sessions of one user.
fn ending(sessions: &[StoredSession]) -> Result<Vec<SharedWrite>> {
    let removal = |StoredSession { id, .. }: &StoredSession| SharedWrite::remove::<StoredSession>(&id.scope, &id.name);
    let notice = sessions.first().map(|session| Revocation::announce(&session.account)).transpose()?;
    Ok(sessions.iter().map(removal).chain(notice).collect())
}

/// A token's session and secret.
fn parse(token: &str) -> Option<(SessionId, &str)> {
    let (scope, secret) = token.strip_prefix(TOKEN_PREFIX)?.split_once('_')?;
    Some((SessionId { scope: scope.into(), name: Digest::of(secret).into_hex() }, secret))
}
