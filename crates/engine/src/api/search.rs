//! Finds threads by the words in their titles and messages.

use everthread_core::user::Owners;
use everthread_store::{Found, Page, ThreadFilter};

use super::Engine;
use crate::{
    access::{Access, Caller},
    error::Result,
};

/// How many matches are read at a time where the policy is asked about each.
const PAGE: usize = 100;

impl Engine {
    /// Among the threads of those in `owners` whom the caller reaches, less those that the app's policy refuses.
    ///
    /// Where there is such a policy, the total counts no further than one past the page. Counting what the caller may
    /// not read would tell them which words it holds.
    pub async fn search_threads(
        &self,
        caller: &Caller,
        owners: &Owners,
        filter: &ThreadFilter,
        text: &str,
    ) -> Result<Page<Found>> {
        let Some(owners) = caller.reach().among(owners) else { return Ok(Page { items: Vec::new(), total: 0 }) };
        if !self.catalog().guards_threads() {
            return Ok(self.store().search(&owners, filter, text).await?);
        }
        let (mut page, end) = (Page { items: Vec::new(), total: 0 }, filter.offset.saturating_add(filter.limit));
        for offset in (0..).step_by(PAGE) {
            let matches =
                self.store().search(&owners, &ThreadFilter { limit: PAGE, offset, ..filter.clone() }, text).await?;
            let has_more = matches.has_more(offset);
            for found in matches.items {
                if page.total <= end && self.may(caller, Some(&found.thread), Access::Read).await? {
                    page.items.extend((filter.offset..end).contains(&page.total).then_some(found));
                    page.total += 1;
                }
            }
            if !has_more || page.total > end {
                break;
            }
        }
        Ok(page)
    }
}
