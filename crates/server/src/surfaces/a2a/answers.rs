//! Asks a client about a task's interrupts, and reads its next message as the answer. A2A has no shapes for either.

use everthread_core::{
    activity::RunEnd,
    id::ThreadId,
    interrupt::{Answer, Interrupt},
    json::Object,
};
use everthread_engine::Run;
use everthread_views::InterruptView;
use serde::Serialize;
use serde_json::json;

use super::{Result, consent, content::Content, error::Code, objects::Part, request::Request};
use crate::wire::{
    chat,
    interrupts::{self, Extra},
};

#[derive(Serialize)]
struct Asked<'a> {
    #[serde(flatten)]
    interrupt: InterruptView<'a>,
    args: Object,
}

/// What a parked run asks: in words, and then as data.
pub(super) fn ask(thread: &ThreadId, end: &RunEnd<'_>) -> Vec<Part<'static>> {
    let (mut words, mut asked) = (Vec::new(), Vec::new());
    for (interrupt, call) in end.asks() {
        let args = call.args();
        words.push(chat::ask_in_words(interrupt, &args));
        let schema = interrupt.topic.question().and_then(|question| question.demands());
        words.extend(schema.map(|schema| format!("The answer must fit this JSON Schema: {schema}")));
        asked.push(Asked { interrupt: InterruptView::new(thread, interrupt), args });
    }
    if end.interrupts.iter().any(|interrupt| interrupt.by.is_empty() && is_for_consent(interrupt)) {
        words.push(consent::HOW_TO.into());
    }
    vec![Part::text(words.join("\n\n")), Part::data(json!({ "interrupts": asked }))]
}

/// The answers that a message gives to a run's interrupts. `None` if it is to join the run as a message.
pub(super) async fn read(request: &Request, run: &Run, content: &Content) -> Result<Option<Vec<Answer>>> {
    if let Some(resume) = content.data.as_ref().and_then(|data| data.get("resume")) {
        return Ok(Some(interrupts::answers(resume, Extra::Ignored)?));
    }
    let (theirs, others): (Vec<_>, Vec<_>) =
        run.interrupts.iter().partition(|it| it.interrupt.may_be_answered_by(&request.caller, &run.thread.owner));
    // The engine lets the owner deny what is for approvers, and says why they cannot approve it.
    let meant = if theirs.is_empty() { others } else { theirs };
    let requests = Vec::from_iter(meant.iter().copied().filter(|it| is_for_consent(&it.interrupt)));
    if !requests.is_empty() {
        content.refuse_files("A request for consent")?;
        return consent::answers(request, run, &requests, &content.text).await.map(Some);
    }
    match meant.first().and_then(|first| Some((&first.interrupt.id, first.interrupt.topic.question()?))) {
        None if matches!(consent::choice_in(&content.text), Some((_, None))) => {
            Err(Code::Unsupported.because("The task no longer waits for consent, so this has decided nothing"))
        }
        Some((id, question)) if !question.takes_message => {
            content.refuse_files("This question")?;
            let from_text = || chat::answer_value(question.schema.as_ref(), &content.text);
            Ok(Some(vec![Answer::with_value(id.clone(), content.data.clone().unwrap_or_else(from_text))]))
        }
        _ => Ok(None),
    }
}

fn is_for_consent(interrupt: &Interrupt) -> bool {
    interrupt.topic.subject().is_some()
}
