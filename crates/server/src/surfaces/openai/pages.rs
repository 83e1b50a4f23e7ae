//! Finds items from the end of their thread, and lists them in pages.

use everthread_core::id::ThreadId;
use everthread_engine::{Caller, Engine, Error};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    ApiError, Result,
    item::Item,
    listing::{self, Listed},
};
use crate::http::Query;

const DEFAULT_LIMIT: usize = 20;
/// How many entries are read at first. That holds a page of plain turns.
const FIRST_READ: usize = 64;

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiItems)]
pub(super) struct Page {
    object: &'static str,
    #[schema(value_type = Vec<Object>)]
    data: Vec<Item>,
    first_id: Option<String>,
    last_id: Option<String>,
    has_more: bool,
}

/// The page that a request asks for.
pub(super) struct Paging<'a> {
    newest_first: bool,
    after: Option<&'a str>,
    limit: usize,
}

/// The thread's newest items, oldest first. It reads further back until they are `enough`, or all.
pub(super) async fn newest_items(
    engine: &Engine,
    caller: &Caller,
    id: &ThreadId,
    enough: impl Fn(&[Listed]) -> bool,
) -> Result<Vec<Listed>> {
    let thread = engine.thread_for_activity(caller, id).await.map_err(Error::hiding_denial)?;
    let mut count = FIRST_READ;
    loop {
        let history = thread.last_entries(count).await?;
        let is_whole = history.entries().len() < count;
        let entries = if is_whole { history.entries() } else { listing::whole_runs(history.entries()) };
        let items = listing::items(&engine.catalog(), entries);
        if is_whole || enough(&items) {
            return Ok(items);
        }
        count *= 4;
    }
}

impl<'a> Paging<'a> {
    pub(super) fn read(query: &'a Query) -> Result<Self> {
        let newest_first = query.choice("order", &[("asc", false), ("desc", true)])?.unwrap_or(true);
        match query.limit(DEFAULT_LIMIT)? {
            0 => Err(ApiError::invalid("limit", "must be 1 or more")),
            limit => Ok(Self { newest_first, after: query.get("after"), limit }),
        }
    }

    /// Whether the page would be the same with earlier items than these.
    pub(super) fn is_within(&self, newest: &[Listed]) -> bool {
        let seen = self.after.map(|after| newest.iter().position(|listed| listed.item.id == after));
        match (self.newest_first, seen) {
            (true, None) => newest.len() > self.limit,
            (true, Some(seen)) => seen.is_some_and(|earlier| earlier > self.limit),
            (false, seen) => seen.flatten().is_some(),
        }
    }

    /// `items` are oldest first.
    pub(super) fn page(&self, items: impl Iterator<Item = Listed>) -> Result<Page> {
        let mut data = Vec::from_iter(items.map(|listed| listed.item));
        if self.newest_first {
            data.reverse();
        }
        if let Some(after) = self.after {
            let seen = data.iter().position(|item| item.id == after);
            data.drain(..=seen.ok_or_else(|| ApiError::invalid("after", "must be the id of an item in this list"))?);
        }
        let has_more = data.len() > self.limit;
        data.truncate(self.limit);
        let [first_id, last_id] = [data.first(), data.last()].map(|item| item.map(|item| item.id.clone()));
        Ok(Page { object: "list", data, first_id, last_id, has_more })
    }
}
