//! Reads `[[budgets]]`, and a model's `price`.

use std::ops::RangeInclusive;

use everthread_core::ledger::{Allowance, Budget, Per, Period, Price};

use super::tenant;
use crate::files::{Field, Table};

const AMOUNTS: RangeInclusive<f64> = 0.0..=1e12;

/// Each with the line on which it starts.
pub(super) fn read(field: Field<'_>) -> Option<Vec<(Budget, usize)>> {
    field.list(|item| Some((item.table(budget)??, item.line())))
}

fn budget(table: &mut Table<'_>) -> Option<Budget> {
    table.require("per", r#"say who has a sum of their own: `per = "tenant"`, "user" or "app""#);
    table.require("period", r#"add `period = "month"` or "day""#);
    let per = table.read("per", |field| field.choice(&Per::ALL.map(|per| (per.name(), per))));
    let period = table.read("period", |field| field.choice(&Period::ALL.map(|period| (period.name(), period))));
    let id = table.read("id", |field| match per {
        Some(Per::App) => field.reject_key("the app's budget has no `id`", r#"remove it, or set `per = "tenant"`"#),
        _ => field.filled("name the tenant or the user"),
    });
    let tenant = table.read("tenant", |field| match (per, &id) {
        (Some(Per::User), Some(_)) | (None, _) => tenant(field),
        _ => field.reject_key("`tenant` goes only with a user's `id`", "a tenant's own budget names it in `id`"),
    });
    let allowance = allowance(table)?;
    Some(Budget { per: per?, period: period?, allowance, id, tenant })
}

fn allowance(table: &mut Table<'_>) -> Option<Allowance> {
    match (table.get("cost"), table.get("tokens")) {
        (Some(cost), None) => cost.number(AMOUNTS).map(Allowance::Cost),
        (None, Some(tokens)) => tokens.integer(0..=1_000_000_000_000_000).map(Allowance::Tokens),
        (Some(_), Some(tokens)) => tokens.reject_key("a budget has `cost` or `tokens`, not both", "write two budgets"),
        (None, None) => {
            if !table.may_have_lost("tokens") {
                table.require("cost", "add `cost = 200`, or `tokens = 5_000_000`");
            }
            None
        }
    }
}

/// A cached token that has no price of its own costs what other input does.
pub(super) fn price(field: Field<'_>) -> Option<Price> {
    let read = |table: &mut Table<'_>| {
        table.require("input", "add what a million tokens of input cost, such as `input = 2.5`");
        table.require("output", "add what a million tokens of output cost, such as `output = 15`");
        let [input, output, cache_read, cache_write] =
            ["input", "output", "cache_read", "cache_write"].map(|key| table.read(key, |field| field.number(AMOUNTS)));
        Some(Price {
            input: input?,
            output: output?,
            cache_read: cache_read.or(input)?,
            cache_write: cache_write.or(input)?,
        })
    };
    field.table(read)?
}
