//! Answers to a run's interrupts: who may give them, and what is stored of them.

use std::{collections::HashSet, sync::Arc};

use everthread_app::Schema;
use everthread_core::{
    id::RouteKey,
    interrupt::{Answer, Choice, Decider, Decision, Interrupt, Question},
    message::{Message, Role},
    run::Trigger,
    thread::{Requester, Thread},
    time::Micros,
    user::User,
};
use everthread_store::SharedWrite;
use everthread_tools::mcp::Wait;
use itertools::Itertools;
use serde_json::Value;

use crate::{
    access::Caller,
    api::Engine,
    error::{Error, Result},
    thread::ThreadTx,
};

/// What a caller has been found entitled to on a thread.
#[derive(Clone, Copy)]
pub(super) struct Rights {
    /// False for an approver who may only answer.
    pub(super) may_change: bool,
    /// Whether they may answer the interrupts that are for their roles.
    pub(super) may_approve: bool,
}

impl Rights {
    /// Whether the interrupt is the caller's to answer.
    fn cover(self, interrupt: &Interrupt, caller: &User, thread: &Thread) -> bool {
        let is_allowed = if interrupt.by.is_empty() { self.may_change } else { self.may_approve };
        is_allowed && interrupt.may_be_answered_by(caller, &thread.owner)
    }
}

/// Checks answers against the thread as it was seen. Returns the route that parked it, and the caller as its requester
/// unless they may only approve.
pub(super) async fn clear_answers(
    engine: &Engine,
    caller: &Caller,
    thread: &Thread,
    rights: Rights,
    answers: &[Answer],
) -> Result<(RouteKey, Option<Requester>)> {
    let interrupts = answerable(caller, rights, thread, answers)?;
    let (catalog, route) = (engine.catalog(), thread.route.clone().ok_or(Error::ThreadNotFound)?);
    if thread.is_closed() {
        return Err(Error::Closed);
    }
    for (interrupt, answer) in interrupts.iter().zip(answers) {
        interrupt
            .topic
            .question()
            .zip(answer.value.as_ref())
            .map(|(question, value)| check_value(question, value))
            .transpose()?;
    }
    let only_approves = interrupts.iter().all(|interrupt| !interrupt.by.is_empty());
    let requester = match catalog.check_route_access(caller, &route).await {
        Err(refusal) if refusal.is_route_refusal() && only_approves => None,
        context => Some(Requester { user: caller.user.clone(), context: context? }),
    };

    let unexpired = interrupts.iter().zip(answers).filter(|(interrupt, _)| !interrupt.is_expired(engine.replica.now()));
    let edits: Vec<_> =
        unexpired.filter_map(|(interrupt, answer)| Some((&interrupt.call, answer.args.as_ref()?))).collect();
    if !edits.is_empty() {
        let open = engine.replica.read_run(thread).await?.open_calls();
        for (call, args) in edits {
            let open = open.iter().find(|open| open.call.id == *call).ok_or(Error::NothingPending)?;
            let resolved = catalog.agent_in(&route, &open.lane)?.resolve(
                &engine.replica,
                thread,
                &open.call,
                Some(args),
                Wait::Briefly,
            );
            resolved.await.map_err(Error::BadArguments)?;
        }
    }
    Ok((route, requester))
}

/// Turns answers into decisions, and adds to the transaction the rules that `always` saves.
pub(super) fn decide(tx: &mut ThreadTx, caller: &User, rights: Rights, answers: &[Answer]) -> Result<Vec<Decision>> {
    let mut decisions = Vec::new();
    for (interrupt, answer) in answerable(caller, rights, &tx.thread, answers)?.iter().zip(answers) {
        let mut decision = match interrupt.is_expired(tx.now()) {
            true => interrupt.denied(Decider::Expiry, tx.now()),
            false => decided_by(caller, &tx.thread, interrupt, answer.clone(), tx.now()),
        };
        decision.as_approver &= decision.by == Decider::Expiry || rights.cover(interrupt, caller, &tx.thread);
        if let Some(rule) = interrupt.rule.as_ref().filter(|_| decision.answer.choice == Choice::Always) {
            let write = SharedWrite::put(tx.thread.owner.account().key(), rule.name(), rule)?;
            tx.extra_writes.shared.push(write);
        }
        decisions.push(decision);
    }
    Ok(decisions)
}

