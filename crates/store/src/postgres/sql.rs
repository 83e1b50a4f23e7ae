//! Builds statements, and turns rows into the crate's types.

use std::fmt;

use everthread_core::user::Owners;
use serde::de::DeserializeOwned;
use tokio_postgres::{
    Row,
    types::{FromSqlOwned, ToSql, Type},
};

use super::{pool::Pool, text::key};
use crate::{Result, decode, owners::tenant_of};

/// A value that names its own type, which spares the round trip in which the database would be asked for it.
pub(super) trait Param: ToSql + Send + Sync {
    const TYPE: Type;
}

macro_rules! param_types {
    ($($rust:ty => $postgres:ident),* $(,)?) => {$(
        impl Param for $rust {
            const TYPE: Type = Type::$postgres;
        }
    )*};
}

param_types! {
    bool => BOOL,
    i64 => INT8,
    f64 => FLOAT8,
    &str => TEXT,
    String => TEXT,
    &[u8] => BYTEA,
    &[i64] => INT8_ARRAY,
    &[f32] => FLOAT4_ARRAY,
    Vec<&str> => TEXT_ARRAY,
    Vec<String> => TEXT_ARRAY,
    Vec<&[u8]> => BYTEA_ARRAY,
}

#[derive(Default)]
pub(super) struct Params<'a>(Vec<(Box<dyn ToSql + Send + Sync + 'a>, Type)>);

macro_rules! params {
    ($($value:expr),* $(,)?) => {
        $crate::postgres::sql::Params::default()$(.with($value))*
    };
}
pub(super) use params;

impl<'a> Params<'a> {
    pub(super) fn with(mut self, value: impl Param + 'a) -> Self {
        self.bind(value);
        self
    }

    /// Adds a value, and gives its placeholder.
    pub(super) fn bind<P: Param + 'a>(&mut self, value: P) -> String {
        self.0.push((Box::new(value), P::TYPE));
        format!("${}", self.0.len())
    }

    pub(super) fn typed(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        self.0.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect()
    }
}

/// The inside of a `WHERE`, with its values. It has only the conditions that apply.
pub(super) struct Conditions<'a> {
    sql: String,
    pub(super) params: Params<'a>,
}

impl<'a> Conditions<'a> {
    pub(super) fn new(sql: &str, params: Params<'a>) -> Self {
        Self { sql: sql.into(), params }
    }

    /// Selects only the rows of `owners`.
    pub(super) fn of(self, owners: &Owners) -> Self {
        self.and_if("owner = ?", owners.user.as_ref().map(|user| key(user.as_str())))
            .and_if("tenant = ?", tenant_of(owners).map(key))
    }

    /// `sql` has one `?`.
    pub(super) fn and(self, sql: &str, value: impl Param + 'a) -> Self {
        self.and_if(sql, Some(value))
    }

    pub(super) fn and_if(mut self, sql: &str, value: Option<impl Param + 'a>) -> Self {
        if let Some(value) = value {
            self.sql += &format!(" AND {}", sql.replace('?', &self.params.bind(value)));
        }
        self
    }
}

impl fmt::Display for Conditions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sql)
    }
}

impl Pool {
    /// The first column of each row.
    pub(super) async fn column<T: FromSqlOwned>(&self, sql: &str, params: &Params<'_>) -> Result<Vec<T>> {
        self.query(sql, params).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// Decodes the first column of each row.
    pub(super) async fn records<T: DeserializeOwned>(&self, sql: &str, params: &Params<'_>) -> Result<Vec<T>> {
        self.query(sql, params).await?.iter().map(record).collect()
    }

    /// Decodes rows of record and id. One that is damaged must not keep the others from being attended to.
    pub(super) async fn sound_records<T: DeserializeOwned>(&self, sql: &str, params: &Params<'_>) -> Result<Vec<T>> {
        let rows = self.walked(sql, params).await?.into_iter();
        let sound = |(id, record): (String, Result<T>)| {
            record.inspect_err(|error| tracing::error!(id, %error, "skipping a damaged record")).ok()
        };
        Ok(rows.filter_map(sound).collect())
    }

    /// Decodes rows of record and id, and gives each with its id.
    pub(super) async fn walked<T: DeserializeOwned>(
        &self,
        sql: &str,
        params: &Params<'_>,
    ) -> Result<Vec<(String, Result<T>)>> {
        self.query(sql, params).await?.iter().map(|row| Ok((row.try_get(1)?, record(row)))).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) limit: usize,
    pub(super) offset: usize,
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LIMIT {} OFFSET {}", integer(self.limit), integer(self.offset))
    }
}

/// Decodes the first column.
pub(super) fn record<T: DeserializeOwned>(row: &Row) -> Result<T> {
    decode(row.try_get(0)?)
}

/// Decodes the array in the first column.
pub(super) fn array_of_records<T: DeserializeOwned>(row: &Row) -> Result<Vec<T>> {
    row.try_get::<_, Vec<&str>>(0)?.into_iter().map(decode).collect()
}

pub(super) fn integer(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
