//! Finds threads by the words in their titles and messages, or by their metadata.

use everthread_core::{json::Object, thread::Thread, user::Owners};
use everthread_store::{Found, Page, ThreadFilter};

use super::{
    Engine,
    handle::{ForActivity, ThreadHandle},
};
use crate::{
    access::{Access, Caller},
    error::{Error, Result},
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

    /// A page of the caller's threads whose head `is_wanted` and whose metadata has all of `metadata`, each with its
    /// own. Those that the caller may not see at work are left out. Metadata has no index, so this reads that of each
    /// of the caller's threads until the page is full.
    pub async fn find_threads(
        &self,
        caller: &Caller,
        filter: &ThreadFilter,
        is_wanted: impl Fn(&Thread) -> bool,
        metadata: &Object,
    ) -> Result<Vec<(ThreadHandle<ForActivity>, Object)>> {
        let (mut found, mut to_skip) = (Vec::new(), filter.offset);
        for offset in (0..).step_by(PAGE) {
            let page = self
                .store()
                .threads()
                .list(&caller.reach(), &ThreadFilter { limit: PAGE, offset, ..filter.clone() })
                .await?;
            let has_more = page.has_more(offset);
            for thread in page.items.into_iter().filter(&is_wanted) {
                if found.len() == filter.limit {
                    return Ok(found);
                }
                let thread = match self.checked_for_activity(caller, thread).await {
                    Err(error) if matches!(error, Error::AccessDenied) || error.is_route_refusal() => continue,
                    checked => checked?,
                };
                let own = thread.metadata().await?;
                if metadata.iter().all(|(key, value)| own.get(key) == Some(value)) {
                    match to_skip {
                        0 => found.push((thread, own)),
                        _ => to_skip -= 1,
                    }
                }
            }
            if !has_more {
                break;
            }
        }
        Ok(found)
    }
}
