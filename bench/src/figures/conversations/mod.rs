//! What rewinds, searches, their index and a workflow's children cost, on each store.

mod children;
mod indexing;
mod rewinds;
mod search;

use super::STORES;
use crate::{Result, report::Row, rig::Rig};

pub(super) async fn measure(rig: &Rig) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for store in STORES {
        rows.extend(rewinds::measure(rig, store).await?);
        rows.extend(search::measure(rig, store).await?);
        rows.extend(indexing::measure(rig, store).await?);
        rows.extend(children::measure(rig, store).await?);
    }
    Ok(rows)
}
