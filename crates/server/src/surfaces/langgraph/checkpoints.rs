//! Checkpoints, which are places in a thread's history, and what it means to run from one.
//!
//! There is one after each message. As in LangGraph, a user's message also has one before it, from which it is edited.

use std::{fmt, sync::Arc};

use axum::http::StatusCode;
use everthread_core::{
    history::{Entry, History},
    id::Seq,
    message::Role,
};
use everthread_engine::Redo;
use serde::{Serialize, Serializer};

use super::{MODEL_NODE, Result, TOOLS_NODE, messages::Flat, unsupported};
use crate::http::Fault;

/// Ends the id of the checkpoint just before a page of history. The React hook takes that for the parent of every message
/// that is older than the page, so a run from it would delete other turns than its user has pointed at.
pub(super) const BEYOND_PAGE: &str = "-beyond";

#[derive(Clone, Copy)]
pub(super) struct Checkpoint<'a> {
    pub(super) entry: &'a Entry,
    /// It lies just before the entry, which is a user's message.
    is_input: bool,
}

/// Sorts by time as text too, which is how the React hook compares them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CheckpointId(i64);

impl CheckpointId {
    pub(super) fn parse(id: &str) -> Result<Self> {
        id.trim_end_matches(BEYOND_PAGE).parse().map(Self).map_err(|_| not_found(id))
    }

    /// Rises with each checkpoint, though not by one.
    pub(super) fn step(self) -> i64 {
        self.0
    }
}

impl fmt::Display for CheckpointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016}", self.0)
    }
}

impl Serialize for CheckpointId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'a> Checkpoint<'a> {
    /// Oldest first.
    pub(super) fn all(history: &'a History) -> impl DoubleEndedIterator<Item = Self> {
        history.entries().iter().filter(|entry| Flat::of(entry).is_some()).flat_map(|entry| {
            let before = entry.opens_turn().then_some(Self { entry, is_input: true });
            before.into_iter().chain([Self { entry, is_input: false }])
        })
    }

    pub(super) fn id(self) -> CheckpointId {
        CheckpointId(self.entry.seq.0 * 2 - i64::from(self.is_input))
    }

    pub(super) fn source(self) -> &'static str {
        if self.is_input { "input" } else { "loop" }
    }

    /// The beginning of `history` that it holds.
    pub(super) fn entries(self, history: &History) -> &[Arc<Entry>] {
        &history.entries()[..history.entries().len() - history.after(self.end()).len()]
    }

    /// The step that follows it, if its turn goes on.
    pub(super) fn next(self) -> Option<&'static str> {
        match self.entry.message()? {
            _ if self.is_input => Some("__start__"),
            message if message.role != Role::Assistant => Some(MODEL_NODE),
            message => message.calls().next().map(|_| TOOLS_NODE),
        }
    }

    fn end(self) -> Seq {
        if self.is_input { self.entry.seq.previous() } else { self.entry.seq }
    }
}

/// The checkpoint that a run is to go on from.
pub(super) struct Origin {
    pub(super) id: String,
    /// It may only be the last that its client saw. The React hook used to name that with each message, and leaves out
    /// the thread's id. A page that is behind must not delete what was said since.
    pub(super) may_be_stale: bool,
}

impl Origin {
    /// What a run with or without new messages does first. `None` if it just goes on at the thread's end.
    pub(super) fn redo(&self, history: &History, has_messages: bool) -> Result<Option<Redo>> {
        if self.id.ends_with(BEYOND_PAGE) {
            return Err(Fault::invalid(
                "That message is older than the history that was loaded. Raise `fetchStateHistory.limit`",
            ));
        }
        let id = CheckpointId::parse(&self.id)?;
        let mut from_there = Checkpoint::all(history).skip_while(|checkpoint| checkpoint.id() != id);
        let (named, later) = (from_there.next(), from_there.next());
        let message_of = |checkpoint: Checkpoint<'_>| checkpoint.entry.message().map(|message| message.id.clone());
        match (named, later, has_messages) {
            (Some(named), _, true) if named.is_input => Ok(message_of(named).map(Redo::Replace)),
            // An odd id is that of an edit, whose message is gone.
            (_, _, true) if self.may_be_stale && id.0 % 2 == 0 => Ok(None),
            (None, ..) => Err(not_found(&self.id)),
            (Some(_), None, true) => Ok(None),
            (Some(_), Some(later), true) if later.is_input => Ok(message_of(later).map(Redo::Replace)),
            (Some(_), Some(_), true) => Err(unsupported(
                "checkpoint",
                "this one lies within a turn. To edit a message, name the parent of the first state that has it",
            )),
            (Some(named), None, false) if !named.entry.opens_turn() => Ok(None),
            (Some(named), _, false) if named.next().is_some() => Ok(message_of(named).map(Redo::Regenerate)),
            (Some(_), _, false) => Err(Fault::invalid("This checkpoint ends a turn, so a run from it needs `input`")),
        }
    }
}

pub(super) fn not_found(id: impl fmt::Display) -> Fault {
    Fault::Other(StatusCode::NOT_FOUND, "checkpoint_not_found", format!("The thread has no checkpoint {id}"))
}
