//! Takes the answers to a parked thread's interrupts, and sets its turn going again.

use std::sync::Arc;

use everthread_core::{
    history::History,
    id::{RouteKey, ThreadId},
    interrupt::{Answer, Choice, Decider, Interrupt},
    json::Object,
    run::Trigger,
    thread::{Segment, Thread},
    user::User,
};
use everthread_store::SharedWrite;
use everthread_tools::mcp::Wait;

use super::Engine;
use crate::{
    access::Caller,
    error::{Error, Result},
    live::Interest,
    thread::{ThreadTx, Viewer, retry_on_conflict},
};

/// A resumed run, for a caller who may see it.
pub struct Resumed {
    pub viewer: Viewer,
    pub route: RouteKey,
    /// The history as it was parked.
    pub before: History,
}

impl Engine {
    /// `answers` name exactly the interrupts that the caller may answer. An approver who has no other access to the
    /// thread gets no view of what follows.
    pub async fn answer(&self, caller: &Caller, id: &ThreadId, answers: &[Answer]) -> Result<Option<Resumed>> {
        retry_on_conflict(|| async {
            let (lock, allowed) = self.lock_for(caller, id).await?;
            let mut tx = lock.begin().ok_or(Error::ThreadNotFound)?;
            let (segment, seen) = self.answer_in(&mut tx, caller, allowed, answers).await?;
            let resumed = seen.map(|before| Resumed {
                viewer: tx.watch(&segment, Interest::OwnRun),
                route: segment.route,
                before,
            });
            tx.commit().await?;
            Ok(resumed)
        })
        .await
    }

    /// Returns the run that follows, and for a caller who may see that, the history as it was parked.
    pub(crate) async fn answer_in(
        &self,
        tx: &mut ThreadTx,
        caller: &Caller,
        allowed: bool,
        answers: &[Answer],
    ) -> Result<(Segment, Option<History>)> {
        let interrupts = answerable(caller, allowed, &tx.thread, answers)?;
        let route = tx.thread.route.clone().ok_or(Error::ThreadNotFound)?;
        tx.refuse_if_closed()?;
        // An approver needs no leave to use the route, but without it sees nothing of the run.
        let sees = match self.catalog().check_route_access(caller, &route).await {
            Err(refusal)
                if refusal.is_route_refusal() && interrupts.iter().all(|interrupt| !interrupt.by.is_empty()) =>
            {
                false
            }
            passed => passed.map(|_| allowed)?,
        };

        let before = tx.history().await?;
        let mut decisions = Vec::new();
        for (interrupt, answer) in interrupts.iter().zip(answers) {
            if interrupt.is_expired(tx.now()) {
                decisions.push(interrupt.denied(Decider::Expiry, tx.now()));
                continue;
            }
            if let Some(args) = &answer.args {
                self.check_edited_args(&tx.thread, &route, &before, interrupt, args).await?;
            }
            let decision = interrupt.decided(answer.clone(), Decider::User(caller.id.clone()), tx.now());
            if decision.answer.choice == Choice::Always {
                let name = format!("{} {}", interrupt.rule.key.name(), interrupt.rule.pattern);
                let rule = SharedWrite::put(tx.thread.owner.id.as_str(), name, &interrupt.rule)?;
                tx.extra_writes.shared.push(rule);
            }
            decisions.push(decision);
        }
        Ok((tx.resume(decisions).await?, sees.then_some(before)))
    }

    async fn check_edited_args(
        &self,
        thread: &Thread,
        route: &RouteKey,
        history: &History,
        interrupt: &Interrupt,
        args: &Object,
    ) -> Result<()> {
        let catalog = self.catalog();
        let open = history
            .open_calls()
            .into_iter()
            .find(|open| open.call.id == interrupt.call)
            .ok_or(Error::NothingPending)?;
        let agent = catalog.agent_in(route, &open.lane)?;
        agent
            .resolve(&self.replica, thread, &open.call, Some(args), Wait::Briefly)
            .await
            .map(drop)
            .map_err(Error::BadArguments)
    }
}

/// The interrupt for each answer, in the same order.
fn answerable(caller: &User, allowed: bool, thread: &Thread, answers: &[Answer]) -> Result<Vec<Arc<Interrupt>>> {
    let (mut theirs, others): (Vec<_>, Vec<_>) = thread.interrupts.iter().cloned().partition(|interrupt| {
        interrupt.may_be_answered_by(caller, &thread.owner.id) && (allowed || !interrupt.by.is_empty())
    });
    if theirs.is_empty() && !allowed {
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
        return Err(if other.by.is_empty() { Error::AccessDenied } else { Error::NotApprover(other.by.join(" or ")) });
    }

    let expected = theirs.iter().map(|interrupt| interrupt.id.as_str()).collect::<Vec<_>>().join(", ");
    let mut take = |answer: &Answer| {
        Some(theirs.swap_remove(theirs.iter().position(|interrupt| interrupt.id == answer.interrupt)?))
    };
    let matched: Option<Vec<_>> = answers.iter().map(&mut take).collect();
    matched.filter(|_| theirs.is_empty()).ok_or(Error::WrongInterrupts(expected))
}
