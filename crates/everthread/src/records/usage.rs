//! `usage`: the usage report.

use clap::Args;
use everthread_core::ledger::Grouping;
use everthread_store::UsageFilter;
use everthread_views::UsageGroup;
use serde_json::json;

use super::{Column, Output, Span, Whose, one_of};
use crate::{Folder, Result, store};

const SUMS: [Column<'_>; 6] = [
    ("INPUT", "/input_tokens"),
    ("CACHED", "/cache_read_tokens"),
    ("OUTPUT", "/output_tokens"),
    ("TOTAL", "/total_tokens"),
    ("ESTIMATED", "/estimated_tokens"),
    ("COST", "/cost"),
];

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    folder: Folder,
    /// One row for each tenant, user, agent, model or day; give several with commas
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    #[arg(value_parser = |text: &str| one_of(text.trim(), &Grouping::ALL, Grouping::name))]
    group_by: Vec<Grouping>,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    output: Output,
}

pub(crate) async fn run(Options { folder, group_by, whose, span, output }: Options) -> Result<()> {
    let (_, store) = store::of_app(&folder.dir).await?;
    let keys = Vec::from_iter(group_by.iter().map(|key| (key.name().to_uppercase(), format!("/{}", key.name()))));
    let columns = Vec::from_iter(keys.iter().map(|(heading, field)| (&**heading, &**field)).chain(SUMS));
    let filter = UsageFilter { group_by, since: span.since, until: span.until, limit: usize::MAX, offset: 0 };
    let groups = store.ledger().report(&whose.owners(), &filter).await?;
    Ok(output.list(
        "groups",
        &columns,
        groups.iter().map(|group| json!(UsageGroup::from(group))).collect(),
        usize::MAX,
    )?)
}
