//! Deletes and changes messages that are already stored.

use std::{collections::HashSet, sync::Arc};

use super::{
    Preview, State, Thread,
    change::{RowChange, ThreadChange},
};
use crate::{
    event::{DeletedMessage, Event},
    history::{Entry, History, Record},
    hook::Screening,
    id::MessageId,
    message::{Feedback, Message},
    run::Outcome,
};

impl ThreadChange {
    /// Deletes a message with the results of its calls and all that its subagents said. False if there is none such.
    /// `history` is the whole of it.
    pub fn delete_message(&mut self, id: &MessageId, history: &History) -> bool {
        let (mut calls, mut deleted) = (HashSet::new(), Vec::new());
        for entry in history.entries() {
            if let Record::Screened(screening) = &entry.record
                && calls.contains(&screening.call)
            {
                // It may hold a copy of the call's arguments.
                self.replace(entry, Record::Screened(Screening::of(screening.call.clone()).into()));
            }
            let Some(message) = entry.message() else { continue };
            let answered = message.result.as_ref().map(|result| &result.call);
            if message.id == *id || answered.into_iter().chain(entry.lane.call()).any(|call| calls.contains(call)) {
                if deleted.is_empty() {
                    self.discard_summaries_of(entry.seq, history);
                }
                deleted.push(&**entry);
                calls.extend(message.calls().map(|call| &call.id));
                self.replace(entry, Record::Deleted(answered.cloned()));
                self.delete_files(message);
            }
        }
        let found = !deleted.is_empty();
        self.announce_deletion(deleted);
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

    /// Puts `message` in the place of the one in `entry`. [`Self::renew_previews`] must follow if this leaves a
    /// preview with nothing to show.
    pub fn update_message(&mut self, entry: &Entry, message: Message) -> Arc<Entry> {
        let updated = self.replace(entry, Record::Message(Arc::new(message)));
        self.events.push(Event::Updated(updated.clone()));
        if let Some(new) = Preview::of(&updated).filter(|_| !updated.is_queued()) {
            let Thread { opening, preview, .. } = &mut self.thread;
            *opening = opening.take().filter(|first| first.at < new.at).or(Some(new.clone()));
            *preview = preview.take().filter(|last| last.at > new.at).or(Some(new));
        }
        updated
    }

    /// Puts `feedback` on the message in `entry`, in the place of any that it has.
    pub fn rate(&mut self, entry: &Entry, message: &Message, feedback: Feedback) -> Arc<Entry> {
        self.changes.push(RowChange::Feedback(message.id.clone(), Box::new(feedback.clone())));
        self.update_message(entry, Message { feedback: Some(Box::new(feedback)), ..message.clone() })
    }

    /// Whether a preview stands for `entry`, which has no text to show any more.
    pub fn has_stale_preview(&self, entry: &Entry) -> bool {
        let mut previews = self.thread.opening.iter().chain(&self.thread.preview);
        previews.any(|preview| preview.at == entry.at) && Preview::of(entry).is_none()
    }

    /// Finds the previews anew. `history` is the whole of it.
    pub fn renew_previews(&mut self, history: &History) {
        let history = self.projected(history);
        let previews = history.entries().iter().filter_map(|entry| Preview::of(entry));
        (self.thread.opening, self.thread.preview) = (previews.clone().next(), previews.clone().next_back());
    }

    pub(super) fn announce_deletion<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) {
        let messages: Arc<[_]> = entries.into_iter().filter_map(DeletedMessage::of).collect();
        self.events.extend((!messages.is_empty()).then_some(Event::Deleted(messages)));
    }

    pub(super) fn delete_files(&mut self, message: &Message) {
        let own = message.attachments.iter().filter(|attachment| !attachment.is_borrowed);
        let copy = message.result.iter().flat_map(|result| &result.notes.file);
        for path in own.map(|attachment| &attachment.path).chain(copy) {
            self.write_file(path.clone(), None);
        }
    }
}
