//! Reads a request's query string.

use std::{collections::HashSet, convert::Infallible};

use axum::{
    extract::FromRequestParts,
    http::{Uri, request::Parts},
};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use everthread_core::{
    id::TenantId,
    time::Micros,
    user::{Owners, Tenants},
};
use serde::{Serialize, de::DeserializeOwned};

use super::fault::Fault;

/// The largest page of any listing. A request for more gets this much.
const MAX_PAGE: usize = 1_000;

pub(crate) struct Query(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Query {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&parts.uri))
    }
}

impl Query {
    pub(crate) fn of(uri: &Uri) -> Self {
        Self(axum::extract::Query::try_from_uri(uri).map(|query| query.0).unwrap_or_default())
    }

    /// Refuses a parameter that is not one of `known`, or that is given twice.
    pub(crate) fn only(self, known: &[&str]) -> Result<Self, Fault> {
        let mut seen = HashSet::new();
        if let Some((repeated, _)) = self.0.iter().find(|(name, _)| !seen.insert(name)) {
            return Err(Fault::invalid(format!("`{repeated}` is given more than once")));
        }
        let Some((unknown, _)) = self.0.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(self);
        };
        let takes = if known.is_empty() { "none".into() } else { known.join(", ") };
        Err(Fault::invalid(format!("`{unknown}` is not a query parameter of this route, which takes {takes}")))
    }

    pub(crate) fn time(&self, name: &str) -> Result<Option<Micros>, Fault> {
        let form = "an ISO 8601 time, such as 2026-01-31T09:30:00Z, with any + written as %2B";
        let wrong = || Fault::invalid(format!("`{name}` must be {form}"));
        self.get(name).map(|text| Micros::from_iso(text).ok_or_else(wrong)).transpose()
    }

    /// `tenant`, which is left empty for the users who have none.
    pub(crate) fn tenants(&self) -> Result<Tenants, Fault> {
        let wrong = || Fault::invalid(format!("`tenant` must be {}", TenantId::FORM));
        Ok(match self.get("tenant") {
            None => Tenants::All,
            Some("") => Tenants::Only(None),
            Some(name) => Tenants::Only(Some(TenantId::parse(name).ok_or_else(wrong)?)),
        })
    }

    /// `tenant` and `user_id`. They only narrow a listing, which the engine keeps within the caller's reach.
    pub(crate) fn owners(&self) -> Result<Owners, Fault> {
        Ok(Owners { tenants: self.tenants()?, user: self.get("user_id").map(Into::into) })
    }

    /// `limit`, and the position that `cursor` stands for.
    pub(crate) fn page_after<P: DeserializeOwned>(&self, default_limit: usize) -> Result<(usize, Option<P>), Fault> {
        let read = |cursor| {
            position_of(cursor).ok_or_else(|| Fault::invalid("`cursor` must be the `next_cursor` of an earlier page"))
        };
        match self.limit(default_limit)? {
            0 => Err(Fault::invalid("`limit` must be 1 or more")),
            limit => Ok((limit, self.get("cursor").map(read).transpose()?)),
        }
    }

    pub(crate) fn into_pairs(self) -> impl Iterator<Item = (String, String)> {
        self.0.into_iter()
    }

    /// Anything but `true` is false.
    pub(crate) fn flag(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Fault> {
        let Some(given) = self.get(name) else { return Ok(None) };
        choices.iter().find(|(word, _)| *word == given).map(|(_, choice)| Some(*choice)).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
            Fault::invalid(format!("`{name}` must be one of {}", words.join(", ")))
        })
    }

    pub(crate) fn depth(&self) -> Result<u32, Fault> {
        Ok(self.count("depth", 0)?.try_into().unwrap_or(u32::MAX))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str())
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
        Ok((self.limit(default_limit)?, self.count("offset", 0)?))
    }

    pub(crate) fn limit(&self, default: usize) -> Result<usize, Fault> {
        Ok(self.count("limit", default)?.min(MAX_PAGE))
    }
}

/// The `next_cursor` for which [`Query::page_after`] gives this position.
pub(crate) fn cursor(position: impl Serialize) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(position).to_string())
}

/// The position from which a [`cursor`] was made.
pub(crate) fn position_of<P: DeserializeOwned>(cursor: &str) -> Option<P> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()
}
