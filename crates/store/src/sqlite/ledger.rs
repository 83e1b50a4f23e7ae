//! The usage ledger. The commit that brings the new charges to a certain number also folds them.

use async_trait::async_trait;
use everthread_core::{
    ledger::{Charge, Cost, Spending, Tally, UsageGroup},
    time::Micros,
    user::{Account, Owners},
};
use rusqlite::{Connection, Row, params, params_from_iter};

use super::{Sqlite, sql::execute};
use crate::{
    Ledger, LedgerWrite, Result, UsageFilter,
    ledger::{self, COST_AT, Queries, TIME_AT},
    owners::tenant_column,
};

/// Every query reads all the charges that are not folded, so they are kept few.
const FOLD_AT: i64 = 128;

const ADD_TO_DAY: &str = "ON CONFLICT DO UPDATE SET
    input = input + excluded.input, output = output + excluded.output, cache_read = cache_read + excluded.cache_read,
    cache_write = cache_write + excluded.cache_write, reasoning = reasoning + excluded.reasoning,
    estimated = estimated + excluded.estimated, cost = coalesce(cost + excluded.cost, cost, excluded.cost)";
const ADD_TO_SPENDING: &str =
    "ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens, cost = cost + excluded.cost";

#[async_trait]
impl Ledger for Sqlite {
    async fn report(&self, owners: &Owners, filter: &UsageFilter) -> Result<Vec<UsageGroup>> {
        let (queries, group_by) = (Queries { schema: "", owners }, filter.group_by.clone());
        let (sql, values) = (queries.report(filter), Vec::from_iter(queries.params().map(str::to_owned)));
        let read = move |db: &Connection| {
            let group = |row: &Row<'_>| Ok(ledger::group(&group_by, tally(row)?, |at| row.get(at))?);
            db.prepare(&sql)?.query_and_then(params_from_iter(values), group)?.collect()
        };
        self.readers.read(read).await
    }

    async fn spending(&self, owners: &Owners, day: Micros) -> Result<Spending> {
        let queries = Queries { schema: "", owners };
        let (sql, values) = (queries.spending(day), Vec::from_iter(queries.params().map(str::to_owned)));
        let read = move |db: &Connection| {
            let (tokens, cost): (i64, f64) =
                db.prepare_cached(&sql)?.query_one(params_from_iter(values), |row| row.try_into())?;
            Ok(Spending { tokens: tokens.cast_unsigned(), cost: Cost(cost) })
        };
        self.readers.read(read).await
    }
}

/// From a row of [`ledger::all_charges`].
pub(super) fn charge(row: &Row<'_>) -> rusqlite::Result<Charge> {
    ledger::charge(row.get(TIME_AT)?, tally(row)?, |at| row.get(at))
}

fn tally(row: &Row<'_>) -> rusqlite::Result<Tally> {
    ledger::tally(|at| row.get(at), row.get(COST_AT)?)
}

pub(super) fn write(db: &Connection, write: &LedgerWrite) -> Result<()> {
    match write {
        LedgerWrite::Charge(charge) => insert(db, charge),
        LedgerWrite::Forget(account) => reassign(db, account, tenant_column(account.tenant.as_ref()), ""),
        LedgerWrite::Move(account, tenant) => reassign(db, account, tenant.as_str(), account.user.as_str()),
    }
}

fn insert(db: &Connection, Charge { at, tenant, user, agent, model, tally }: &Charge) -> Result<()> {
    let (tenant, owner) = (tenant_column(tenant.as_ref()), user.as_ref().map_or("", |user| user.as_str()));
    let ([input, output, read, written, reasoning, estimated], cost) =
        (ledger::counts(tally), tally.cost.map(|it| it.0));
    let row = params![at.0, tenant, owner, agent, model, input, output, read, written, reasoning, estimated, cost];
    execute(db, "INSERT INTO ledger_new VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    // A fold empties the table, and its rows are then numbered from 1 again.
    if db.last_insert_rowid() >= FOLD_AT { fold(db) } else { Ok(()) }
}

fn fold(db: &Connection) -> Result<()> {
    let day = format!("at / {}", Micros::DAY);
    Ok(db.execute_batch(&format!(
        "INSERT INTO ledger SELECT * FROM ledger_new;
         INSERT INTO ledger_days
             SELECT {day}, tenant, owner, agent, model,
                 sum(input), sum(output), sum(cache_read), sum(cache_write), sum(reasoning), sum(estimated), sum(cost)
             FROM ledger_new GROUP BY 1, 2, 3, 4, 5 {ADD_TO_DAY};
         INSERT INTO spending
             SELECT '', {day}, sum(input + output), total(cost) FROM ledger_new GROUP BY 2
             UNION ALL SELECT tenant, {day}, sum(input + output), total(cost) FROM ledger_new WHERE tenant <> ''
             GROUP BY 1, 2 {ADD_TO_SPENDING};
         DELETE FROM ledger_new;"
    ))?)
}

/// Puts another tenant and owner on all of an account's charges.
fn reassign(db: &Connection, from: &Account, tenant: &str, owner: &str) -> Result<()> {
    let (theirs, names) =
        ("tenant = ?1 AND owner = ?2", [tenant_column(from.tenant.as_ref()), from.user.as_str(), tenant, owner]);
    let to_tenant = format!(
        "INSERT INTO spending SELECT ?3, day, sum(input + output), total(cost) FROM ledger_days
         WHERE {theirs} AND ?3 <> ?1 GROUP BY day {ADD_TO_SPENDING}"
    );
    let to_owner = format!(
        "INSERT INTO ledger_days
         SELECT day, ?3, ?4, agent, model, input, output, cache_read, cache_write, reasoning, estimated, cost
         FROM ledger_days WHERE {theirs} {ADD_TO_DAY}"
    );
    fold(db)?;
    execute(db, &to_tenant, params_from_iter(&names[..3]))?;
    execute(db, &to_owner, names)?;
    execute(db, &format!("DELETE FROM ledger_days WHERE {theirs}"), params_from_iter(&names[..2]))?;
    execute(db, &format!("UPDATE ledger SET tenant = ?3, owner = ?4 WHERE {theirs}"), names)
}
