//! What schedules, webhooks, the usage report and budgets cost, on each store.

mod budgets;
mod jobs;
mod usage;

use crate::{Result, report::Row, rig::Rig};

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let mut rows = jobs::measure(rig).await?;
    rows.extend(usage::measure(rig).await?);
    rows.extend(budgets::measure(rig).await?);
    Ok(rows)
}
