//! The commands that show an operator what the store holds, whether or not a server is running.
//!
//! Each shows the records that `/api` has. A table is some of their fields, so the two cannot disagree.

pub(crate) mod jobs;
pub(crate) mod runs;
pub(crate) mod schedules;
pub(crate) mod usage;

use std::io::{self, Write};

use clap::Args;
use everthread_core::{
    time::Micros,
    user::{Owners, Tenants},
};
use serde_json::{Value, json};

use crate::{table::Table, tenants};

#[derive(Args)]
struct Whose {
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// Only this tenant's; with '', only what has no tenant
    #[arg(long, value_parser = tenant)]
    tenant: Option<Tenants>,
}

#[derive(Args)]
struct Span {
    /// From this ISO 8601 time or day on
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Micros>,
    /// Before this ISO 8601 time or day
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Micros>,
}

#[derive(Args)]
struct Output {
    /// Print JSON, with all the fields that the API has
    #[arg(long)]
    json: bool,
}

/// A table's heading, and the JSON pointer to the field that it shows.
type Column<'a> = (&'a str, &'a str);

impl Whose {
    fn owners(self) -> Owners {
        Owners { tenants: self.tenant.unwrap_or(Tenants::All), user: self.user.map(Into::into) }
    }
}

impl Output {
    /// Prints up to `limit` of the records, and says so if there are more. In JSON they are the list `name`.
    fn list(&self, name: &str, columns: &[Column<'_>], mut records: Vec<Value>, limit: usize) -> io::Result<()> {
        let has_more = records.len() > limit;
        records.truncate(limit);
        if self.json {
            return writeln!(io::stdout(), "{:#}", json!({ name: records, "has_more": has_more }));
        }
        let mut table = Table::new(columns.iter().map(|(heading, _)| *heading));
        for record in &records {
            table.push(columns.iter().map(|(_, field)| record.pointer(field).map(cell).unwrap_or_default()));
        }
        table.print()?;
        if has_more {
            eprintln!("There are more {name} than these {limit}; raise --limit to see them.");
        }
        Ok(())
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        // JSON would write a small cost with an exponent.
        Value::Number(number) if number.is_f64() => format!("{:.6}", number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    }
}

fn tenant(text: &str) -> Result<Tenants, String> {
    Ok(Tenants::Only(if text.is_empty() { None } else { Some(tenants::name(text)?) }))
}

fn time(text: &str) -> Result<Micros, &'static str> {
    Micros::from_iso(text.trim()).ok_or("must be such as 2026-01-31 or 2026-01-31T09:30:00Z")
}

/// Reads one of a fixed set of words.
fn one_of<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T, String> {
    let names = || Vec::from_iter(all.iter().copied().map(name)).join(", ");
    all.iter().copied().find(|choice| name(*choice) == text).ok_or_else(|| format!("must be one of {}", names()))
}
