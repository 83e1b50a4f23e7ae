//! Stores a graph's log and its options with the thread.

use super::{Thread, change::ThreadChange, item::Item};
use crate::{
    graph::{GivenOptions, GraphOptions},
    history::{Chunk, Entry, History, Record},
    id::{RouteKey, Seq},
    message::{Lane, Message},
};

impl Item for GivenOptions {
    const KIND: &'static str = "graph_options";
}

impl Thread {
    /// Whether its own route is a graph.
    pub fn runs_graph(&self) -> bool {
        self.route.as_ref().is_some_and(RouteKey::is_graph)
    }
}

impl ThreadChange {
    /// For the run that this change has begun or resumed.
    pub fn set_graph_options(&mut self, options: GraphOptions) {
        self.put("", &GivenOptions { options, at: self.thread.last_seq });
    }

    /// Deletes the root's messages that `is_gone` picks, and no others with them. `history` is the whole of it.
    pub fn drop_messages(&mut self, is_gone: impl Fn(&Entry, &Message) -> bool, history: &History) {
        let (whole, mut dropped) = (self.projected(history), Vec::new());
        for entry in whole.in_lane(const { &Lane::ROOT }) {
            if let Some(message) = entry.message().filter(|message| is_gone(entry, message)) {
                self.replace(entry, Record::Deleted(message.result.as_ref().map(|result| result.call.clone())));
                self.delete_files(message);
                dropped.push(&**entry);
            }
        }
        if !dropped.is_empty() {
            self.announce_deletion(dropped);
            self.renew_previews(history);
        }
    }

    /// Stores the open chunk of a log, in the place of what that was at `earlier`. Returns where it stands.
    pub fn store_chunk(&mut self, chunk: Chunk, earlier: Option<Seq>, history: &History) -> Seq {
        match earlier.and_then(|seq| self.projected(history).get(seq).cloned()) {
            Some(earlier) => self.replace(&earlier, Record::Graph(chunk)).seq,
            None => self.append(&Lane::ROOT, Record::Graph(chunk)).seq,
        }
    }
}
