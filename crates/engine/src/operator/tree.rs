//! Reads all that has happened on a thread and below it.

use std::sync::Arc;

use everthread_core::{history::Entry, id::Seq, interrupt::Rule, thread::Thread};
use everthread_store::Store;

use crate::error::Result;

const PAGE_BYTES: usize = 1 << 20;

pub struct Past {
    /// Those of a thread and of all its descendants, in order of time, each with its thread.
    pub entries: Vec<(Arc<Thread>, Entry)>,
    /// What the thread's owner has allowed with `always`, on any thread.
    pub rules: Vec<Rule>,
}

pub async fn past_of(store: &dyn Store, root: &Thread) -> Result<Past> {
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
    Ok(Past { entries, rules: store.shared().list(&root.owner.account().key()).await? })
}
