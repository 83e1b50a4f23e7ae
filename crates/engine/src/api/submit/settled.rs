//! Answers that come too late, from a client that cannot know so.
//!
//! A client that sends its whole transcript hears of a thread only through its own requests, and must answer each
//! interrupt that it last saw before it may say anything else. Others may have settled those meanwhile.

use everthread_core::{
    history::{History, Record},
    id::{Seq, ThreadId},
    interrupt::{Answer, Choice, Decider},
    thread::Thread,
    user::User,
};

use super::{
    repeat::new_beside_answers,
    submission::{Dedupe, Submission},
};
use crate::{
    access::{Access, Caller},
    api::Engine,
    error::Result,
};

impl Engine {
    /// Takes such answers out of the submission. If nothing new is left in it, this returns the position after which
    /// its client has missed what happened.
    pub(super) async fn drop_settled_answers(
        &self,
        caller: &Caller,
        id: Option<&ThreadId>,
        submission: &mut Submission,
    ) -> Result<Option<Seq>> {
        let (Some(id), Some(answers), Dedupe::MessageIds) = (id, &submission.input.answers, &submission.dedupe) else {
            return Ok(None);
        };
        let Some(thread) = self.store().threads().head(id).await? else { return Ok(None) };
        let is_pending = |answer: &Answer| thread.interrupts.iter().any(|interrupt| interrupt.id == answer.interrupt);
        let (pending, settled): (Vec<_>, Vec<_>) = answers.iter().cloned().partition(is_pending);
        if settled.is_empty() || !self.may(caller, Some(&thread), Access::Update).await? {
            return Ok(None);
        }

        let history = self.replica.read_history(&thread, thread.horizon).await?;
        let says_more = !new_beside_answers(&submission.input.messages, &history).is_empty();
        let seen_until: Option<Vec<_>> =
            settled.iter().map(|answer| seen_until(answer, caller, &thread, &history)).collect();
        if !says_more && seen_until.is_none() {
            return Ok(None);
        }
        let missed_after =
            seen_until.and_then(|positions| positions.into_iter().min()).filter(|_| pending.is_empty() && !says_more);
        if missed_after.is_some() {
            self.check_current_route(caller, &thread).await?;
        }
        submission.input.answers = Some(pending).filter(|pending| !pending.is_empty());
        Ok(missed_after)
    }
}

/// The end of the segment that first raised the interrupt. `None` if the thread never had it, or if the caller is only
/// repeating their own consent, or a denial that the run is still going on from. Those are errors as on every protocol.
fn seen_until(answer: &Answer, caller: &User, thread: &Thread, history: &History) -> Option<Seq> {
    let mut decisions = history.entries().iter().filter_map(|entry| entry.decision());
    let own = Decider::User(caller.id.clone());
    let may_repeat = answer.choice == Choice::Deny && thread.segment().is_none();
    if !may_repeat && decisions.any(|it| it.answer.interrupt == answer.interrupt && it.by == own) {
        return None;
    }
    let raises = |record: &Record| matches!(record, Record::InterruptRaised(raised) if raised.id == answer.interrupt);
    let mut since = history.entries().iter().skip_while(|entry| !raises(&entry.record));
    since.find(|entry| entry.segment_end().is_some()).map(|end| end.seq)
}
