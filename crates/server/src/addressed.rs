//! Reads what a request's path names.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
    response::Response,
};
use everthread_core::id::ThreadId;
use serde::de::DeserializeOwned;

use crate::{Fault, refuse};

/// Like [`Path`], but refuses in the words of the surface.
pub(crate) struct Addressed<T = ThreadId>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Addressed<T> {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Response> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(named)) => Ok(Self(named)),
            Err(bad) => Err(refuse(parts.uri.path(), Fault::invalid(bad.body_text()))),
        }
    }
}
