//! The usage ledger: its writes, and the sums that reports and budgets need.
//!
//! A commit only appends its charges to `ledger_new`, so no two commits wait for one sum. From time to time the back end
//! *folds* them: it moves them to `ledger`, and adds them to each day's sums in `ledger_days` and `spending`. A query
//! reads those sums for the whole days that it covers, single charges for the rest, and all that is not yet folded.

use async_trait::async_trait;
use everthread_core::{
    id::TenantId,
    ledger::{Charge, Cost, Grouping, Spending, Tally, UsageGroup},
    message::Usage,
    time::Micros,
    user::{Account, Owners, Tenants},
};

use crate::Result;

/// A charge's counts, in the order of [`counts`].
const COUNTS: [&str; 6] = ["input", "output", "cache_read", "cache_write", "reasoning", "estimated"];
/// Later than any charge, and a whole number of days.
const NEVER: i64 = 10_000_000 * Micros::DAY;

#[derive(Clone, Debug)]
pub enum LedgerWrite {
    Charge(Charge),
    /// Takes the user's id off all of the account's charges.
    Forget(Account),
    /// Gives all the charges of an account that has no tenant to the same user in this one.
    Move(Account, TenantId),
}

/// Selects charges, and says how to group them. Groups are in order of their keys.
#[derive(Clone, Debug, Default)]
pub struct UsageFilter {
    pub group_by: Vec<Grouping>,
    /// Those made at this time or later.
    pub since: Option<Micros>,
    /// Those made before this time.
    pub until: Option<Micros>,
    pub limit: usize,
    pub offset: usize,
}

#[async_trait]
pub trait Ledger: Send + Sync {
    async fn report(&self, owners: &Owners, filter: &UsageFilter) -> Result<Vec<UsageGroup>>;

    /// What `owners` have spent since `day`, which must be a midnight. It reads no row of one user for a whole tenant.
    async fn spending(&self, owners: &Owners, day: Micros) -> Result<Spending>;
}

/// The text of the ledger's queries, which is the same for every back end.
pub(crate) struct Queries<'a> {
    /// What comes before a table's name.
    pub(crate) schema: &'static str,
    pub(crate) owners: &'a Owners,
}

impl Queries<'_> {
    /// The values of `$1` and `$2`, as far as the queries have them.
    pub(crate) fn params(&self) -> impl Iterator<Item = &str> {
        self.owners_columns().map(|(_, value)| value)
    }

    /// Its rows are read by [`group`]: the counts, the cost, and then each key as text.
    pub(crate) fn report(&self, filter: &UsageFilter) -> String {
        let Self { schema, .. } = self;
        let (since, until) = (filter.since.map_or(0, |at| at.0.max(0)), filter.until.map_or(NEVER, |at| at.0));
        let first_day = (since + Micros::DAY - 1) / Micros::DAY;
        let end_day = first_day.max(until / Micros::DAY);
        let (owners, columns) = (self.condition(), format!("tenant, owner, agent, model, {}, cost", COUNTS.join(", ")));
        let single = |table: &str, from: i64, to: i64| {
            let day = Micros::DAY;
            format!("SELECT at / {day}, {columns} FROM {schema}{table} WHERE {owners} AND at >= {from} AND at < {to}")
        };
        let parts = [
            format!(
                "SELECT day, {columns} FROM {schema}ledger_days WHERE {owners} AND day >= {first_day} AND day < {end_day}"
            ),
            single("ledger", since, until.min(first_day * Micros::DAY)),
            single("ledger", end_day * Micros::DAY, until),
            single("ledger_new", since, until),
        ];
        let keys = Vec::from_iter(filter.group_by.iter().map(|grouping| column_of(*grouping)));
        let sums = COUNTS.map(|count| format!("CAST(sum({count}) AS bigint)")).join(", ");
        let shown: String = keys.iter().map(|key| format!(", CAST({key} AS text)")).collect();
        // Qualified, since a bare name in `ORDER BY` would mean the text.
        let keys = Vec::from_iter(keys.iter().map(|key| format!("charges.{key}"))).join(", ");
        let grouping =
            if keys.is_empty() { "HAVING count(*) > 0".into() } else { format!("GROUP BY {keys} ORDER BY {keys}") };
        let [limit, offset] = [filter.limit, filter.offset].map(|count| i64::try_from(count).unwrap_or(i64::MAX));
        let charges = parts.join(" UNION ALL ");
        format!("SELECT {sums}, sum(cost){shown} FROM ({charges}) charges {grouping} LIMIT {limit} OFFSET {offset}")
    }

    /// Its one row has the tokens and the cost.
    pub(crate) fn spending(&self, day: Micros) -> String {
        let (schema, owners) = (self.schema, self.condition());
        let folded = match self.owners {
            Owners { tenants: Tenants::All, user: None } => {
                format!("tokens, cost FROM {schema}spending WHERE holder = ''")
            }
            Owners { tenants: Tenants::Only(Some(_)), user: None } => {
                format!("tokens, cost FROM {schema}spending WHERE holder = $1")
            }
            _ => format!("input + output AS tokens, cost FROM {schema}ledger_days WHERE {owners}"),
        };
        format!(
            "SELECT CAST(coalesce(sum(tokens), 0) AS bigint), coalesce(sum(cost), 0.0) FROM (
                 SELECT {folded} AND day >= {}
                 UNION ALL SELECT input + output, cost FROM {schema}ledger_new WHERE {owners} AND at >= {}
             ) charges",
            day.0 / Micros::DAY,
            day.0
        )
    }

    fn condition(&self) -> String {
        let each = self.owners_columns().zip(1..).map(|((column, _), number)| format!(" AND {column} = ${number}"));
        format!("{}{}", crate::owners::index_hint(self.owners).unwrap_or("TRUE"), String::from_iter(each))
    }

    fn owners_columns(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let tenant = crate::owners::tenant_of(self.owners).map(|tenant| ("tenant", tenant));
        tenant.into_iter().chain(self.owners.user.as_ref().map(|user| ("owner", user.as_str())))
    }
}

