//! Reads what a request's path names, and writes a name into a path.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use everthread_core::id::ThreadId;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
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

/// `name` as one segment of a path.
pub(crate) fn segment(name: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(name, RESERVED)
}
