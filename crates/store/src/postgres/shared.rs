//! Values that belong to no thread.

use async_trait::async_trait;
use everthread_core::time::Micros;

use super::{
    Postgres,
    sql::{integer, params},
};
use crate::{ORDERED_SHELF, Result, SharedKey, SharedValues, backup::text, shared::bounds};

const IN_SCOPE: &str = "SELECT value FROM everthread.shared
                        WHERE shelf = $1 AND sha256(scope) = sha256($2) AND (expires_at > $3) IS NOT FALSE";

#[async_trait]
impl SharedValues for Postgres {
    async fn raw_get(&self, SharedKey { shelf, scope, name }: &SharedKey) -> Result<Option<String>> {
        let params = params![*shelf, scope.as_bytes(), Micros::now().0, name.as_bytes()];
        Ok(self.readers.column(&format!("{IN_SCOPE} AND sha256(name) = sha256($4)"), &params).await?.pop())
    }

    async fn raw_list(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>> {
        let params = params![shelf, scope.as_bytes(), Micros::now().0];
        self.readers.column(&format!("{IN_SCOPE} ORDER BY name"), &params).await
    }

    async fn raw_page(&self, scope: &str, prefix: &str, after: &str, limit: usize) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT value FROM everthread.shared
             WHERE shelf = '{ORDERED_SHELF}' AND sha256(scope) = sha256($1) AND name > $2 AND name < $3 ORDER BY name LIMIT $4"
        );
        let [from, until] = bounds(prefix, after);
        self.readers.column(&sql, &params![scope.as_bytes(), &from[..], &until[..], integer(limit)]).await
    }

    async fn names(&self, shelf: &'static str, scope: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM everthread.shared WHERE shelf = $1 AND sha256(scope) = sha256($2)";
        self.readers.column(sql, &params![shelf, scope.as_bytes()]).await?.into_iter().map(text).collect()
    }
}
