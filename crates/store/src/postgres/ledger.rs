//! Reads of the usage ledger. Each replica folds it among its chores.

use async_trait::async_trait;
use everthread_core::{
    ledger::{Charge, Cost, Spending, Tally, UsageGroup},
    time::Micros,
    user::Owners,
};
use tokio_postgres::Row;

use super::{
    Postgres,
    sql::Params,
    text::{key, name},
};
use crate::{
    Ledger, Result, UsageFilter,
    ledger::{self, COST_AT, Queries, TIME_AT},
};

pub(super) const SCHEMA: &str = "everthread.";

#[async_trait]
impl Ledger for Postgres {
    async fn report(&self, owners: &Owners, filter: &UsageFilter) -> Result<Vec<UsageGroup>> {
        let queries = Queries { schema: SCHEMA, owners };
        let rows = self.readers.query(&queries.report(filter), &params(&queries)).await?;
        rows.iter()
            .map(|row| Ok(ledger::group(&filter.group_by, tally(row)?, |at| row.try_get(at).map(name))?))
            .collect()
    }

    async fn spending(&self, owners: &Owners, day: Micros) -> Result<Spending> {
        let queries = Queries { schema: SCHEMA, owners };
        let row = self.readers.row(&queries.spending(day), &params(&queries)).await?;
        Ok(Spending { tokens: row.try_get::<_, i64>(0)?.cast_unsigned(), cost: Cost(row.try_get(1)?) })
    }
}

/// From a row of [`ledger::all_charges`].
pub(super) fn charge(row: &Row) -> Result<Charge> {
    Ok(ledger::charge(row.try_get(TIME_AT)?, tally(row)?, |at| row.try_get(at).map(name))?)
}

fn tally(row: &Row) -> Result<Tally> {
    Ok(ledger::tally(|at| row.try_get(at), row.try_get(COST_AT)?)?)
}

fn params(queries: &Queries<'_>) -> Params<'static> {
    queries.params().map(key).fold(Params::default(), Params::with)
}
