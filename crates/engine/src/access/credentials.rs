//! The credentials that live in the store: API keys and stream tickets. Only their digests are kept.

use std::{
    hash::{Hash, Hasher},
    time::Duration,
};

use everthread_app::Secret;
use everthread_core::{
    id::UserId,
    job::{Job, MakersCredential, Schedule},
    thread::Shared,
    time::Micros,
    user::{Account, Owners, Tenants, User},
};
use everthread_store::{Batch, Expects, JobFilter, JobWrite, SharedValues, SharedWrite, Store};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use super::{Proof, ProofSource, Revocation, sealed::Sealed};
use crate::error::{Result, retry_on_conflict};

/// A key is this, its id, `_` and its secret.
const KEY_PREFIX: &str = "etk_";
/// Keys and tickets are found by name alone.
const SCOPE: &str = "";

/// Stands in for a secret, and is compared in constant time. Secrets are random, so a fast hash will do.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(String);

#[derive(Serialize, Deserialize)]
pub struct ApiKey {
    /// Not secret.
    pub id: String,
    /// `None` once the user has been erased, which also revokes the key.
    pub user: Option<User>,
    pub created_at: Micros,
    /// A revoked key is kept, so that a store that had keys never looks like one that had none.
    pub revoked_at: Option<Micros>,
    digest: Digest,
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    /// The asker's [`Proof`], which may hold their request's headers. A ticket that has none opens nothing.
    #[serde(default)]
    proof: Sealed,
}

impl Shared for ApiKey {
    const KIND: &'static str = "api_key";
}

impl Shared for Ticket {
    const KIND: &'static str = "ticket";
}

#[derive(Clone, Copy)]
pub struct Credentials<'a>(&'a dyn Store);

impl<'a> Credentials<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self(store)
    }

    /// Returns the key's id and the key itself, which cannot be had again.
    pub async fn create_key(self, user: User) -> Result<(String, Secret)> {
        let id = random_hex::<8>();
        let secret = Secret::new(format!("{KEY_PREFIX}{id}_{}", fresh_secret().expose()));
        let key = ApiKey {
            id,
            user: Some(user),
            created_at: Micros::now(),
            revoked_at: None,
            digest: Digest::of(secret.expose()),
        };
        self.write([SharedWrite::put(SCOPE, &key.id, &key)?]).await?;
        Ok((key.id, secret))
    }

    /// Oldest first, with those that were revoked.
    pub async fn keys(self) -> Result<Vec<ApiKey>> {
        let mut keys = self.shared().list::<ApiKey>(SCOPE).await?;
        keys.sort_by_key(|key| key.created_at);
        Ok(keys)
    }

    /// Whether a key was ever created.
    pub async fn has_keys(self) -> Result<bool> {
        Ok(!self.keys().await?.is_empty())
    }

    /// Takes the id or the whole key, and returns what it revoked. The schedules that were made with the key end too.
    /// Doing it again changes nothing.
    pub async fn revoke_key(self, id: &str) -> Result<Option<ApiKey>> {
        retry_on_conflict(|| async {
            let (key, expects) = self.shared().get_for_update::<ApiKey>(SCOPE, id_in(id).unwrap_or(id)).await?;
            let Some(mut key) = key else { return Ok(None) };
            if let Some(account) = key.user.as_ref().map(User::account) {
                key.revoked_at.get_or_insert_with(Micros::now);
                let shared = vec![key.replacing(expects)?, Revocation::announce(&account)?];
                let jobs =
                    self.schedules_made_with(&key, account.user).await?.into_iter().map(JobWrite::Remove).collect();
                self.0.commit(Batch { shared, jobs, ..Batch::default() }).await?;
            }
            Ok(Some(key))
        })
        .await
    }

    /// The writes that end an account's sessions, and revoke its keys and take its name off them.
    pub(crate) async fn erasing(self, account: &Account) -> Result<Vec<SharedWrite>> {
        let mut writes = self.ending_sessions_of(account).await?;
        for key in self.keys().await? {
            if key.user.as_ref().is_some_and(|user| user.account() == *account) {
                let revoked_at = key.revoked_at.or_else(|| Some(Micros::now()));
                writes.push(ApiKey { user: None, revoked_at, ..key }.replacing(Expects::Anything)?);
            }
        }
        writes.push(Revocation::announce(account)?);
        Ok(writes)
    }

    /// In any tenant, since `tenants adopt` moves a schedule and not its key.
    async fn schedules_made_with(self, key: &ApiKey, user: UserId) -> Result<Vec<Job>> {
        let owners = Owners { tenants: Tenants::All, user: Some(user) };
        let filter = JobFilter { only_schedules: true, limit: usize::MAX, ..JobFilter::default() };
        let (mut jobs, made_with) =
            (self.0.jobs().list(&owners, &filter).await?, MakersCredential::Key(key.id.clone()));
        jobs.retain(|job| job.schedule().and_then(Schedule::credential) == Some(&made_with));
        Ok(jobs)
    }

    /// `None` unless this is a key that holds. Text that has not the form of a key costs no read.
    pub async fn check_key(self, presented: &str) -> Result<Option<Proof>> {
        let Some(id) = id_in(presented) else { return Ok(None) };
        let key = self.valid_key(id).await?.filter(|key| key.digest == Digest::of(presented));
        Ok(key.and_then(|key| Some(Proof::new(key.user?, ProofSource::Key(key.id)))))
    }

    pub async fn issue_ticket(self, proof: &Proof, path: &str, life: Duration) -> Result<Secret> {
        let (proof, secret) = Sealed::new(proof);
        let write = SharedWrite::put(SCOPE, ticket_name(secret.expose(), path), &Ticket { proof })?;
        self.write([SharedWrite { expires_at: Some(Micros::now() + life), ..write }]).await?;
        Ok(secret)
    }

    /// Uses a ticket up, and returns the proof of who asked for it.
    pub async fn redeem_ticket(self, presented: &str, path: &str) -> Result<Option<Proof>> {
        let ticket = self.0.take::<Ticket>(SCOPE, &ticket_name(presented, path)).await?;
        Ok(ticket.and_then(|ticket| ticket.proof.open(presented)))
    }

    pub(crate) async fn valid_key(self, id: &str) -> Result<Option<ApiKey>> {
        Ok(self.shared().get::<ApiKey>(SCOPE, id).await?.filter(|key| key.revoked_at.is_none()))
    }

    pub(super) fn shared(self) -> &'a dyn SharedValues {
        self.0.shared()
    }

    pub(super) async fn write(self, writes: impl Into<Vec<SharedWrite>>) -> Result<()> {
        Ok(self.0.commit(Batch { shared: writes.into(), ..Batch::default() }).await?)
    }
}

impl ApiKey {
    fn replacing(&self, expects: Expects) -> Result<SharedWrite> {
        Ok(SharedWrite { expects, ..SharedWrite::put(SCOPE, &self.id, self)? })
    }
}

impl Digest {
    pub fn of(secret: &str) -> Self {
        Self(hex(&Sha256::digest(secret)))
    }

    pub(crate) fn into_hex(self) -> String {
        self.0
    }
}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

/// 256 random bits.
pub fn fresh_secret() -> Secret {
    Secret::new(random_hex::<32>())
}

fn id_in(key: &str) -> Option<&str> {
    Some(key.strip_prefix(KEY_PREFIX)?.split_once('_')?.0)
}

/// The path is part of the name, so a ticket is not found at any other.
fn ticket_name(secret: &str, path: &str) -> String {
    Digest::of(secret).0 + &Digest::of(path).0
}

fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("every id and hash table already relies on the system's randomness");
    hex(&bytes)
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
