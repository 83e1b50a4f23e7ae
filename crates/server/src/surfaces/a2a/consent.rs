//! Reads consent from words. `approve` names no request, so it must not be taken for one that its sender has not seen.

use everthread_core::{
    activity::Activity,
    id::InterruptId,
    interrupt::{Answer, Choice},
    json::Object,
};
use everthread_engine::{PendingInterrupt, Played, Run};
use serde_json::json;

use super::{Result, error::Code, request::Request, tasks};
use crate::wire::chat;

pub(super) const HOW_TO: &str = r#"Answer "approve" or "deny"."#;
/// The key of a run's note: the interrupts that were pending when an A2A client last sent it a message.
const SEEN_NOTE: &str = "a2a_seen";

/// To be stored with any message to `run`. One that answers nothing leaves the note as it is.
pub(super) fn notes(run: &Run) -> Object {
    let pending = Vec::from_iter(run.interrupts.iter().map(|pending| &pending.interrupt.id));
    Object::from_iter((!pending.is_empty()).then(|| (SEEN_NOTE.into(), json!(pending))))
}

/// The choice that a text makes, with the request that it names. Any other words decide nothing, so that "do not
/// approve" cannot be taken for consent.
pub(super) fn choice_in(text: &str) -> Option<(Choice, Option<&str>)> {
    let mut words = text.trim().trim_end_matches(['.', '!']).split_whitespace();
    let choice = match words.next()?.to_lowercase().as_str() {
        "approve" => Choice::Once,
        "deny" => Choice::Deny,
        _ => return None,
    };
    let named = words.next();
    words.next().is_none().then_some((choice, named))
}

/// One answer for each of `requests`, of which there is at least one.
pub(super) async fn answers(
    request: &Request,
    run: &Run,
    requests: &[&PendingInterrupt],
    text: &str,
) -> Result<Vec<Answer>> {
    let wrong = || Code::InvalidParams.because(format!("The task waits for consent. {HOW_TO}"));
    let (choice, named) = choice_in(text).ok_or_else(wrong)?;
    let is_meant = match named {
        Some(id) => requests.iter().any(|pending| pending.interrupt.id.as_str() == id),
        None => choice == Choice::Deny || !has_moved_on_elsewhere(request, run).await?,
    };
    if !is_meant {
        let asks = Vec::from_iter(requests.iter().map(|it| chat::ask_in_words(&it.interrupt, &it.args))).join("\n\n");
        let id = &requests[0].interrupt.id;
        return Err(Code::InvalidParams.because(format!(
            "This may be meant for an earlier request, which is settled. The task now asks:\n\n{asks}\n\n\
             Answer \"approve {id}\" or \"deny\"."
        )));
    }
    Ok(requests.iter().map(|pending| Answer::new(pending.interrupt.id.clone(), choice)).collect())
}

/// Whether the task has asked something new since a request expired, or was answered on another protocol.
async fn has_moved_on_elsewhere(request: &Request, run: &Run) -> Result<bool> {
    let Played { mut playback, .. } = tasks::read(request, &run.record.id).await?;
    let asked_at = run.interrupts.iter().map(|pending| pending.interrupt.asked_at).max();
    let mut settled: Option<InterruptId> = None;
    let mut note = |activity: Activity<'_>| match activity {
        Activity::InterruptAnswered { decision, .. } if Some(decision.at) <= asked_at => {
            settled = Some(decision.answer.interrupt.clone());
        }
        _ => {}
    };
    playback.catch_up(&mut note).await;
    let seen = run.record.notes.get(SEEN_NOTE).and_then(|seen| seen.as_array());
    Ok(settled.is_some_and(|id| seen.is_none_or(|seen| seen.iter().all(|it| it != id.as_str()))))
}
