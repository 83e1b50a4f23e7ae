//! Recognises a submission that was sent before, and answers it without storing anything.

use std::{collections::HashSet, ops::ControlFlow, sync::Arc};

use everthread_core::{
    event::Event,
    history::{Entry, History, Record},
    id::{MessageId, RunId, SegmentId, Seq, ThreadId},
    message::{Message, Role},
    thread::{CallerReceipt, MessageReceipt, QueuedRun, RunReceipt, Sent},
};
use everthread_store::{Expects, SharedWrite};

use super::{
    admit::{Admission, Admitted},
    submission::{Accepted, Dedupe, Idempotency, IfBusy, RunStream, Submission},
};
use crate::{
    api::play::segment_events,
    error::{Error, Result},
    live::Interest,
    thread::Viewer,
};

/// What the first submission came to.
pub(super) enum Repeat {
    /// It began this segment of this run.
    Run(RunId, SegmentId),
    /// It only answers what others have settled, and its client has seen the thread up to here.
    Missed(Seq),
    /// It went to another thread.
    Elsewhere(ThreadId, Option<RunId>),
    Message(MessageId),
    /// A turn that was answered, up to the end of the segment that completed it.
    Turn(Vec<Arc<Entry>>),
    /// There is nothing to show of it.
    Nothing,
}

/// What is new in a submission that has no answers.
pub(super) enum Sifted {
    Repeat(Repeat),
    /// Results of the client's tools, which continue the parked run.
    OnlyResults,
    /// With `same_turn`, the message is stored already, and only its answer is missing.
    New {
        messages: Vec<Arc<Message>>,
        same_turn: bool,
    },
}

impl Repeat {
    fn of_run(run: RunId) -> Self {
        let segment = run.first_segment();
        Self::Run(run, segment)
    }
}

/// The messages of a client's transcript that are new, where that comes with answers.
pub(super) fn new_beside_answers(transcript: &[Arc<Message>], history: &History) -> Vec<Arc<Message>> {
    let Some((last, earlier)) = transcript.split_last() else { return Vec::new() };
    // With no reply among them, and none that is known to be old, they are those which led to the interrupts.
    let has_reply = earlier.iter().any(|message| message.role == Role::Assistant);
    let goes_on = has_reply || (!history.holds(last) && earlier.iter().any(|message| history.holds(message)));
    let (true, Sent::Anew(last)) = (goes_on, Sent::of(last, history)) else { return Vec::new() };
    history.lacks(earlier).iter().filter(|message| message.role == Role::User).cloned().chain([last]).collect()
}

