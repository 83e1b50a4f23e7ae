//! Finds threads by the words of their titles and visible messages.
//!
//! Each message has a word list, and a search scans the lists of the threads in its scope. An ordinary turn writes
//! none: a search first makes those that its threads lack, from the column `indexed_seq` up to `last_seq`. Only what
//! changes in place gets its list in the commit itself: a title, a queued message, an entry that is replaced.
//!
//! No lock is held between reading a message and storing its list. So a search's list is stored only if the entry is
//! still there and has no list, and a replaced entry always gets one, even if that is empty. Positions in a history
//! are never used twice.

use std::cmp::Reverse;

use async_trait::async_trait;
use everthread_core::{
    history::Entry,
    id::Seq,
    thread::{RowChange, Thread},
    time::Micros,
    user::Owners,
};

use crate::{Batch, Page, Result, Store, ThreadFilter, Write, blocking, decode, snippet::snippet, words::words_in};

/// One commit indexes at most this many threads, so that other commits get their turn in between.
const BATCH_THREADS: usize = 200;
/// It takes no further message once it has this many bytes of them.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub thread: Thread,
    pub snippet: String,
}

/// A back end's half of a search.
#[async_trait]
pub trait ThreadIndex: Send + Sync {
    /// One for each thread within the filter, on any page, whose history is not indexed to its end.
    async fn backlogs(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Vec<Backlog>>;

    /// The backlogs' messages in the root's lane that are not silent, in order, up to and including the one with
    /// which they reach `bytes`.
    async fn unindexed(&self, backlogs: &[Backlog], bytes: usize) -> Result<Vec<Unindexed>>;

    /// The threads within the filter that have each of `needles` in some word list.
    async fn matches(&self, owners: &Owners, filter: &ThreadFilter, needles: &[String]) -> Result<Page<Match>>;
}

/// A part of a thread's history that is not indexed.
#[derive(Clone, Debug)]
pub struct Backlog {
    /// The id as it is stored.
    pub(crate) thread: String,
    pub(crate) created_at: Micros,
    pub(crate) after: Seq,
    pub(crate) until: Seq,
}

#[derive(Debug)]
pub struct Unindexed {
    /// Its place among those that were asked for.
    pub(crate) backlog: usize,
    pub(crate) seq: Seq,
    /// The entry as JSON.
    pub(crate) body: String,
}

/// Marks a backlog as indexed. It is never a conflict, and leaves the thread's revision as it is.
#[derive(Clone, Debug)]
pub struct IndexWrite {
    pub(crate) backlog: Backlog,
    pub(crate) lists: Vec<(Seq, String)>,
}

#[derive(Debug)]
pub struct Match {
    pub(crate) thread: Thread,
    /// The latest of the messages whose lists have most of the needles, if any has one.
    pub(crate) message: Option<Entry>,
}

impl dyn Store + '_ {
    /// The threads within the filter that have all the words of `text`, anywhere in their title and visible messages.
    /// Most recently active first, and without those that are being deleted.
    pub async fn search(&self, owners: &Owners, filter: &ThreadFilter, text: &str) -> Result<Page<Found>> {
        let mut words = words_in(text);
        if words.is_empty() {
            return Ok(Page { items: Vec::new(), total: 0 });
        }
        // A long word tends to be rare, and so rules a thread out soonest.
        words.sort_by_key(|word| Reverse(word.len()));
        self.index_threads(owners, filter).await?;
        let needles = Vec::from_iter(words.iter().map(|word| format!(" {word} ")));
        let Page { items, total } = self.thread_index().matches(owners, filter, &needles).await?;
        blocking(move || Ok(Page { items: items.into_iter().map(|it| it.found(&words)).collect(), total })).await
    }

    /// What a search that is given up has indexed stays indexed.
    async fn index_threads(&self, owners: &Owners, filter: &ThreadFilter) -> Result<()> {
        let mut backlogs = self.thread_index().backlogs(owners, filter).await?;
        while !backlogs.is_empty() {
            let mut taken = backlogs.split_off(backlogs.len().saturating_sub(BATCH_THREADS));
            let messages = self.thread_index().unindexed(&taken, BATCH_BYTES).await?;
            let is_full = messages.iter().map(|message| message.body.len()).sum::<usize>() >= BATCH_BYTES;
            if let Some(last) = messages.last().filter(|_| is_full) {
                backlogs.extend(taken.drain(last.backlog + 1..));
                backlogs.push(Backlog { after: last.seq, ..taken[last.backlog].clone() });
                taken[last.backlog].until = last.seq;
            }
            let index = blocking(move || Ok(index_writes(taken, &messages))).await?;
            self.commit(Batch { index, ..Batch::default() }).await?;
        }
        Ok(())
    }
}

/// A damaged message must not keep the others from being found.
fn index_writes(backlogs: Vec<Backlog>, messages: &[Unindexed]) -> Vec<IndexWrite> {
    let mut writes = Vec::from_iter(backlogs.into_iter().map(|backlog| IndexWrite { backlog, lists: Vec::new() }));
    for Unindexed { backlog, seq, body } in messages {
        let IndexWrite { backlog, lists } = &mut writes[*backlog];
        match decode(body) {
            Ok(entry) => lists.extend(Some((*seq, entry_list(&entry))).filter(|(_, list)| !list.is_empty())),
            Err(error) => tracing::error!(thread = backlog.thread, %error, "not indexing a damaged message"),
        }
    }
    writes
}

impl Match {
    /// The snippet is from the title only if that has more of the words than any message.
    fn found(self, words: &[String]) -> Found {
        let message = self.message.as_ref().and_then(Entry::visible_message).map(|message| message.text());
        let texts = self.thread.title.as_deref().into_iter().chain(message.as_deref());
        let held = texts.map(|text| (text, Vec::from_iter(words_in(text).into_iter().filter(|it| words.contains(it)))));
        let (text, held) = held.max_by_key(|(_, held)| held.len()).unwrap_or_default();
        let longest = words.iter().find(|word| held.contains(word));
        Found { snippet: snippet(text, longest.map_or("", String::as_str)), thread: self.thread }
    }
}

/// The columns `title_words` and `last_seq`. A thread that is being deleted has nothing to be found by.
pub(crate) fn searched_columns(thread: &Thread) -> (String, Seq) {
    if thread.deleting {
        return Default::default();
    }
    (thread.title.as_deref().map(word_list).unwrap_or_default(), thread.last_seq)
}

/// The word lists that the write stores itself, after its changes.
pub(crate) fn lists_in(write: &Write) -> Vec<(Seq, String)> {
    // A message that leaves the queue, or is said again after a rewind, must not slip past a search that is under way.
    let moves = write.changes.iter().any(|change| matches!(change, RowChange::Remove(_) | RowChange::Cut(_)));
    let list = |change: &RowChange| match change {
        RowChange::Replace(entry) => Some((entry.seq, entry_list(entry))),
        RowChange::Append(entry) if moves || entry.is_queued() => Some((entry.seq, entry_list(entry))),
        _ => None,
    };
    write.changes.iter().filter_map(list).collect()
}

fn entry_list(entry: &Entry) -> String {
    entry.visible_message().map(|message| word_list(&message.text())).unwrap_or_default()
}

/// Each word has a space on both sides, as a needle has, so that a needle matches only a whole word.
fn word_list(text: &str) -> String {
    let words = words_in(text);
    if words.is_empty() { String::new() } else { format!(" {} ", words.join(" ")) }
}
