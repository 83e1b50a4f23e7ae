//! Reads of the records of decisions.

use async_trait::async_trait;
use everthread_core::{thread::DecisionRecord, user::Account};
use tokio_postgres::Row;

use super::{
    Postgres,
    sql::{Conditions, Params, integer, params},
    text::key,
};
use crate::{
    DecisionFilter, Decisions, Result, StoredDecision, decisions::DecisionColumns, decode, owners::tenant_column,
};

/// What [`record`] reads.
pub(super) const COLUMNS: &str = "body, outcome, content, tenant_name";

#[async_trait]
impl Decisions for Postgres {
    async fn list(&self, filter: &DecisionFilter) -> Result<Vec<StoredDecision>> {
        let newest = format!("ORDER BY at DESC, interrupt DESC LIMIT {}", integer(filter.limit));
        let select =
            |conditions: &Conditions<'_>| format!("(SELECT * FROM everthread.decisions WHERE {conditions} {newest})");
        let mut conditions = narrowed(filter, params![]).of(&filter.owners);
        let mut selected = select(&conditions);
        if let Some(Account { tenant, user }) = &filter.answerer {
            conditions = narrowed(filter, conditions.params)
                .and("answerer = ?", key(user.as_str()))
                .and("tenant = ?", key(tenant_column(tenant.as_ref())));
            selected = format!("{selected} UNION ALL {}", select(&conditions));
        }
        let sql = format!(
            "SELECT DISTINCT ON (at, interrupt) {COLUMNS},
                 (SELECT head FROM everthread.threads WHERE id = thread AND NOT orphaned)
             FROM ({selected}) selected {newest}"
        );
        let stored = |row: &Row| {
            let thread = row.try_get::<_, Option<&str>>(4)?.map(decode).transpose()?;
            Ok(StoredDecision { record: record(row)?, thread })
        };
        self.readers.query(&sql, &conditions.params).await?.iter().map(stored).collect()
    }
}

/// The conditions that hold whoever's the records are. Their values follow `params`.
fn narrowed<'a>(filter: &DecisionFilter, mut params: Params<'a>) -> Conditions<'a> {
    let start = match &filter.after {
        Some((at, id)) => format!("(at, interrupt) < ({}, {})", params.bind(at.0), params.bind(key(id.as_str()))),
        None => "TRUE".into(),
    };
    Conditions::new(&start, params).and_if("thread = ?", filter.thread.as_ref().map(|thread| key(thread.as_str())))
}

pub(super) fn record(row: &Row) -> Result<DecisionRecord> {
    let columns =
        DecisionColumns { body: row.try_get(0)?, outcome: row.try_get("outcome")?, content: row.try_get("content")? };
    columns.record(row.try_get("tenant_name")?)
}
