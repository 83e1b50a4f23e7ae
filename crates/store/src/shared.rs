//! Keyed values that belong to no thread.

use async_trait::async_trait;
use everthread_core::{thread::Shared, time::Micros};

use crate::{Batch, Error, Result, Store, decode, encode};

/// The shelf of the graphs' store, whose names are kept in order. They may have [`MAX_ORDERED_NAME`] bytes.
pub const ORDERED_SHELF: &str = "graph_item";
pub const MAX_ORDERED_NAME: usize = 2000;

/// Sets a [`Shared`] value, given as JSON, or removes it.
#[derive(Clone, Debug)]
pub struct SharedWrite {
    pub key: SharedKey,
    pub value: Option<String>,
    /// From then on the value is not found.
    pub expires_at: Option<Micros>,
    pub expects: Expects,
}

/// What a write must find under its key. If it finds something else, its whole batch is a conflict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Expects {
    #[default]
    Anything,
    /// No value, or one that has expired.
    Nothing,
    /// This very JSON.
    Value(String),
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
    /// One value as JSON.
    async fn raw_get(&self, key: &SharedKey) -> Result<Option<String>>;

    /// The values of one scope as JSON, in order of their names' bytes.
    async fn raw_list(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>>;

    /// Up to `limit` of a scope's values as JSON, in order of their names: the ones whose names go on from
    /// `prefix` and follow `after`. Only the shelf [`ORDERED_SHELF`] has an index for that.
    async fn raw_page(&self, scope: &str, prefix: &str, after: &str, limit: usize) -> Result<Vec<String>>;

    /// The names of one scope's values.
    async fn names(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>>;
}

impl dyn SharedValues + '_ {
    pub async fn get<S: Shared>(&self, scope: &str, name: &str) -> Result<Option<S>> {
        self.raw_get(&SharedKey::new::<S>(scope, name)).await?.as_deref().map(decode).transpose()
    }

    pub async fn list<S: Shared>(&self, scope: &str) -> Result<Vec<S>> {
        self.raw_list(S::KIND, scope).await?.iter().map(|value| decode(value)).collect()
    }

    pub async fn page<S: Shared>(&self, scope: &str, prefix: &str, after: &str, limit: usize) -> Result<Vec<S>> {
        debug_assert_eq!(S::KIND, ORDERED_SHELF);
        self.raw_page(scope, prefix, after, limit).await?.iter().map(|value| decode(value)).collect()
    }

    /// A value, with what a write must expect so that it finds the value unchanged.
    pub async fn get_for_update<S: Shared>(&self, scope: &str, name: &str) -> Result<(Option<S>, Expects)> {
        let found = self.raw_get(&SharedKey::new::<S>(scope, name)).await?;
        Ok((found.as_deref().map(decode).transpose()?, found.map_or(Expects::Nothing, Expects::Value)))
    }

    /// The writes that remove all of one scope's values.
    pub async fn removals<S: Shared>(&self, scope: &str) -> Result<Vec<SharedWrite>> {
        Ok(self.names(S::KIND, scope).await?.into_iter().map(|name| SharedWrite::remove::<S>(scope, name)).collect())
    }
}

impl dyn Store + '_ {
    /// Removes a shared value and returns it. Of all who try at once, on any replica, one gets it.
    pub async fn take<S: Shared>(&self, scope: &str, name: &str) -> Result<Option<S>> {
        let key = SharedKey::new::<S>(scope, name);
        while let Some(found) = self.shared().raw_get(&key).await? {
            let value = decode(&found)?;
            let removal =
                SharedWrite { key: key.clone(), value: None, expires_at: None, expects: Expects::Value(found) };
            match self.commit(Batch { shared: vec![removal], ..Batch::default() }).await {
                Err(Error::Conflict) => {}
                result => return result.map(|()| Some(value)),
            }
        }
        Ok(None)
    }
}

/// The bounds of [`SharedValues::raw_page`], neither of which is included. No text has the byte 255.
pub(crate) fn bounds(prefix: &str, after: &str) -> [Vec<u8>; 2] {
    [prefix.max(after).into(), [prefix.as_bytes(), &[u8::MAX]].concat()]
}

impl SharedKey {
    pub fn new<S: Shared>(scope: impl Into<String>, name: impl Into<String>) -> Self {
        Self { shelf: S::KIND, scope: scope.into(), name: name.into() }
    }
}

impl SharedWrite {
    pub fn remove<S: Shared>(scope: impl Into<String>, name: impl Into<String>) -> Self {
        Self { key: SharedKey::new::<S>(scope, name), value: None, expires_at: None, expects: Expects::Anything }
    }

    pub fn put<S: Shared>(scope: impl Into<String>, name: impl Into<String>, value: &S) -> Result<Self> {
        Ok(Self {
            key: SharedKey::new::<S>(scope, name),
            value: Some(encode(value)?),
            expires_at: None,
            expects: Expects::Anything,
        })
    }
}
