//! Decides whether a request takes turns back, and which.
//!
//! A rewind deletes for good, and a transcript that is cut back might just come from a page that is out of date. So a turn
//! goes only if the request names it or one before it, or if the page has shown it.

use std::{collections::HashMap, sync::Arc};

use everthread_core::{
    history::{History, Turn},
    id::MessageId,
    message::{Message, Role},
    thread::Thread,
};
use everthread_engine::{Error, Redo};

use super::{
    Result, conflict,
    request::{ChatRequest, Trigger},
    turns::{answer_id, opens_with, run_of, split_answer_id},
};

const UNSEEN: &str =
    "The chat has gone on elsewhere, and this would delete turns that the page has not shown. Reload it";

/// A rewind, with the messages that then take the place of the turns.
pub(super) type Rewind = (Redo, Vec<Arc<Message>>);

pub(super) struct Comparison<'a> {
    request: &'a ChatRequest,
    /// The request's conversation.
    said: &'a [Arc<Message>],
    thread: &'a Thread,
    history: &'a History,
    turns: Vec<Turn<'a>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(
        request: &'a ChatRequest,
        said: &'a [Arc<Message>],
        thread: &'a Thread,
        history: &'a History,
    ) -> Self {
        Self { request, said, thread, history, turns: history.turns() }
    }

    /// `None` if the request only adds to the chat. That is also so for a regeneration whose message never arrived.
    pub(super) fn rewind(&self) -> Result<Option<Rewind>> {
        let Some(last) = self.said.last() else { return self.regenerate_by_id().map(Some) };
        let regenerates = self.request.trigger == Trigger::RegenerateMessage;
        match self.find(&last.id) {
            Some((at, stored)) if regenerates => {
                self.regenerate(at, stored, self.request.message_id.is_some()).map(Some)
            }
            // `sendMessage()` without a message names the last one too, and takes nothing back by that.
            Some((at, stored)) if at + 1 == self.turns.len() && stored.parts == last.parts => Ok(None),
            Some((at, stored)) if self.request.names_last() => {
                self.check_later_turns(at, stored.parts != last.parts)?;
                Ok(Some((Redo::Replace(stored.id.clone()), vec![last.clone()])))
            }
            Some(_) => Ok(None),
            None => self.change_branch(),
        }
    }

    /// For a request with no messages.
    fn regenerate_by_id(&self) -> Result<Rewind> {
        let found = match &self.request.message_id {
            Some(id) => self.find(id).or_else(|| self.find(&split_answer_id(id.as_str())?.1)),
            None => self.turns.iter().enumerate().rev().find_map(|(at, turn)| Some((at, turn.opening()?))),
        };
        let (at, opening) = found.ok_or(Error::MessageNotFound)?;
        self.regenerate(at, opening, self.request.message_id.is_some())
    }

    fn regenerate(&self, at: usize, opening: &Message, is_named: bool) -> Result<Rewind> {
        self.check_later_turns(at, is_named).map(|()| (Redo::Regenerate(opening.id.clone()), Vec::new()))
    }

    /// An edit in assistant-ui, or a message on a branch that its user has gone back to. Either leaves out turns that
    /// the page has shown.
    fn change_branch(&self) -> Result<Option<Rewind>> {
        let places = HashMap::<_, _>::from_iter(self.said.iter().enumerate().map(|(at, said)| (&said.id, at)));
        let place_of = |turn| self.ids_of(turn).iter().filter_map(|id| places.get(id).copied()).max();
        // The last turn that the transcript has, and where that ends in it.
        let common = self.turns.iter().enumerate().rev().find_map(|(at, turn)| Some((at + 1, place_of(turn)? + 1)));
        let (kept, known) = common.unwrap_or_default();
        let mut left_out = self.turns.iter().enumerate().skip(kept).filter(|(_, turn)| self.was_seen(turn));
        let Some((at, opening)) = left_out.find_map(|(at, turn)| Some((at, turn.opening()?))) else { return Ok(None) };
        self.check_later_turns(at, false)?;
        let new = self.said[known..].iter().skip_while(|said| said.role != Role::User);
        Ok(Some((Redo::Replace(opening.id.clone()), new.filter(|said| !said.parts.is_empty()).cloned().collect())))
    }

    /// Fails unless the turns after the one at `at` may go with it. A page that says what it has shown is held to that.
    fn check_later_turns(&self, at: usize, is_named: bool) -> Result<()> {
        if (is_named && self.request.seen.is_empty()) || self.turns[at + 1..].iter().all(|turn| self.was_seen(turn)) {
            return Ok(());
        }
        Err(conflict(UNSEEN))
    }

    fn was_seen(&self, turn: &Turn<'_>) -> bool {
        self.ids_of(turn).iter().any(|id| self.request.seen.contains(id))
    }

    /// The ids under which a page may have the turn's messages. One that was stored twice has gained a suffix.
    fn ids_of(&self, turn: &Turn<'_>) -> Vec<MessageId> {
        let opening = turn.opening().map(|opening| opening.id.as_str());
        let sent = opening.and_then(|id| Some(id.rsplit_once('~')?.0));
        let answer = answer_id(run_of(turn, self.history, self.thread).as_ref(), opening);
        opening.into_iter().chain(sent).chain([answer.as_str()]).map(Into::into).collect()
    }

    /// The place of the turn that the message opens, and the message as it is stored.
    fn find(&self, id: &MessageId) -> Option<(usize, &'a Message)> {
        let at = self.turns.iter().rposition(|turn| opens_with(turn, id))?;
        Some((at, self.turns[at].opening()?))
    }
}
