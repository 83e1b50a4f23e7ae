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
    error::{Error, Result},
    thread::Replica,
};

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

/// The schedule's user, with the roles that a token gives them now. Fails if its credential no longer holds.
pub(super) async fn user_of(replica: &Replica, catalog: &Catalog, schedule: &Schedule) -> Result<User> {
    match schedule.credential() {
        None => Ok(schedule.user.clone()),
        Some(MakersCredential::Key(id)) => match Credentials::new(replica.store()).valid_key(id).await? {
            Some(_) => Ok(schedule.user.clone()),
            None => Err(Error::ScheduleNotFound),
        },
        Some(MakersCredential::Token(digest)) => match token_user(catalog, digest) {
            Some(user) if user.is(&schedule.user) => Ok(user.clone()),
            Some(_) => {
                Err(Error::BadArguments("The schedule and the token that made it differ in user or tenant".into()))
            }
            None => Err(Error::ScheduleTokenMissing),
        },
    }
}

/// A key takes its schedules with it when it is revoked. Nothing marks the moment at which a token is removed.
pub(crate) fn has_lost_token(catalog: &Catalog, job: &Job) -> bool {
    let credential = job.schedule().and_then(Schedule::credential);
    matches!(credential, Some(MakersCredential::Token(digest)) if token_user(catalog, digest).is_none())
}

fn token_user<'a>(catalog: &'a Catalog, digest: &str) -> Option<&'a User> {
    let mut tokens = catalog.config().auth.iter().flat_map(|auth| &auth.tokens);
    tokens.find(|token| Digest::of(token.secret.expose()).into_hex() == digest).map(|token| &token.user)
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