/// What a user's messages make of the thread's interrupts, if a model has asked them something: they answer that, and
/// deny the owner's other interrupts as new input does.
pub(super) fn decide_by_messages(
    thread: &Thread,
    caller: &User,
    messages: &[Arc<Message>],
    now: Micros,
) -> Option<Vec<Decision>> {
    let said = messages.iter().filter(|message| message.role == Role::User).map(|message| {
        message.attachments.iter().fold(message.text().into_owned(), |text, file| text + &file.mention())
    });
    let said = Vec::from_iter(said);
    let decide = |interrupt: &Arc<Interrupt>| match takes_message(interrupt) {
        true => {
            decided_by(caller, thread, interrupt, Answer::with_value(interrupt.id.clone(), said.join("\n").into()), now)
        }
        false => interrupt.denied(Decider::NewInput, now),
    };
    let owners = thread.interrupts.iter().filter(|interrupt| interrupt.by.is_empty());
    (!said.is_empty() && awaits_message(thread)).then(|| owners.map(decide).collect())
}

/// Whether a user's message would answer one of the thread's interrupts.
pub(super) fn awaits_message(thread: &Thread) -> bool {
    thread.interrupts.iter().any(|interrupt| takes_message(interrupt)) && thread.segment().is_none_or(|it| !it.stopping)
}

fn takes_message(interrupt: &Interrupt) -> bool {
    interrupt.topic.question().is_some_and(|question| question.takes_message)
}

fn decided_by(caller: &User, thread: &Thread, interrupt: &Interrupt, answer: Answer, now: Micros) -> Decision {
    let decision = interrupt.decided(answer, Decider::User(caller.id.clone()), now);
    Decision { by_operator: caller.tenant != thread.owner.tenant, ..decision }
}

fn check_value(question: &Question, value: &Value) -> Result<()> {
    let checked = match &question.schema {
        Some(schema) => Schema::new(schema.clone()).and_then(|schema| schema.check(value)),
        None if value.is_string() => Ok(()),
        None => Err("it must be text".into()),
    };
    checked.map_err(|wrong| Error::BadArguments(format!("The answer does not fit the question: {wrong}")))
}

/// The interrupt for each answer, in the same order.
///
/// Consent is given to all of the caller's requests at once. A question is answered by itself, and so is one that is for
/// approvers and that the owner withdraws.
fn answerable(caller: &User, rights: Rights, thread: &Thread, answers: &[Answer]) -> Result<Vec<Arc<Interrupt>>> {
    let theirs = Vec::from_iter(thread.interrupts.iter().filter(|interrupt| rights.cover(interrupt, caller, thread)));
    if theirs.is_empty() && !rights.may_change {
        return Err(Error::AccessDenied);
    }
    let pending = |answer: &Answer| thread.interrupts.iter().find(|interrupt| interrupt.id == answer.interrupt);
    match thread.segment() {
        Some(segment) if !segment.stopping && answers.iter().any(|answer| pending(answer).is_some()) => {}
        Some(segment) if segment.trigger == Trigger::Resume => return Err(Error::ResumeInProgress),
        Some(_) => return Err(Error::RunInFlight),
        None if thread.route.is_none() => return Err(Error::ThreadNotFound),
        None if thread.interrupts.is_empty() => return Err(Error::NothingPending),
        None if answers.is_empty() => return Err(Error::ResumeRequired),
        None => {}
    }

    let may_withdraw = rights.may_change && caller.is(&thread.owner);
    for (answer, other) in answers.iter().filter_map(|answer| Some((answer, pending(answer)?))) {
        if !(rights.cover(other, caller, thread) || (may_withdraw && answer.choice == Choice::Deny)) {
            let is_refused = other.by.is_empty() || other.is_for_approver(caller, &thread.owner);
            return Err(if is_refused { Error::AccessDenied } else { Error::NotApprover(other.by.join(" or ")) });
        }
    }
    let named = HashSet::<_>::from_iter(answers.iter().map(|answer| &answer.interrupt));
    let requests = theirs.iter().filter(|interrupt| interrupt.topic.subject().is_some());
    let is_whole = requests.map(|request| named.contains(&request.id)).all_equal() && named.len() == answers.len();
    let matched: Option<Vec<_>> = answers.iter().map(|answer| pending(answer).cloned()).collect();
    matched.filter(|_| is_whole).ok_or_else(|| Error::WrongInterrupts(theirs.iter().map(|it| &it.id).join(", ")))
}
