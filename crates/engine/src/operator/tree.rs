//! Reads all that has happened on a thread and below it.

use std::sync::Arc;

use everthread_core::{history::Entry, id::Seq, thread::Thread};
use everthread_store::Store;

use crate::error::Result;

const PAGE_BYTES: usize = 1 << 20;

/// The entries of `root` and of all its descendants, in order of time, each with its thread.
pub async fn entries_of_tree(store: &dyn Store, root: &Thread) -> Result<Vec<(Arc<Thread>, Entry)>> {
    let (mut unread, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(thread) = unread.pop().map(Arc::new) {
        unread.extend(store.threads().children(&thread.id).await?);
        let mut after = Seq::default();
        while let page = store.threads().page_of_entries(&thread, after, thread.last_seq, PAGE_BYTES).await?
            && let Some(last) = page.last()
        {
            after = last.seq;
            entries.extend(page.into_iter().map(|entry| (thread.clone(), entry)));
        }
    }
    entries.sort_by_key(|(_, entry)| entry.at);
    Ok(entries)
}
