//! Answers to a parked run's interrupts: who may give them, and what is stored of them.

use std::sync::Arc;

use everthread_core::{
    id::RouteKey,
    interrupt::{Answer, Choice, Decider, Decision, Interrupt},
    run::Trigger,
    thread::{Requester, Thread},
    time::Micros,
    user::User,
};
use everthread_store::SharedWrite;
use everthread_tools::mcp::Wait;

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
    let only_approves = interrupts.iter().all(|interrupt| !interrupt.by.is_empty());
    let requester = match catalog.check_route_access(caller, &route).await {
        Err(refusal) if refusal.is_route_refusal() && only_approves => None,
        context => Some(Requester { user: caller.user.clone(), context: context? }),
    };

    let unexpired = interrupts.iter().zip(answers).filter(|(interrupt, _)| !interrupt.is_expired(Micros::now()));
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
        let decision = match interrupt.is_expired(tx.now()) {
            true => interrupt.denied(Decider::Expiry, tx.now()),
            false => interrupt.decided(answer.clone(), Decider::User(caller.id.clone()), tx.now()),
        };
        if decision.answer.choice == Choice::Always {
            let rule = SharedWrite::put(tx.thread.owner.account().key(), interrupt.rule.name(), &interrupt.rule)?;
            tx.extra_writes.shared.push(rule);
        }
        decisions.push(decision);
    }
    Ok(decisions)
}

/// The interrupt for each answer, in the same order.
fn answerable(caller: &User, rights: Rights, thread: &Thread, answers: &[Answer]) -> Result<Vec<Arc<Interrupt>>> {
    let (mut theirs, others): (Vec<_>, Vec<_>) = thread.interrupts.iter().cloned().partition(|interrupt| {
        let is_allowed = if interrupt.by.is_empty() { rights.may_change } else { rights.may_approve };
        is_allowed && interrupt.may_be_answered_by(caller, &thread.owner)
    });
    if theirs.is_empty() && !rights.may_change {
        return Err(Error::AccessDenied);
    }
    match thread.segment() {
        Some(segment) if segment.trigger == Trigger::Resume => return Err(Error::ResumeInProgress),
        Some(_) => return Err(Error::RunInFlight),
        None if thread.route.is_none() => return Err(Error::ThreadNotFound),
        None if thread.interrupts.is_empty() => return Err(Error::NothingPending),
        None if answers.is_empty() => return Err(Error::ResumeRequired),
        None => {}
    }
    if let Some(other) = others.iter().find(|other| answers.iter().any(|answer| answer.interrupt == other.id)) {
        let is_refused = other.by.is_empty() || other.is_for_approver(caller, &thread.owner);
        return Err(if is_refused { Error::AccessDenied } else { Error::NotApprover(other.by.join(" or ")) });
    }

    let expected = theirs.iter().map(|interrupt| interrupt.id.as_str()).collect::<Vec<_>>().join(", ");
    let mut take = |answer: &Answer| {
        Some(theirs.swap_remove(theirs.iter().position(|interrupt| interrupt.id == answer.interrupt)?))
    };
    let matched: Option<Vec<_>> = answers.iter().map(&mut take).collect();
    matched.filter(|_| theirs.is_empty()).ok_or(Error::WrongInterrupts(expected))
}
