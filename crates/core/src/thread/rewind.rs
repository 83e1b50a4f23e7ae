//! Takes a history back to one of its turns: on its own thread, or as the beginning of a new one.

use std::sync::Arc;

use super::{
    Thread,
    change::{RowChange, ThreadChange},
};
use crate::{
    event::{DeletedMessage, Event},
    history::{Entry, History, Record, Rewind},
    id::{Seq, ThreadId},
    message::{Lane, Message, Notice},
    time::Micros,
};

impl ThreadChange {
    /// Removes the user's message in `opening` and all that follows it, so that a run can begin with `replacement`.
    /// The thread is at rest, and `history` reaches back to the start of that message's run. For a graph's run, which
    /// needs no message, `opening` is that start.
    pub fn rewind(&mut self, opening: &Entry, replacement: Option<&Message>, history: &History) {
        let start =
            history.get(Seq(opening.seq.0 - 1)).filter(|entry| entry.segment_start().is_some_and(|it| !it.resumes));
        let (from, since) = start.map_or((opening.seq, opening.at), |start| (start.seq, start.at));
        let removed = history.after(Seq(from.0 - 1));

        for entry in removed {
            self.thread.count_out(entry);
            entry
                .message()
                .filter(|message| {
                    entry.seq != opening.seq || replacement.is_none_or(|new| new.attachments != message.attachments)
                })
                .into_iter()
                .for_each(|message| self.delete_files(message));
        }
        if has_summary(removed) {
            self.forget_horizon();
        }
        self.thread.opening.take_if(|preview| preview.at >= since);
        self.thread.preview.take_if(|preview| preview.at >= since);

        let gone = removed.iter().filter_map(|entry| DeletedMessage::of(entry));
        let gone: Arc<[_]> = gone.filter(|it| replacement.is_none_or(|new| new.id != it.id)).collect();
        let earlier = removed.iter().filter_map(|entry| entry.rewind()).flat_map(|rewind| &rewind.messages);
        let messages = gone.iter().filter(|it| it.depth == 0).map(|it| &it.id).chain(earlier).cloned().collect();
        let calls = std::collections::BTreeSet::from_iter(removed.iter().flat_map(|entry| entry.call_ids()));
        let rewind = Rewind { from, messages, calls: calls.into_iter().cloned().collect() };

        self.changes.push(RowChange::Cut(from));
        self.events.push(Event::Deleted(gone));
        self.append(&Lane::ROOT, Record::Rewound(rewind));
        if handover_notices(removed).next() == Some(&Notice::HandedBack) {
            self.say(&Lane::ROOT, Message::from(Notice::HandedBack));
        }
    }

    /// A new thread that begins with `kept`, which is the beginning of `whole`, the history of `source`.
    pub fn fork(id: ThreadId, source: &Thread, kept: &History, whole: &History, now: Micros) -> Self {
        let Thread { owner, tags, title, route, routes, params, context, has_state, .. } = source.clone();
        let last_seq = kept.end();
        let mut fork = Self::create(Thread {
            forked_from: Some(source.id.clone()),
            updated_at: now.max(source.updated_at),
            last_seq,
            run_anchor: last_seq,
            horizon: if has_summary(whole.after(last_seq)) { Seq::default() } else { source.horizon },
            files_version: source.files_version,
            tags,
            title,
            route,
            routes,
            params,
            context,
            has_state,
            ..Thread::new(id, owner, now)
        });
        for entry in kept.entries().iter().map(without_feedback) {
            fork.thread.count_in(&entry);
            fork.changes.push(RowChange::Append(entry));
        }
        fork.changes.push(RowChange::Copy(source.id.clone()));
        fork.renew_previews(&History::default());
        if handover_notices(kept.entries()).next_back() == Some(&Notice::HandedOver) {
            fork.say(&Lane::ROOT, Message::from(Notice::HandedBack));
        }
        fork
    }

    /// Whether this change makes a fork, whose entries tell of nothing that is new.
    pub fn is_fork(&self) -> bool {
        self.base.is_none() && self.thread.forked_from.is_some()
    }
}

/// Without such an entry, the horizon may hide messages for which no summary stands.
fn has_summary(entries: &[Arc<Entry>]) -> bool {
    entries.iter().any(|entry| entry.lane.is_root() && matches!(entry.record, Record::Compacted(_)))
}

fn handover_notices(entries: &[Arc<Entry>]) -> impl DoubleEndedIterator<Item = &Notice> {
    entries.iter().filter_map(|entry| entry.notice()).filter(|it| matches!(it, Notice::HandedOver | Notice::HandedBack))
}

fn without_feedback(entry: &Arc<Entry>) -> Arc<Entry> {
    let Some(message) = entry.message().filter(|message| message.feedback.is_some()) else { return entry.clone() };
    let record = Record::Message(Arc::new(Message { feedback: None, ..Message::clone(message) }));
    Arc::new(Entry { record, ..Entry::clone(entry) })
}
