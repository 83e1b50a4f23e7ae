//! Values that belong to no thread.

use async_trait::async_trait;
use everthread_core::Micros;
use rusqlite::{Connection, params};

use super::{Sqlite, sql::execute};
use crate::{Result, SharedKey, SharedValues, SharedWrite};

#[async_trait]
impl SharedValues for Sqlite {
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
}

pub(super) fn write(db: &Connection, SharedWrite { key, value, expires_at }: &SharedWrite) -> Result<()> {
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
