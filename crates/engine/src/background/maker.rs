//! Whom an added schedule acts as, long after the request that made it.

use std::sync::Arc;

use everthread_core::{
    job::{Job, Maker, MakersCredential, Schedule, Task},
    json::Object,
    time::Micros,
    user::User,
};
use serde_json::json;

use crate::{
    access::{Caller, Credentials, Digest},
    catalog::Catalog,
    error::Result,
    thread::Replica,
};

/// What has become of the credential that made a schedule.
pub(crate) enum Standing {
    /// With the roles that it gives now.
    Holds(User),
    /// It has become another user's, or the user's in another tenant.
    Moved,
    /// It is a token that this replica's settings lack.
    Missing,
    Revoked,
}

/// The maker as the app's policy is shown them. No header is kept of their request, since one may be a secret.
pub(super) fn caller_of(job: &Job, schedule: &Schedule, maker: &Maker, user: User, params: &Object) -> Caller {
    let request = [
        ("method", json!("POST")),
        ("path", json!(format!("/api/schedules/{}/run", job.id))),
        ("headers", json!({})),
        ("query", json!({})),
        ("params", json!(params)),
        ("body", json!({ "route": schedule.route, "input": schedule.input, "thread_id": schedule.thread })),
        ("schedule", json!({ "id": job.id, "context": maker.context })),
    ];
    let request = Arc::new(request.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
    Caller { user, request, claims: maker.claims.clone().into(), proof: None }
}

pub(crate) async fn standing_of(replica: &Replica, catalog: &Catalog, schedule: &Schedule) -> Result<Standing> {
    Ok(match schedule.credential() {
        None => Standing::Holds(schedule.user.clone()),
        Some(MakersCredential::Key(id)) => match Credentials::new(replica.store()).valid_key(id).await? {
            Some(_) => Standing::Holds(schedule.user.clone()),
            None => Standing::Revoked,
        },
        Some(MakersCredential::Token(digest)) => {
            let mut tokens = catalog.config().auth.iter().flat_map(|auth| &auth.tokens);
            match tokens.find(|token| Digest::of(token.secret.expose()).into_hex() == *digest) {
                Some(token) if token.user.is(&schedule.user) => Standing::Holds(token.user.clone()),
                Some(_) => Standing::Moved,
                None => Standing::Missing,
            }
        }
    })
}

/// The schedule with a note of since when its token has been missing, if it is.
pub(super) fn missing_since(since: Option<Micros>, mut job: Job) -> Job {
    if let Task::Schedule(schedule) = &mut job.task
        && let Some(maker) = &mut schedule.maker
    {
        maker.missed_since = since;
    }
    job
}
