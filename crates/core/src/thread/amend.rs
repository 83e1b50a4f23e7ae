//! Deletes and changes messages that are already stored.

use std::{collections::HashSet, sync::Arc};

use super::{
    Preview, State,
    change::{RowChange, ThreadChange},
};
use crate::{
    event::Event,
    history::{Entry, History, Record},
    id::MessageId,
    message::Message,
    run::Outcome,
};

impl ThreadChange {
    /// Deletes a message with the results of its calls and all that its subagents said. False if there is none such.
    /// `history` is the whole of it.
    pub fn delete_message(&mut self, id: &MessageId, history: &History) -> bool {
        let (mut calls, mut found) = (HashSet::new(), false);
        for entry in history.entries() {
            let Some(message) = entry.message() else { continue };
            let answered = message.result.as_ref().map(|result| &result.call);
            if message.id == *id || answered.into_iter().chain(entry.lane.call()).any(|call| calls.contains(call)) {
                if !std::mem::replace(&mut found, true) {
                    self.discard_summaries_of(entry.seq, history);
                }
                calls.extend(message.calls().map(|call| &call.id));
                self.changes.push(RowChange::Replace(Arc::new(Entry {
                    record: Record::Deleted(answered.cloned()),
                    ..Entry::clone(entry)
                })));
                self.delete_files(message);
            }
        }
        self.renew_previews(history);
        self.thread.interrupts.retain(|interrupt| !calls.contains(&interrupt.call));
        self.keep_client_calls(|call| !calls.contains(call));
        if self.thread.interrupts.is_empty() && matches!(self.thread.state, State::Settled(Outcome::Parked(_))) {
            self.give_up_on_client(history);
            self.close_calls(&Outcome::Cancelled, history);
            // The run is cancelled, while the thread is simply at rest.
            self.record_run();
            self.enter(State::Settled(Outcome::Completed));
        }
        self.record_run();
        found
    }

    /// Puts `message` in the place of the one in `entry`.
    pub fn update_message(&mut self, entry: &Entry, message: Message, history: &History) -> Arc<Entry> {
        let updated = Arc::new(Entry { record: Record::Message(Arc::new(message)), ..entry.clone() });
        self.changes.push(RowChange::Replace(updated.clone()));
        self.events.push(Event::Updated(updated.clone()));
        self.renew_previews(history);
        updated
    }

    fn renew_previews(&mut self, history: &History) {
        let history = self.projected(history);
        let previews = history.entries().iter().filter_map(|entry| Preview::of(entry));
        (self.thread.opening, self.thread.preview) = (previews.clone().next(), previews.clone().next_back());
    }

    pub(super) fn delete_files(&mut self, message: &Message) {
        let copy = message.result.iter().flat_map(|result| &result.notes.file);
        for path in message.attachments.iter().map(|attachment| &attachment.path).chain(copy) {
            self.write_file(path.clone(), None);
        }
    }
}
