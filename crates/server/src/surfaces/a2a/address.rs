//! The absolute addresses that clients are given.

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts, uri::Authority},
};
use everthread_app::Protocol;
use everthread_core::{file::FilePath, id::ThreadId};

use crate::{
    http::{Fault, Prefix, path},
    ops::AppState,
};

/// Where the client finds this server, with no slash at the end.
#[derive(Clone)]
pub(super) struct Address(String);

impl Address {
    pub(super) fn of_agent(&self, name: &str) -> String {
        format!("{}{}/{}", self.0, Protocol::A2a.mount(), path::segment(name))
    }

    pub(super) fn of_file(&self, thread: &ThreadId, file: &FilePath) -> String {
        let steps = Vec::from_iter(file.relative().split('/').map(|step| path::segment(step).to_string()));
        format!("{}/api/threads/{}/fs/{}", self.0, path::segment(thread.as_str()), steps.join("/"))
    }
}

impl FromRequestParts<AppState> for Address {
    type Rejection = Fault;

    async fn from_request_parts(request: &mut Parts, state: &AppState) -> Result<Self, Fault> {
        let Ok(Prefix(prefix)) = Prefix::from_request_parts(request, state).await;
        let origin = match &state.engine.catalog().config().server.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None => origin_of(request).ok_or_else(|| Fault::invalid("The request has no valid `Host` header"))?,
        };
        Ok(Self(origin + &prefix))
    }
}

/// Whoever forges these headers misleads only themselves, since no shared cache may keep the answer.
fn origin_of(request: &Parts) -> Option<String> {
    // Each further proxy adds its own value after a comma.
    let first = |name: &str| request.headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim);
    let named = first("x-forwarded-host").or_else(|| first(header::HOST.as_str()));
    let host: Authority = named.map_or_else(|| request.uri.authority().cloned(), |host| host.parse().ok())?;
    let scheme = if first("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    Some(format!("{scheme}://{host}"))
}
