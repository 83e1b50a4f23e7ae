//! Values that belong to no thread.

use async_trait::async_trait;
use everthread_core::time::Micros;
use rusqlite::{Connection, OptionalExtension, params};

use super::{
    Sqlite,
    sql::{execute, integer},
};
use crate::{
    Error, Expects, ORDERED_SHELF, Result, SharedKey, SharedValues, SharedWrite, backup::text, shared::bounds,
};

#[async_trait]
impl SharedValues for Sqlite {
    async fn raw_get(&self, key: &SharedKey) -> Result<Option<String>> {
        let key = key.clone();
        self.readers.read(move |db| get(db, &key)).await
    }

    async fn raw_list(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>> {
        let scope = scope.as_bytes().to_vec();
        let sql =
            "SELECT value FROM shared WHERE shelf = ? AND scope = ? AND (expires_at > ?) IS NOT FALSE ORDER BY name";
        let read = move |db: &Connection| {
            let mut query = db.prepare_cached(sql)?;
            Ok(query.query_map(params![shelf, scope, Micros::now().0], |row| row.get(0))?.collect::<Result<_, _>>()?)
        };
        self.readers.read(read).await
    }

    async fn raw_page(&self, scope: &str, prefix: &str, after: &str, limit: usize) -> Result<Vec<String>> {
        let (scope, [from, until]) = (scope.as_bytes().to_vec(), bounds(prefix, after));
        let sql =
            "SELECT value FROM shared WHERE shelf = ? AND scope = ? AND name > ? AND name < ? ORDER BY name LIMIT ?";
        let read = move |db: &Connection| {
            let params = (ORDERED_SHELF, scope, from, until, integer(limit));
            Ok(db.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()?)
        };
        self.readers.read(read).await
    }

    async fn names(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>> {
        let (scope, sql) = (scope.as_bytes().to_vec(), "SELECT name FROM shared WHERE shelf = ? AND scope = ?");
        let read = move |db: &Connection| {
            db.prepare_cached(sql)?.query_and_then((shelf, scope), |row| text(row.get(0)?))?.collect()
        };
        self.readers.read(read).await
    }
}

fn get(db: &Connection, SharedKey { shelf, scope, name }: &SharedKey) -> Result<Option<String>> {
    let sql = "SELECT value FROM shared WHERE shelf = ? AND scope = ? AND name = ? AND (expires_at > ?) IS NOT FALSE";
    let values = params![shelf, scope.as_bytes(), name.as_bytes(), Micros::now().0];
    Ok(db.prepare_cached(sql)?.query_one(values, |row| row.get(0)).optional()?)
}

pub(super) fn write(db: &Connection, SharedWrite { key, value, expires_at, expects }: &SharedWrite) -> Result<()> {
    let is_as_expected = match expects {
        Expects::Anything => true,
        Expects::Nothing => get(db, key)?.is_none(),
        Expects::Value(expected) => get(db, key)?.as_ref() == Some(expected),
    };
    if !is_as_expected {
        return Err(Error::Conflict);
    }
    let SharedKey { shelf, scope, name } = key;
    execute(db, "DELETE FROM shared WHERE expires_at <= ?", [Micros::now().0])?;
    match value {
        Some(value) => {
            let row = params![shelf, scope.as_bytes(), name.as_bytes(), expires_at.map(|at| at.0), value];
            execute(db, "INSERT OR REPLACE INTO shared VALUES (?, ?, ?, ?, ?)", row)
        }
        None => {
            let sql = "DELETE FROM shared WHERE shelf = ? AND scope = ? AND name = ?";
            execute(db, sql, params![shelf, scope.as_bytes(), name.as_bytes()])
        }
    }
}
