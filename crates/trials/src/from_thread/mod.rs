//! Writes a case that does what a real thread did, with its replies as steps and its tools' results as mocks.

mod read;
mod write;

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use everthread_app::{
    App,
    cases::{self, Mock},
};
use everthread_core::{
    history::Entry,
    id::{RouteKey, Seq, ThreadId},
    thread::Thread,
};
use everthread_store::Store;
use serde_json::Value;

use crate::{
    Error, Result,
    recording::{file_name, to_yaml},
    secrets::{Secrets, with_texts},
};

const PAGE_BYTES: usize = 1 << 20;

pub struct WrittenCase {
    /// Relative to the app's root.
    pub file: PathBuf,
    pub text: String,
    /// What the thread had that a case cannot say.
    pub left_out: BTreeSet<&'static str>,
}

/// A case, as it has been read from a thread.
#[derive(Default)]
struct Draft {
    /// The beginning of the first message.
    opening: Option<String>,
    turns: Vec<Turn>,
    mocks: Vec<Mock>,
    left_out: BTreeSet<&'static str>,
}

struct Turn {
    route: RouteKey,
    input: Option<Value>,
    messages: Vec<Value>,
    steps: Vec<Step>,
    answers: Vec<Value>,
    calls: Vec<String>,
    asks: Vec<String>,
    /// The expectation that its end gives, with its key.
    ending: Option<(&'static str, Value)>,
}

struct Step {
    agent: String,
    when: Option<String>,
    say: String,
    /// Each as `{tool: arguments}`.
    calls: Vec<Value>,
}

pub async fn case_from_thread(app: &App, store: &dyn Store, id: &ThreadId) -> Result<WrittenCase> {
    let root = store.threads().head(id).await?.filter(|thread| !thread.deleting).ok_or(Error::NoThread)?;
    let secrets = Secrets::of(app);
    let draft = read::draft(app, &secrets, &root, &entries_of_tree(store, &root).await?).ok_or(Error::EmptyThread)?;
    let case = with_texts(write::case(&draft, &root), &mut |text| secrets.hide(text));
    let file = [cases::FOLDER, &file_name(&format!("thread {}", id.as_str().replace('-', " ")))].iter().collect();
    Ok(WrittenCase { file, text: to_yaml(&[case])?, left_out: draft.left_out })
}

/// Those of the thread and of all below it, in order of time.
async fn entries_of_tree(store: &dyn Store, root: &Thread) -> Result<Vec<(Arc<Thread>, Entry)>> {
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
