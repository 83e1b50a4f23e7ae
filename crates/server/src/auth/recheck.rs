//! Checks the credentials of open streams again at every heartbeat, and ends the streams of those that no longer hold.
//!
//! The engine groups all streams by credential, so no surface takes part in this. The settings, the store and the
//! policy are each asked by a task of their own, so that a slow one delays no other. A check that fails ends nothing.

use std::{collections::HashMap, sync::Arc, time::Duration};

use everthread_core::{event::Lapse, time::Micros, user::User};
use everthread_engine::{Catalog, Credentials, Digest, Engine, Error, Proof, ProofSource, Revocation, StreamGroup};
use futures_util::StreamExt;

use super::{Auth, SignIn, jwt};

/// The longest time between two checks, however rare heartbeats are.
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
/// For this long after a check, the store still has the notice of any later revocation. The rest of a notice's life
/// allows for clocks that differ.
const NOTICES_COVER: Duration = Duration::from_secs(Revocation::LIFE.as_secs() / 2);
/// Few, since requests wait for the same code.
const POLICY_CALLS_AT_ONCE: usize = 4;

pub(super) fn start(auth: &Auth, engine: &Engine) {
    tokio::spawn(keep_checking_settings(auth.clone(), engine.clone()));
    tokio::spawn(keep_checking_store(engine.clone()));
    tokio::spawn(keep_asking_policy(engine.clone()));
}

/// Checks one proof against the settings, the clock and the store.
pub(super) async fn lapse_of(auth: &Auth, engine: &Engine, proof: &Proof) -> Result<Option<Lapse>, Error> {
    if engine.credentials().is_revoked(proof).await? {
        return Ok(Some(Lapse::Revoked));
    }
    Ok(Settings::of(auth, &engine.catalog()).lapse_of(proof))
}

/// Waits for the next check, and returns the groups that have streams then.
async fn next_round(engine: &Engine) -> Vec<Arc<StreamGroup>> {
    let pause = engine.catalog().config().server.heartbeat.min(LONGEST_PAUSE);
    tokio::time::sleep(pause).await;
    engine.streams().groups()
}

async fn keep_checking_settings(auth: Auth, engine: Engine) {
    loop {
        let (groups, catalog) = (next_round(&engine).await, engine.catalog());
        let settings = Settings::of(&auth, &catalog);
        for group in groups {
            if let Some(lapse) = settings.lapse_of(&group.proof) {
                group.end(lapse);
            }
        }
    }
}

/// The ways to sign in that the app has now.
struct Settings<'a> {
    sign_in: SignIn,
    tokens: HashMap<Digest, &'a User>,
    jwt_signer: Option<Digest>,
    by_policy: bool,
}

impl<'a> Settings<'a> {
    fn of(auth: &Auth, catalog: &'a Catalog) -> Self {
        let config = catalog.config().auth.as_ref();
        let tokens = config.iter().flat_map(|config| &config.tokens);
        Self {
            sign_in: auth.sign_in(catalog),
            tokens: tokens.map(|token| (Digest::of(token.secret.expose()), &token.user)).collect(),
            jwt_signer: config.and_then(|config| config.jwt.as_ref()).map(jwt::signer),
            by_policy: catalog.policy.as_ref().is_some_and(|policy| policy.authenticates()),
        }
    }

    fn lapse_of(&self, proof: &Proof) -> Option<Lapse> {
        let is_accepted = match &proof.source {
            ProofSource::NoSignIn => self.sign_in == SignIn::None,
            ProofSource::Token(digest) => self.tokens.get(digest) == Some(&&proof.user),
            ProofSource::Key(_) => true,
            ProofSource::Jwt(signer) => self.jwt_signer.as_ref() == Some(signer),
            ProofSource::Policy(_) => self.by_policy,
        };
        if is_accepted { proof.is_expired().then_some(Lapse::Expired) } else { Some(Lapse::Revoked) }
    }
}

/// When the store last showed that a credential holds.
#[derive(Clone, Copy)]
struct Confirmed {
    at: Micros,
    /// The time of the notice that its user had then.
    notice: Option<Micros>,
}

async fn keep_checking_store(engine: Engine) {
    let mut confirmed = HashMap::new();
    loop {
        let mut groups = next_round(&engine).await;
        groups.retain(|group| group.proof.depends_on_store());
        match check_store(engine.credentials(), &groups, &confirmed).await {
            Ok(anew) => confirmed = anew,
            Err(error) => tracing::warn!(%error, "cannot look for revoked credentials, so their streams stay open"),
        }
    }
}

/// Costs one read, and one more for each credential whose user has a new notice or may have had one unseen.
async fn check_store(
    credentials: Credentials<'_>,
    groups: &[Arc<StreamGroup>],
    earlier: &HashMap<Digest, Confirmed>,
) -> Result<HashMap<Digest, Confirmed>, Error> {
    let (now, mut confirmed) = (Micros::now(), HashMap::with_capacity(groups.len()));
    let notices = if groups.is_empty() { HashMap::new() } else { credentials.recent_revocations().await? };
    for group in groups {
        let last = earlier.get(&group.id).copied().unwrap_or(Confirmed { at: group.proof.checked_at, notice: None });
        let notice = notices.get(&Revocation::subject(&group.proof.user.account())).copied();
        let is_in_doubt = (notice.is_some() && notice != last.notice) || now.since(last.at) > NOTICES_COVER;
        if is_in_doubt && credentials.is_revoked(&group.proof).await? {
            group.end(Lapse::Revoked);
        } else {
            confirmed.insert(group.id.clone(), Confirmed { at: now, notice });
        }
    }
    Ok(confirmed)
}

async fn keep_asking_policy(engine: Engine) {
    loop {
        let groups = futures_util::stream::iter(next_round(&engine).await);
        groups.for_each_concurrent(POLICY_CALLS_AT_ONCE, |group| ask_policy(engine.catalog(), group)).await;
    }
}

/// A policy does not say why it no longer knows a caller. That counts as an expiry, since a short-lived token that it
/// verifies must not cut off the stream of a longer run.
async fn ask_policy(catalog: Arc<Catalog>, group: Arc<StreamGroup>) {
    if let (ProofSource::Policy(request), Some(policy)) = (&group.proof.source, &catalog.policy)
        && group.is_affected_by(Lapse::Expired)
        && let Ok(found) = policy.authenticate(request).await
        && found.is_none_or(|found| found.user != group.proof.user)
    {
        group.end(Lapse::Expired);
    }
}
