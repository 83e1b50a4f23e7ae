//! The one entrance for all that starts or continues work on a thread.
//!
//! A submission is first cleared, which may run users' code and holds no lock. It is then admitted under the thread's
//! lock, in one transaction. If the thread has changed in between, both steps are repeated.

mod admit;
mod answers;
mod clear;
mod redo;
mod repeat;
mod settled;
mod submission;

use everthread_core::{
    id::{RunId, ThreadId},
    message::Role,
    thread::Thread,
};

pub use self::submission::{
    Accepted, Dedupe, Follow, Idempotency, IfBusy, Input, OnDisconnect, Redo, RunOptions, RunStream, Submission,
    Supersedes,
};
use self::{admit::Admission, clear::Clearance, repeat::Repeat};
use super::{
    Engine,
    handle::{ForAssist, ForUpdate, ThreadHandle},
};
use crate::{
    access::{Access, Caller},
    error::{Error, Result, retry_on_conflict},
};

impl Engine {
    /// Submits to the thread `id`, or to a new one. A submission that names a route makes its thread if need be.
    pub async fn submit(&self, caller: &Caller, id: Option<&ThreadId>, submission: Submission) -> Result<Accepted> {
        if id.is_some_and(|id| !id.is_acceptable()) {
            return Err(Error::BadThreadId);
        }
        submission.refuse_open_calls()?;
        let mut submission = submission.sent_by(caller);
        let (missed_after, submission) = (self.drop_settled_answers(caller, id, &mut submission).await?, &submission);
        let pass = self.pass_to_follow(caller, submission.follow)?;
        retry_on_conflict(|| async {
            let clearance = Clearance::obtain(self, caller, id, submission).await?;
            if let Some(id) = id.filter(|_| submission.input.redo.is_some() && submission.if_busy == IfBusy::Interrupt)
            {
                self.make_way_for_redo(caller, id, submission).await?;
            }
            let admission = Admission::begin(self, caller, submission, clearance).await?;
            match missed_after {
                Some(seq) => admission.repeat(Repeat::Missed(seq)).await,
                None => admission.complete().await,
            }
        })
        .await
        .map(|accepted| accepted.with_pass(pass))
    }

    /// Submits to the thread of `run` as that run left it. If another run has followed, new input goes to a fork.
    pub async fn submit_after(&self, caller: &Caller, run: &RunId, mut submission: Submission) -> Result<Accepted> {
        let Thread { id: thread, is_temporary, .. } = self.readable_run(caller, run).await?.thread;
        submission.input.follows = Some(run.clone());
        let is_new_input = submission.input.answers.is_none() && submission.input.results.is_empty();
        if is_new_input && is_temporary {
            // It was not to be kept, and is only waiting for its deletion.
            return Err(Error::RunNotFound);
        }
        match self.submit(caller, Some(&thread), submission.clone()).await {
            Err(Error::Overtaken) if is_new_input => submission.input.follows = None,
            other => return other,
        }
        let source = self.thread_for_update(caller, &thread).await?;
        // A refusal that can be foreseen must leave no fork behind.
        self.replica.check_budgets(source.head()).await?;
        self.replica.check_permit(&source.head().owner)?;
        let fork = source.fork_after(&self.readable_run(caller, run).await?.record).await?;
        self.submit(caller, Some(&fork), submission).await
    }

    /// Cancels the runs that the thread has now, unless the redo would be refused all the same.
    async fn make_way_for_redo(&self, caller: &Caller, id: &ThreadId, submission: &Submission) -> Result<()> {
        let Some(thread) = self.store().threads().head(id).await?.filter(Thread::is_busy) else { return Ok(()) };
        self.check_access(caller, Some(&thread), Access::Update).await?;
        submission.refuse_if_overtaken(&thread)?;
        redo::refuse_if_barred(&thread)?;
        self.replica.check_budgets(&thread).await?;
        for run in thread.queued_runs.iter().map(|place| &place.run).chain(thread.run.iter().map(|run| &run.id)) {
            self.cancel_run(caller, run).await?;
        }
        Ok(())
    }
}

impl ThreadHandle<ForUpdate> {
    /// Submits to this thread, without asking again whether the caller may change it.
    pub async fn submit(&self, submission: Submission) -> Result<Accepted> {
        let Self { engine, caller, thread, .. } = self;
        let (submission, mut seen) = (&submission.sent_by(caller), thread.clone());
        let pass = engine.pass_to_follow(caller, submission.follow)?;
        loop {
            let clearance = Clearance::for_checked(engine, caller, seen, submission).await?;
            match async { Admission::begin(engine, caller, submission, clearance).await?.complete().await }.await {
                Err(error) if error.is_conflict() => seen = engine.replica.begin(thread).await?.thread.clone(),
                result => return result.map(|accepted| accepted.with_pass(pass)),
            }
        }
    }
}

impl ThreadHandle<ForAssist> {
    /// Like [`ThreadHandle::<ForUpdate>::submit`], for `assistant` messages alone. They pass no gate of the thread's route.
    pub async fn submit(&self, submission: Submission) -> Result<Accepted> {
        let (Self { engine, caller, thread, .. }, submission) = (self, &submission.sent_by(&self.caller));
        if submission.input.messages.iter().any(|message| message.role != Role::Assistant) {
            return Err(Error::AccessDenied);
        }
        retry_on_conflict(|| async {
            let seen = engine.replica.begin(thread).await?.thread.clone();
            engine.check_access(caller, Some(&seen), Access::Assist).await?;
            Admission::begin(engine, caller, submission, Clearance::for_assistant(seen)?).await?.complete().await
        })
        .await
    }
}
