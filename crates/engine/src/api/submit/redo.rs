//! Regenerates and edits: the rewind, and the input of the run that follows it in the same commit.

use std::{collections::HashSet, sync::Arc};

use everthread_app::Builtin;
use everthread_core::{
    history::{Entry, History},
    id::{MessageId, RunId},
    message::Message,
    thread::Thread,
    user::User,
};
use serde_json::Value;

use super::submission::{Redo, Supersedes};
use crate::{
    error::{Error, Result},
    thread::ThreadTx,
};

const NOT_A_USERS: &str = "Only a user's message can be edited";
const NO_OPENING: &str = "No user's message opened the turn of this message, so there is nothing to answer anew";

/// What the turn was asked, and is to be asked again.
pub(super) struct Reopened {
    pub(super) messages: Vec<Arc<Message>>,
    /// The rest of a graph's input.
    pub(super) value: Option<Value>,
    pub(super) output_schema: Option<Value>,
}

pub(super) fn refuse_if_barred(thread: &Thread) -> Result<()> {
    match thread.route.clone().filter(|route| route.is_function()) {
        Some(route) => Err(Error::WorkflowTakesNoMessages(route)),
        None if thread.handover.is_some() => Err(Error::HandedOver),
        None => Ok(()),
    }
}

/// `given` are the submission's messages.
pub(super) async fn rewind(tx: &mut ThreadTx, redo: &Redo, given: &[Arc<Message>], caller: &User) -> Result<Reopened> {
    Supersedes::Nothing.obstacle(&tx.thread).map_or(Ok(()), Err)?;
    refuse_if_barred(&tx.thread)?;
    let id = match redo {
        Redo::Regenerate(id) | Redo::Edit(id, _) | Redo::Replace(id) => id,
        Redo::Run(run) => return take_back(tx, run, given).await,
    };
    let reaches_start = |history: &History| {
        beginning(history, id).is_some_and(|first| history.until(first.seq).current_run()[0].segment_start().is_some())
    };
    // A client that sends several messages may be sending any of the earlier ones again.
    let history = if given.len() > 1 { tx.whole_history().await? } else { tx.reach_back(reaches_start).await? };
    let named = history.find(id).ok_or(Error::MessageNotFound)?;
    // No checkpoint stands just before a user's message that a graph has written itself.
    let is_graphs = |first: &Entry| tx.thread.runs_graph() && first.message().is_some_and(|message| message.from_code);
    let opening = beginning(&history, id).filter(|first| first.opens_turn() && !is_graphs(first));
    let Some((opening, original)) = opening.and_then(|entry| Some((entry, entry.message()?))) else {
        return Err(Error::BadArguments(
            if matches!(redo, Redo::Regenerate(_)) { NO_OPENING } else { NOT_A_USERS }.into(),
        ));
    };
    let messages = match redo {
        Redo::Regenerate(_) => vec![original.clone()],
        _ if opening != named || original.from_code => return Err(Error::BadArguments(NOT_A_USERS.into())),
        Redo::Edit(_, text) => vec![edited(original, text, caller)],
        Redo::Replace(_) | Redo::Run(_) => without_kept(given, &history, opening),
    };
    let replacement = messages.last().ok_or_else(|| Error::BadArguments("An edit needs a message".into()))?;
    let output_schema = history.until(opening.seq).output_schema().cloned();
    let start = history.get(opening.seq.previous()).and_then(|entry| entry.segment_start());
    let mut value = start.filter(|start| start.route.is_graph()).and_then(|start| start.input.clone());
    value.iter_mut().filter_map(|value| value.get_mut("messages")).for_each(|messages| _ = messages.take());
    if replacement.parts != original.parts {
        edit_answers(tx, &history.until(opening.seq.previous()), &original.text(), &replacement.text());
    }
    tx.rewind(opening, Some(replacement), &history);
    Ok(Reopened { messages, value, output_schema })
}

async fn take_back(tx: &mut ThreadTx, run: &RunId, given: &[Arc<Message>]) -> Result<Reopened> {
    let history = tx.whole_history().await?;
    let start = history.entries().iter().find(|entry| entry.segment_start().is_some_and(|it| it.segment.run() == *run));
    let start = start.ok_or(Error::Overtaken)?;
    let messages = without_kept(given, &history, start);
    tx.rewind(start, messages.last().map(Arc::as_ref), &history);
    Ok(Reopened { messages, value: None, output_schema: None })
}

/// Those of `given` that do not stand before `opening` already.
fn without_kept(given: &[Arc<Message>], history: &History, opening: &Entry) -> Vec<Arc<Message>> {
    let kept = history.until(opening.seq.previous());
    let kept = HashSet::<_>::from_iter(kept.entries().iter().filter_map(|entry| Some(&entry.message()?.id)));
    given.iter().filter(|message| !kept.contains(&message.id)).cloned().collect()
}

fn beginning<'a>(history: &'a History, id: &MessageId) -> Option<&'a Arc<Entry>> {
    history.turn_beginning(history.find(id)?.seq)
}

/// A message that has answered `askUser` is also the result of those calls, which lie just before it.
fn edit_answers(tx: &mut ThreadTx, before: &History, original: &str, edited: &str) {
    let said = before.current_run().iter().rev().filter(|entry| entry.lane.is_root());
    let results = said.filter_map(|entry| Some((entry, entry.message()?))).take_while(|(_, it)| it.result.is_some());
    for (entry, answer) in results {
        let is_answer = answer.result.as_ref().is_some_and(|result| result.tool == Builtin::AskUser.name());
        if let Some(rest) = answer.text().strip_prefix(original).filter(|_| is_answer && !original.is_empty()) {
            let mut answer = Message::clone(answer);
            answer.set_text(format!("{edited}{rest}"));
            tx.update_message(entry, answer);
        }
    }
}

/// It keeps its files, and gets a new id.
fn edited(original: &Message, text: &str, editor: &User) -> Arc<Message> {
    let mut message = Message { id: MessageId::generate(), ..original.clone() }.sent_by(editor);
    message.set_text(text.into());
    Arc::new(message)
}
