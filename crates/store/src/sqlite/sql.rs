//! Runs statements, and turns rows and errors into the crate's types.

use std::fmt;

use everthread_core::user::Owners;
use rusqlite::{Connection, ErrorCode, Params, Row, params_from_iter, types::Value};
use serde::de::DeserializeOwned;

use crate::{
    Error, Result, decode,
    owners::{index_hint, tenant_of},
};

/// The inside of a `WHERE`, with its values. It has only the conditions that apply, so SQLite can pick their index.
#[derive(Default)]
pub(super) struct Conditions {
    clauses: Vec<&'static str>,
    values: Vec<Value>,
}

impl Conditions {
    /// Selects the rows of `owners`.
    pub(super) fn of(owners: &Owners) -> Self {
        Self::default()
            .and_if("owner = ?", owners.user.as_ref().map(ToString::to_string))
            .and_if("tenant = ?", tenant_of(owners).map(str::to_owned))
            .and_plain(index_hint(owners))
    }

    /// Like [`Self::of`], where another condition has the narrower index.
    pub(super) fn also_of(owners: &Owners) -> Self {
        Self::default()
            .and_if("+owner = ?", owners.user.as_ref().map(ToString::to_string))
            .and_if("+tenant = ?", tenant_of(owners).map(str::to_owned))
    }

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

    /// `sql` has no `?`.
    pub(super) fn and_plain(mut self, sql: impl IntoIterator<Item = &'static str>) -> Self {
        self.clauses.extend(sql);
        self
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

/// Decodes rows of record and id. One that is damaged must not keep the others from being attended to.
pub(super) fn sound_records<T: DeserializeOwned>(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare_cached(sql)?;
    let rows = query.query_map(params, |row| {
        let id: String = row.get(1)?;
        Ok(record(row).inspect_err(|error| tracing::error!(id, %error, "skipping a damaged record")).ok())
    })?;
    Ok(rows.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

/// Decodes rows of record and id, and gives each with its id.
pub(super) fn walked<T: DeserializeOwned>(
    db: &Connection,
    sql: &str,
    after: &str,
    limit: usize,
) -> Result<Vec<(String, Result<T>)>> {
    db.prepare_cached(sql)?.query_and_then((after, integer(limit)), |row| Ok((row.get(1)?, record(row))))?.collect()
}

/// The number that a statement gives.
pub(super) fn count(db: &Connection, sql: &str, params: impl Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.query_one(params, |row| row.get::<_, u32>(0))? as usize)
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
