//! Keyed values that belong to no thread.

use async_trait::async_trait;
use everthread_core::{Micros, Shared};

use crate::{Result, decode, encode};

/// Sets a [`Shared`] value, given as JSON, or removes it.
#[derive(Clone, Debug)]
pub struct SharedWrite {
    pub key: SharedKey,
    pub value: Option<String>,
    /// From then on the value is not found.
    pub expires_at: Option<Micros>,
}

#[derive(Clone, Debug)]
pub struct SharedKey {
    pub shelf: &'static str,
    /// Groups the values that are listed together.
    pub scope: String,
    pub name: String,
}

#[async_trait]
pub trait SharedValues: Send + Sync {
    /// The values of one scope as JSON, in order of their names' bytes.
    async fn raw_list(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>>;
}

impl dyn SharedValues + '_ {
    pub async fn list<S: Shared>(&self, scope: &str) -> Result<Vec<S>> {
        self.raw_list(S::SHELF, scope).await?.iter().map(|value| decode(value)).collect()
    }
}

impl SharedKey {
    pub fn new<S: Shared>(scope: impl Into<String>, name: impl Into<String>) -> Self {
        Self { shelf: S::SHELF, scope: scope.into(), name: name.into() }
    }
}

impl SharedWrite {
    pub fn put<S: Shared>(scope: impl Into<String>, name: impl Into<String>, value: &S) -> Result<Self> {
        Ok(Self { key: SharedKey::new::<S>(scope, name), value: Some(encode(value)?), expires_at: None })
    }
}
