//! Takes the answers to a parked thread's prompts, and sets its turn going again.

use std::sync::Arc;

use everthread_core::{
    Answer, Choice, Decider, Decision, History, Object, Prompt, RouteKey, Run, Thread, ThreadId, Trigger, User,
};
use everthread_store::SharedWrite;

use crate::{
    Caller, Engine, Error, Interest, Result, Viewer,
    edit::{Edit, uncontended},
    tools::mcp::Wait,
};

/// A resumed run, for a caller who may see it.
pub struct Resumed {
    pub viewer: Viewer,
    pub route: RouteKey,
    /// The history as it was parked.
    pub before: History,
}

impl Engine {
    /// `answers` name exactly the prompts that the caller may answer. An approver who has no other access to the
    /// thread gets no view of what follows.
    pub async fn answer(&self, caller: &Caller, id: &ThreadId, answers: &[Answer]) -> Result<Option<Resumed>> {
        uncontended(|| async {
            let (held, allowed) = self.hold_for(caller, id).await?;
            let mut edit = held.edit().ok_or(Error::ThreadNotFound)?;
            let (run, seen) = self.answer_in(&mut edit, caller, allowed, answers).await?;
            let resumed =
                seen.map(|before| Resumed { viewer: edit.watch(&run, Interest::OwnRun), route: run.route, before });
            edit.commit().await?;
            Ok(resumed)
        })
        .await
    }

    /// Returns the run that follows, and for a caller who may see that, the history as it was parked.
    pub(crate) async fn answer_in(
        &self,
        edit: &mut Edit,
        caller: &Caller,
        allowed: bool,
        answers: &[Answer],
    ) -> Result<(Run, Option<History>)> {
        let prompts = answerable(caller, allowed, &edit.thread, answers)?;
        let route = edit.thread.route.clone().ok_or(Error::ThreadNotFound)?;
        edit.refuse_if_closed()?;
        // An approver needs no leave to use the route, but without it sees nothing of the run.
        let sees = match self.pass_gate(caller, &route).await {
            Err(refusal) if refusal.is_gate_refusal() && prompts.iter().all(|prompt| !prompt.by.is_empty()) => false,
            passed => passed.map(|_| allowed)?,
        };

        let before = edit.history().await?;
        let mut decisions = Vec::new();
        for (prompt, answer) in prompts.iter().zip(answers) {
            if prompt.is_expired(edit.now()) {
                decisions.push(prompt.denied(Decider::Expiry, edit.now()));
                continue;
            }
            if let Some(args) = &answer.args {
                self.check_edited_args(&edit.thread, &route, &before, prompt, args).await?;
            }
            let decision = prompt.decided(answer.clone(), Decider::User(caller.id.clone()), edit.now());
            if decision.answer.choice == Choice::Always {
                let name = format!("{} {}", prompt.rule.key.name(), prompt.rule.pattern);
                let rule = SharedWrite::put(edit.thread.owner.id.as_str(), name, &prompt.rule)?;
                edit.also.shared.push(rule);
            }
            decisions.push(decision);
        }
        Ok((self.resume(edit, decisions).await?, sees.then_some(before)))
    }

    pub(crate) async fn expire_prompts(&self, found: &Thread) -> Result<()> {
        let mut edit = self.edit(found).await?;
        let expired = edit.thread.prompts.iter().filter(|prompt| prompt.is_expired(edit.now()));
        let decisions: Vec<_> = expired.map(|prompt| prompt.denied(Decider::Expiry, edit.now())).collect();
        let wakes = !edit.thread.prompts.is_empty() && edit.thread.resumes_at.is_some_and(|at| at <= edit.now());
        if decisions.is_empty() && !wakes {
            return Ok(());
        }
        self.resume(&mut edit, decisions).await?;
        edit.commit().await
    }

    pub(crate) async fn resume(&self, edit: &mut Edit, decisions: Vec<Decision>) -> Result<Run> {
        edit.reserve_slot_again()?;
        let route = edit.thread.route.clone().ok_or(Error::RouteUnknown)?;
        let history = edit.salvaged_history().await?;
        Ok(edit.resume_run(route, decisions, self.store().replica(), &history))
    }

    async fn check_edited_args(
        &self,
        thread: &Thread,
        route: &RouteKey,
        history: &History,
        prompt: &Prompt,
        args: &Object,
    ) -> Result<()> {
        let catalog = self.catalog();
        let open =
            history.open_calls().into_iter().find(|open| open.call.id == prompt.call).ok_or(Error::NothingPending)?;
        let agent = catalog.agent_in(route, &open.lane)?;
        agent.resolve(self, thread, &open.call, Some(args), Wait::Briefly).await.map(drop).map_err(Error::BadArguments)
    }
}

/// The prompt for each answer, in the same order.
fn answerable(caller: &User, allowed: bool, thread: &Thread, answers: &[Answer]) -> Result<Vec<Arc<Prompt>>> {
    let (mut theirs, others): (Vec<_>, Vec<_>) =
        thread.prompts.iter().cloned().partition(|prompt| {
            prompt.may_be_answered_by(caller, &thread.owner.id) && (allowed || !prompt.by.is_empty())
        });
    if theirs.is_empty() && !allowed {
        return Err(Error::AccessDenied);
    }
    match thread.run() {
        Some(run) if run.trigger == Trigger::Resume => return Err(Error::ResumeInProgress),
        Some(_) => return Err(Error::RunInFlight),
        None if thread.route.is_none() => return Err(Error::ThreadNotFound),
        None if thread.prompts.is_empty() => return Err(Error::NothingPending),
        None if answers.is_empty() => return Err(Error::ResumeRequired),
        None => {}
    }
    if let Some(other) = others.iter().find(|other| answers.iter().any(|answer| answer.prompt == other.id)) {
        return Err(if other.by.is_empty() { Error::AccessDenied } else { Error::NotApprover(other.by.join(" or ")) });
    }

    let expected = theirs.iter().map(|prompt| prompt.id.as_str()).collect::<Vec<_>>().join(", ");
    let mut take =
        |answer: &Answer| Some(theirs.swap_remove(theirs.iter().position(|prompt| prompt.id == answer.prompt)?));
    let matched: Option<Vec<_>> = answers.iter().map(&mut take).collect();
    matched.filter(|_| theirs.is_empty()).ok_or(Error::WrongPrompts(expected))
}