impl Admission<'_> {
    pub(super) async fn find_receipt(&self) -> Result<Option<Repeat>> {
        Ok(match &self.submission.dedupe {
            Dedupe::RunKey(Idempotency { key, fingerprint }) => match self.tx.item::<RunReceipt>(key).await? {
                Some(receipt) if receipt.fingerprint != *fingerprint => return Err(Error::KeyReused),
                Some(RunReceipt { run: Some(run), segment: Some(segment), .. }) => Some(Repeat::Run(run, segment)),
                receipt => receipt.map(|receipt| receipt.run.map_or(Repeat::Nothing, Repeat::of_run)),
            },
            Dedupe::CallerKey(Idempotency { key, fingerprint }) => {
                match self.tx.replica().store().shared().get::<CallerReceipt>(&self.caller.account().key(), key).await?
                {
                    Some(receipt) if receipt.fingerprint != *fingerprint => return Err(Error::KeyReused),
                    Some(CallerReceipt { thread, run, .. }) if thread != self.tx.thread.id => {
                        Some(Repeat::Elsewhere(thread, run))
                    }
                    receipt => receipt.map(|receipt| receipt.run.map_or(Repeat::Nothing, Repeat::of_run)),
                }
            }
            Dedupe::MessageKey(key) => self.tx.item(key).await?.map(|MessageReceipt(first)| Repeat::Message(first)),
            Dedupe::None | Dedupe::MessageIds | Dedupe::EachMessage => None,
        })
    }

    pub(super) fn store_receipt(&mut self, run: Option<&RunId>, admitted: &Admitted) -> Result<()> {
        match (&self.submission.dedupe, self.submission.input.messages.last()) {
            (Dedupe::RunKey(Idempotency { key, fingerprint }), _) => {
                let run = run.filter(|_| !matches!(admitted, Admitted::Continued)).cloned();
                let segment = self.tx.thread.segment().filter(|_| matches!(admitted, Admitted::Answered));
                let segment = segment.map(|segment| segment.id.clone());
                self.tx.put(key, &RunReceipt { fingerprint: fingerprint.clone(), run, segment });
            }
            (Dedupe::CallerKey(Idempotency { key, fingerprint }), _) => {
                let (fingerprint, thread) = (fingerprint.clone(), self.tx.thread.id.clone());
                let receipt = CallerReceipt { fingerprint, thread, run: run.cloned() };
                let write = SharedWrite::put(self.caller.account().key(), key, &receipt)?;
                // No thread's lock keeps two first requests apart, so the store must.
                let expires_at = Some(self.tx.now() + CallerReceipt::LIFETIME);
                self.tx.extra_writes.shared.push(SharedWrite { expires_at, expects: Expects::Nothing, ..write });
            }
            (Dedupe::MessageKey(key), Some(message)) => self.tx.put(key, &MessageReceipt(message.id.clone())),
            _ => {}
        }
        Ok(())
    }

    /// Tells what is new from what the client has only sent again.
    pub(super) async fn sift(&mut self) -> Result<Sifted> {
        let Submission { input, dedupe, supersedes, if_busy, .. } = self.submission;
        let unknown = match dedupe {
            _ if self.route.is_graph() && input.value.is_some() => Box::pin(self.without_copies()).await?,
            Dedupe::EachMessage if !input.messages.is_empty() => match self.unknown_messages().await? {
                ControlFlow::Continue(unknown) => unknown,
                ControlFlow::Break(repeat) => return Ok(Sifted::Repeat(repeat)),
            },
            _ => input.messages.clone(),
        };
        let (by_ids, obstacle) = (matches!(dedupe, Dedupe::MessageIds), supersedes.obstacle(&self.tx.thread));
        // Interrupts that would give way to a new message do not to the one that has led to them.
        let is_busy = obstacle.is_some() || !self.tx.thread.interrupts.is_empty();
        let mut refusal = obstacle.filter(|_| *if_busy == IfBusy::Reject);
        if let Some(refusal) = refusal.take_if(|_| !self.may_answer_by_message() || input.messages.is_empty()) {
            return Err(refusal);
        }
        let Some((last, earlier)) = input.messages.split_last().filter(|_| by_ids) else {
            return Ok(match input.messages.is_empty() {
                true if !self.awaited_results()?.is_empty() => Sifted::OnlyResults,
                true if by_ids => Sifted::Repeat(Repeat::Nothing),
                _ => Sifted::New { messages: unknown, same_turn: false },
            });
        };
        let has_last = |run: &QueuedRun| run.input.messages.iter().any(|held| held.is_copy_of(last));
        if let Some(run) = self.tx.queued_runs().await?.into_iter().find(has_last) {
            return Ok(Sifted::Repeat(Repeat::of_run(run.input.id)));
        }
        let (history, queued) = (self.tx.history().await?, self.tx.queued_messages().await?);
        let is_held = |sent: &Message| {
            history.holds(sent) || queued.iter().filter_map(|entry| entry.message()).any(|held| held.is_copy_of(sent))
        };
        if let Some(refusal) = refusal.filter(|_| is_held(last)) {
            return Err(refusal);
        }
        Ok(match Sent::of(last, &history) {
            Sent::Answered(entries) => Sifted::Repeat(Repeat::Turn(entries.to_vec())),
            _ if is_busy && is_held(last) => Sifted::Repeat(Repeat::Message(last.id.clone())),
            Sent::Overtaken => Sifted::Repeat(Repeat::Nothing),
            Sent::Unanswered => Sifted::New { messages: Vec::new(), same_turn: true },
            Sent::Anew(last) => {
                let earlier =
                    history.lacks(earlier).iter().filter(|message| !message.parts.is_empty() && !is_held(message));
                let messages = earlier.cloned().chain([last]).collect();
                Sifted::New { messages, same_turn: false }
            }
        })
    }

    /// A graph gets its input whole, and a message in that may take the place of one with the same id.
    async fn without_copies(&mut self) -> Result<Vec<Arc<Message>>> {
        let mut messages = self.submission.input.messages.clone();
        if !messages.is_empty() {
            let history = self.tx.whole_history().await?;
            let mut known = HashSet::<_>::from_iter(history.taken_message_ids().cloned());
            messages.retain(|message| known.insert(message.id.clone()));
        }
        Ok(messages)
    }

    /// For [`Dedupe::EachMessage`]. Only a client that sends several may be sending what a summary now stands for.
    async fn unknown_messages(&mut self) -> Result<ControlFlow<Repeat, Vec<Arc<Message>>>> {
        let sent = &self.submission.input.messages;
        let history = if sent.len() > 1 { self.tx.whole_history().await? } else { self.tx.history().await? };
        let (waiting, runs) = (self.tx.queued_messages().await?, self.tx.queued_runs().await?);
        let queued =
            waiting.iter().filter_map(|entry| entry.message()).chain(runs.iter().flat_map(|run| &run.input.messages));
        let mut known = HashSet::<_>::from_iter(history.taken_message_ids().chain(queued.map(|message| &message.id)));
        let unknown = Vec::from_iter(sent.iter().filter(|message| known.insert(&message.id)).cloned());
        if !unknown.is_empty() {
            return Ok(ControlFlow::Continue(unknown));
        }
        let is_last = |message: &Arc<Message>| sent.last().is_some_and(|last| last.id == message.id);
        let is_in_latest = history.current_run().iter().filter_map(|entry| entry.message()).any(is_last);
        let run = runs.iter().find(|run| run.input.messages.iter().any(is_last)).map(|run| &run.input.id);
        if run.is_none() && self.tx.thread.route.as_ref() != Some(&self.route) && !self.route.is_function() {
            let agent = self.route.agent_id();
            return Err(Error::BadArguments(format!(
                "The thread has all of these messages, so {agent} has none to answer"
            )));
        }
        // A workflow is given more than the messages.
        let start = history.current_run().iter().find_map(|entry| entry.segment_start());
        let is_other_input =
            start.is_some_and(|it| it.route != self.route || (is_in_latest && it.input != self.submission.input.value));
        if run.is_none() && self.route.is_function() && is_other_input {
            return Ok(ControlFlow::Continue(Vec::new()));
        }
        let run = run.or(self.tx.thread.run.as_ref().filter(|_| is_in_latest).map(|run| &run.id));
        Ok(ControlFlow::Break(run.cloned().map_or(Repeat::Nothing, Repeat::of_run)))
    }

    /// The messages that come with answers, less those that were only sent again.
    pub(super) async fn messages_beside_answers(&mut self) -> Result<Vec<Arc<Message>>> {
        let Submission { input, dedupe, .. } = self.submission;
        if input.messages.is_empty() || !matches!(dedupe, Dedupe::MessageIds) {
            return Ok(input.messages.clone());
        }
        Ok(new_beside_answers(&input.messages, &self.tx.history().await?))
    }

    pub(super) async fn repeat(mut self, repeat: Repeat) -> Result<Accepted> {
        let mut before = History::default();
        let viewer = match (&repeat, self.interest()) {
            (Repeat::Run(run, segment), Some(interest)) => Some(self.rejoin(run, segment, interest).await?),
            (Repeat::Turn(entries), Some(interest)) => Some(self.replay(entries, interest).await?),
            (Repeat::Missed(after), Some(interest)) => {
                let history = self.tx.history().await?;
                before = history.until(*after);
                Some(self.catch_up(&history, *after, interest))
            }
            _ => None,
        };
        // A replay carries no change of the state, so that comes first.
        let state = match self.changed_state() {
            _ if viewer.is_none() => None,
            Some(changed) => Some(changed.clone()),
            None => self.state_before_events().await?,
        };
        let stream = viewer.map(|viewer| RunStream { viewer, route: self.route.clone(), before, state });
        let (thread, after) = (self.tx.thread.id.clone(), self.tx.thread.last_seq);
        let mut accepted = Accepted { thread, run: None, segment: None, after, message: None, stream };
        match repeat {
            Repeat::Run(run, segment) => (accepted.run, accepted.segment) = (Some(run), Some(segment)),
            Repeat::Elsewhere(thread, run) => (accepted.thread, accepted.run) = (thread, run),
            Repeat::Message(message) => accepted.message = Some(message),
            Repeat::Turn(_) | Repeat::Missed(_) | Repeat::Nothing => {}
        }
        if accepted.stream.is_some() || self.changed_state().is_some() {
            self.tx.commit_if_changed().await?;
        }
        Ok(accepted)
    }

    /// Views a run that is queued, in flight or over, from the start of the segment `first`.
    async fn rejoin(&mut self, run: &RunId, first: &SegmentId, interest: Interest) -> Result<Viewer> {
        let is_earlier = self.tx.thread.latest_run(run).is_none() && !self.tx.thread.has_queued(run);
        let history = if is_earlier { self.tx.whole_history().await? } else { self.tx.run_history().await? };

        let interest = if interest == Interest::OwnRun { Interest::Onlooker } else { interest };
        Ok(match history.start_of(first) {
            Some(start) => self.tx.watch_after(interest, segment_events(history.after(start.seq.previous()), &history)),
            None => self.tx.watch_queued(interest, run),
        })
    }

    /// Shows all that follows `after` as one segment, up to where the thread next rests.
    fn catch_up(&self, history: &History, after: Seq, interest: Interest) -> Viewer {
        let thread = &self.tx.thread;
        let end = history
            .entries()
            .iter()
            .filter(|_| thread.segment().is_none())
            .rfind(|entry| entry.segment_end().is_some());
        // The head knows which interrupts are still pending, and a run that goes on raises those again.
        let missed =
            history.after(after).iter().filter(|entry| !matches!(entry.record, Record::InterruptRaised(_))).cloned();
        let pending = end.into_iter().flat_map(|end| {
            thread
                .interrupts
                .iter()
                .map(|it| Arc::new(Entry { record: Record::InterruptRaised(it.clone()), ..Entry::clone(end) }))
        });
        let settled = end.and_then(|end| Some(Event::Settled(end.segment_end()?.clone(), history.clone())));
        self.tx.watch_after(interest, missed.chain(pending).map(Event::Stored).chain(settled))
    }

    /// Shows a turn again, as one segment. `entries` end with its end.
    async fn replay(&mut self, entries: &[Arc<Entry>], interest: Interest) -> Result<Viewer> {
        let history = self.tx.history().await?;
        let end =
            entries.last().and_then(|last| Some(Event::Settled(last.segment_end()?.clone(), history.until(last.seq))));
        Ok(self.tx.watch_after(interest, entries.iter().cloned().map(Event::Stored).chain(end)))
    }
}
