//! Who answers a thread's interrupts in a case, and what the case's words mean to each.

use everthread_core::{
    interrupt::{Answer, Choice, Interrupt},
    thread::Thread,
    user::User,
};
use serde_json::{Value, json};

use crate::seen::as_text;

/// The id of whoever answers what is for certain roles.
const APPROVER: &str = "approver";

/// Who answers next on the thread, and what. A question is answered by itself, and all of one's consent at once.
pub(super) fn next_on(thread: &Thread) -> Option<(User, Vec<&Interrupt>)> {
    let (first, owner) = (thread.interrupts.first()?, &thread.owner);
    let user = match first.by.is_empty() {
        true => owner.clone(),
        false => User { tenant: owner.tenant.clone(), roles: first.by.clone(), ..User::named(APPROVER) },
    };
    let is_theirs = |it: &&Interrupt| it.topic.subject().is_some() && it.may_be_answered_by(&user, owner);
    let interrupts = match first.topic.question() {
        Some(_) => vec![&**first],
        None => thread.interrupts.iter().map(|it| &**it).filter(is_theirs).collect(),
    };
    Some((user, interrupts))
}

/// The error is what was given, if consent is asked for and that is no choice.
pub(super) fn answer(interrupt: &Interrupt, given: &Value) -> Result<Answer, String> {
    let id = interrupt.id.clone();
    match (serde_json::from_value(given.clone()), interrupt.topic.question()) {
        (Ok(choice), Some(_)) if let Some(decisions) = decisions(interrupt, choice) => {
            Ok(Answer::with_value(id, decisions))
        }
        (Ok(choice @ Choice::Deny), _) | (Ok(choice), None) => Ok(Answer::new(id, choice)),
        (Err(_), None) => Err(as_text(given)),
        // YAML makes a number of `42`, and the question wants text.
        (_, Some(question)) if question.schema.is_none() => Ok(Answer::with_value(id, as_text(given).into())),
        (_, Some(_)) => Ok(Answer::with_value(id, given.clone())),
    }
}

/// The choice as LangChain's human-in-the-loop middleware takes it, if that is what asks.
fn decisions(interrupt: &Interrupt, choice: Choice) -> Option<Value> {
    let asked = &interrupt.topic.graph_ask()?.value;
    let requests = asked.get("action_requests").or(asked.get("actionRequests"))?.as_array()?;
    let decision = json!({ "type": if choice == Choice::Deny { "reject" } else { "approve" } });
    Some(json!({ "decisions": vec![decision; requests.len()] }))
}