fn column_of(grouping: Grouping) -> &'static str {
    if grouping == Grouping::User { "owner" } else { grouping.name() }
}

/// In the order of the tables' columns.
pub(crate) fn counts(Tally { usage, estimated, .. }: &Tally) -> [i64; 6] {
    [usage.input, usage.output, usage.cache_read, usage.cache_write, usage.reasoning, *estimated].map(u64::cast_signed)
}

/// From a row that begins with the counts and the cost.
pub(crate) fn tally<E>(count_at: impl Fn(usize) -> Result<i64, E>, cost: Option<f64>) -> Result<Tally, E> {
    let count = |at| count_at(at).map(i64::cast_unsigned);
    let usage = Usage {
        input: count(0)?,
        output: count(1)?,
        cache_read: count(2)?,
        cache_write: count(3)?,
        reasoning: count(4)?,
    };
    Ok(Tally { usage, estimated: count(5)?, cost: cost.map(Cost) })
}

/// Where a row has its cost, which follows the counts.
pub(crate) const COST_AT: usize = COUNTS.len();

/// From a row of a report.
pub(crate) fn group<E>(
    group_by: &[Grouping],
    tally: Tally,
    text_at: impl Fn(usize) -> Result<String, E>,
) -> Result<UsageGroup, E> {
    let key = |(grouping, at): (&Grouping, usize)| {
        let text = Some(text_at(at)?).filter(|text| !text.is_empty());
        let date = |day: String| Some(Micros(day.parse::<i64>().ok()? * Micros::DAY).date());
        Ok((*grouping, if *grouping == Grouping::Day { text.and_then(date) } else { text }))
    };
    Ok(UsageGroup { keys: group_by.iter().zip(COST_AT + 1..).map(key).collect::<Result<_, E>>()?, tally })
}

/// Every charge, for a backup. Its rows are read by [`charge`].
pub(crate) fn all_charges(schema: &str) -> String {
    let columns = format!("{}, cost, tenant, owner, agent, model, at", COUNTS.join(", "));
    format!(
        "SELECT {columns} FROM {schema}ledger UNION ALL SELECT {columns} FROM {schema}ledger_new
         ORDER BY at, tenant, owner, agent, model, input, output"
    )
}

/// Where a row of [`all_charges`] has its time.
pub(crate) const TIME_AT: usize = COST_AT + 5;

pub(crate) fn charge<E>(at: i64, tally: Tally, text_at: impl Fn(usize) -> Result<String, E>) -> Result<Charge, E> {
    let filled = |at| text_at(COST_AT + at).map(|text| Some(text).filter(|text| !text.is_empty()));
    let (tenant, user) = (filled(1)?.map(Into::into), filled(2)?.map(Into::into));
    Ok(Charge { at: Micros(at), tenant, user, agent: text_at(COST_AT + 3)?, model: text_at(COST_AT + 4)?, tally })
}
