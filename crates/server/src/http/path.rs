//! Reads what a request's path names.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use everthread_core::id::ThreadId;
use serde::de::DeserializeOwned;

use super::fault::Fault;

/// Like [`Path`], but refuses in the words of the surface.
pub(crate) struct Addressed<T = ThreadId>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Addressed<T> {
    type Rejection = Fault;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Fault> {
        let Path(named) =
            Path::from_request_parts(parts, state).await.map_err(|bad| Fault::invalid(bad.body_text()))?;
        Ok(Self(named))
    }
}
