//! Reads a request's query string.

use std::collections::HashMap;

use axum::http::Uri;

use crate::Fault;

/// The largest page of any listing. A request for more gets this much.
const MAX_PAGE: usize = 1_000;

pub(crate) struct Query(HashMap<String, String>);

impl Query {
    pub(crate) fn of(uri: &Uri) -> Self {
        Self(axum::extract::Query::try_from_uri(uri).map(|query| query.0).unwrap_or_default())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// A number too large to hold counts as the largest.
    pub(crate) fn count(&self, name: &str, default: usize) -> Result<usize, Fault> {
        match self.get(name) {
            None => Ok(default),
            Some(text) if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                Ok(text.parse().unwrap_or(usize::MAX))
            }
            Some(_) => Err(Fault::invalid(format!("`{name}` must be a whole number, 0 or more"))),
        }
    }

    /// `limit` and `offset`.
    pub(crate) fn page(&self, default_limit: usize) -> Result<(usize, usize), Fault> {
        Ok((self.count("limit", default_limit)?.min(MAX_PAGE), self.count("offset", 0)?))
    }
}
