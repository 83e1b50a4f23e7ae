//! Runs statements, and turns rows and errors into the crate's types.

use std::fmt;

use rusqlite::{Connection, ErrorCode, Params, Row, params_from_iter, types::Value};
use serde::de::DeserializeOwned;

use crate::{Error, Page, Result, decode};

/// The inside of a `WHERE`, with its values. It has only the conditions that apply, so SQLite can pick their index.
#[derive(Default)]
pub(super) struct Conditions {
    clauses: Vec<&'static str>,
    values: Vec<Value>,
}

impl Conditions {
    /// `sql` has one `?`.
    pub(super) fn and(self, sql: &'static str, value: impl Into<Value>) -> Self {
        self.and_if(sql, Some(value))
    }

    pub(super) fn and_if(self, sql: &'static str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.and_all(sql, [value.into()]),
            None => self,
        }
    }

    /// `sql` has a `?` for each value.
    pub(super) fn and_all(mut self, sql: &'static str, values: impl IntoIterator<Item = Value>) -> Self {
        self.clauses.push(sql);
        self.values.extend(values);
        self
    }

    /// Its own values, then those of what follows it in the statement.
    pub(super) fn params(&self, more: &[i64]) -> impl Params + use<> {
        let own = self.values.iter().cloned();
        params_from_iter(own.chain(more.iter().copied().map(Value::from)).collect::<Vec<_>>())
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TRUE")?;
        self.clauses.iter().try_for_each(|sql| write!(f, " AND {sql}"))
    }
}

pub(super) fn execute(db: &Connection, sql: &str, params: impl Params) -> Result<()> {
    db.prepare_cached(sql)?.execute(params)?;
    Ok(())
}

/// Decodes the first column of each row.
pub(super) fn records<T: DeserializeOwned>(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_and_then(params, record)?.collect()
}

/// A window of `limit` and `offset` on the decoded `column`, and the count of all rows that meet the conditions.
pub(super) fn page<T: DeserializeOwned>(
    db: &Connection,
    column: &str,
    table: &str,
    conditions: &Conditions,
    order: &str,
    window: [usize; 2],
) -> Result<Page<T>> {
    let select = format!("SELECT {column} FROM {table} WHERE {conditions} ORDER BY {order} LIMIT ? OFFSET ?");
    let mut count = db.prepare_cached(&format!("SELECT count(*) FROM {table} WHERE {conditions}"))?;
    let total = count.query_one(conditions.params(&[]), |row| row.get::<_, u32>(0))? as usize;
    Ok(Page { items: records(db, &select, conditions.params(&window.map(integer)))?, total })
}

/// Decodes the first column.
pub(super) fn record<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    decode(row.get_ref(0)?.as_str().map_err(|error| Error::Corrupt(error.to_string()))?)
}

pub(super) fn integer(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::TooBig | ErrorCode::ConstraintViolation) => Self::Refused(error.to_string()),
            Some(ErrorCode::DatabaseCorrupt) => Self::Corrupt(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
