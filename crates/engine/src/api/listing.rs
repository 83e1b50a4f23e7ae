//! What the listings share: their pages, and leaving out the threads that the app's policy refuses.

use std::collections::HashMap;

use everthread_core::{id::ThreadId, thread::Thread};

use super::Engine;
use crate::{
    access::{Access, Caller},
    error::Result,
};

/// One page. It may have fewer items than were asked for although more follow, if the policy hides some.
pub struct Listed<T, Position> {
    pub items: Vec<T>,
    /// Where the next page goes on, unless this is the last.
    pub next: Option<Position>,
}

impl<T, Position> Listed<T, Position> {
    /// `found` has more than `limit` items if there is a further page.
    pub(super) fn cut(mut found: Vec<T>, limit: usize, position: impl FnOnce(&T) -> Position) -> Self {
        let has_more = found.len() > limit;
        found.truncate(limit);
        Self { next: found.last().filter(|_| has_more).map(position), items: found }
    }
}

impl<T, Position> Default for Listed<T, Position> {
    fn default() -> Self {
        Self { items: Vec::new(), next: None }
    }
}

/// The threads that a caller may read. It asks once about each.
pub(super) struct Readable<'a> {
    engine: &'a Engine,
    caller: &'a Caller,
    known: HashMap<ThreadId, bool>,
}

impl<'a> Readable<'a> {
    pub(super) fn new(engine: &'a Engine, caller: &'a Caller) -> Self {
        Self { engine, caller, known: HashMap::new() }
    }

    pub(super) async fn includes(&mut self, thread: &Thread) -> Result<bool> {
        if let Some(known) = self.known.get(&thread.id) {
            return Ok(*known);
        }
        let may_read = self.engine.may(self.caller, Some(thread), Access::Read).await?;
        self.known.insert(thread.id.clone(), may_read);
        Ok(may_read)
    }
}
