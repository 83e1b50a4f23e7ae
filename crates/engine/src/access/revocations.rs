//! Notices of revoked keys and ended sessions, so that a replica learns with one read whose streams to check.

use std::{collections::HashMap, time::Duration};

use everthread_core::{text::fingerprint, thread::Shared, time::Micros, user::Account};
use everthread_store::SharedWrite;
use serde::{Deserialize, Serialize};

use super::{Credentials, Proof, ProofSource};
use crate::error::Result;

/// All notices are listed together.
const SCOPE: &str = "";

/// Says that one of a user's keys or sessions has lately ended. A user has at most one, so they cannot pile up.
#[derive(Serialize, Deserialize)]
pub struct Revocation {
    subject: String,
    at: Micros,
}

impl Shared for Revocation {
    const KIND: &'static str = "revocation";
}

impl Revocation {
    /// How long a notice stays in the store.
    pub const LIFE: Duration = Duration::from_mins(10);

    /// What a notice calls an account. It shows no id, since it outlasts the user's erasure.
    pub fn subject(account: &Account) -> String {
        fingerprint(&account.key())
    }

    /// The write to commit together with the revocation itself.
    pub(super) fn announce(account: &Account) -> Result<SharedWrite> {
        let notice = Self { subject: Self::subject(account), at: Micros::now() };
        Ok(SharedWrite {
            expires_at: Some(notice.at + Self::LIFE),
            ..SharedWrite::put(SCOPE, &notice.subject, &notice)?
        })
    }
}

impl Credentials<'_> {
    /// The [subjects](Revocation::subject) that have lost a key or a session within [`Revocation::LIFE`], each with the latest time.
    pub async fn recent_revocations(self) -> Result<HashMap<String, Micros>> {
        let notices = self.shared().list::<Revocation>(SCOPE).await?;
        Ok(notices.into_iter().map(|Revocation { subject, at }| (subject, at)).collect())
    }

    /// Whether the proof's key has been revoked, or its session has been ended before its time.
    pub async fn is_revoked(self, proof: &Proof) -> Result<bool> {
        if let ProofSource::Key(id) = &proof.source
            && self.valid_key(id).await?.is_none()
        {
            return Ok(true);
        }
        let Some(session) = &proof.session else { return Ok(false) };
        Ok(!self.has_session(session).await? && !proof.is_expired())
    }
}
