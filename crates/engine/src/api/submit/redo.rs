//! Regenerates and edits: the rewind, and the input of the run that follows it in the same commit.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, History},
    id::MessageId,
    message::Message,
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
    pub(super) message: Arc<Message>,
    pub(super) output_schema: Option<Value>,
}

pub(super) async fn rewind(tx: &mut ThreadTx, redo: &Redo, caller: &User) -> Result<Reopened> {
    if let Some(obstacle) = Supersedes::Nothing.obstacle(&tx.thread) {
        return Err(obstacle);
    } else if let Some(route) = tx.thread.route.clone().filter(|route| route.is_workflow()) {
        return Err(Error::WorkflowTakesNoMessages(route));
    } else if tx.thread.handover.is_some() {
        return Err(Error::HandedOver);
    }
    let (Redo::Regenerate(id) | Redo::Edit(id, _)) = redo;
    let reaches_start = |history: &History| {
        beginning(history, id).is_some_and(|first| history.until(first.seq).current_run()[0].segment_start().is_some())
    };
    let history = tx.reach_back(reaches_start).await?;
    let named = history.find(id).ok_or(Error::MessageNotFound)?;
    let opening = beginning(&history, id).filter(|first| first.opens_turn());
    let (opening, message) = match (redo, opening.and_then(|entry| Some((entry, entry.message()?)))) {
        (Redo::Regenerate(_), Some((opening, message))) => (opening, message.clone()),
        (Redo::Regenerate(_), None) => return Err(Error::BadArguments(NO_OPENING.into())),
        (Redo::Edit(_, text), Some((opening, message))) if opening == named && !message.from_code => {
            (opening, edited(message, text, caller))
        }
        (Redo::Edit(..), _) => return Err(Error::BadArguments(NOT_A_USERS.into())),
    };
    let output_schema = history.until(opening.seq).output_schema().cloned();
    tx.rewind(opening, &message, &history);
    Ok(Reopened { message, output_schema })
}

fn beginning<'a>(history: &'a History, id: &MessageId) -> Option<&'a Arc<Entry>> {
    history.turn_beginning(history.find(id)?.seq)
}

/// It keeps its files, and gets a new id.
fn edited(original: &Message, text: &str, editor: &User) -> Arc<Message> {
    let mut message = Message { id: MessageId::generate(), ..original.clone() }.sent_by(editor);
    message.set_text(text.into());
    Arc::new(message)
}
