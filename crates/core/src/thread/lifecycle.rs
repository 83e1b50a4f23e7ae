//! The rules by which a run begins, changes hands, parks and ends.
//!
//! Where a rule takes a `history`, that ends where the change began.

use std::sync::Arc;

use serde_json::Value;

use super::{
    State,
    change::ThreadChange,
    client::ClientCalls,
    decisions::lane_of,
    input::{QueuedRun, RunInput},
    segment::{Lease, Segment},
};
use crate::{
    event::Event,
    history::{Entry, History, OpenCall, Record, SegmentEnd, SegmentStart},
    id::{ReplicaId, RouteKey, SegmentId, Seq},
    interrupt::{Choice, Decider, Decision, Interrupt},
    message::{CallStatus, Lane, Message},
    run::{Cause, Outcome, Trigger},
    time::Micros,
};

/// What is said of a call that started and was not seen to end.
pub const OUTCOME_UNKNOWN: &str = "interrupted, outcome unknown. The call may or may not have had its effect.";

impl ThreadChange {
    /// Starts a run, held by `replica`, on a thread that is neither running nor parked. The `queued` messages join
    /// the history before the run's own.
    pub fn begin_run(&mut self, input: RunInput, queued: &[Arc<Entry>], replica: &ReplicaId) -> Segment {
        let created_at = self.tick();
        self.begin(QueuedRun { input, created_at }, queued, replica)
    }

    /// Like [`Self::begin_run`], for the first of the runs that are queued.
    pub fn begin_queued_run(&mut self, run: QueuedRun, queued: &[Arc<Entry>], replica: &ReplicaId) -> Segment {
        self.unqueue(&run);
        self.begin(run, queued, replica)
    }

    fn begin(&mut self, run: QueuedRun, queued: &[Arc<Entry>], replica: &ReplicaId) -> Segment {
        self.record_run();
        self.thread.run = Some(run.record());
        self.thread.anchor_run(self.thread.last_seq);
        let input = run.input;
        input.requester.iter().for_each(|requester| self.note_requester(requester));
        self.thread.params.extend(input.params);
        self.set_client(&input.client.unwrap_or_default());
        let start = SegmentStart {
            segment: input.id.first_segment(),
            route: input.route,
            resumes: false,
            retries: false,
            same_turn: input.same_turn,
            input: input.value,
            output_schema: input.output_schema,
        };
        let segment = self.begin_segment(start, input.trigger, replica);
        if input.cancels_on_move {
            self.cancel_on_move();
        }
        input.graph.into_iter().for_each(|options| self.set_graph_options(*options));
        self.join(queued);
        input.messages.into_iter().for_each(|message| _ = self.say(&Lane::ROOT, message));
        segment
    }

    /// Continues a parked run. Each interrupt that `decisions` leaves unanswered stays pending, and is raised again
    /// when the run next parks.
    pub fn resume_run(
        &mut self,
        route: RouteKey,
        decisions: Vec<Decision>,
        replica: &ReplicaId,
        history: &History,
    ) -> Segment {
        let segment = self.continue_run(route, Trigger::Resume, replica);
        self.decide(decisions, history);
        self.record_run();
        segment
    }

    /// Answers interrupts of a run whose other calls are going on.
    pub fn answer_run(&mut self, decisions: Vec<Decision>, history: &History) {
        self.decide(decisions, history);
        self.tell_runner();
        self.record_run();
    }

    /// Continues the latest run, which has failed, from its last stored step. It has no client to lend it tools.
    pub fn retry_run(&mut self, route: RouteKey, replica: &ReplicaId, history: &History) -> Segment {
        let reopened = Vec::from_iter(history.results_to_reopen().map(Arc::as_ref));
        reopened.iter().for_each(|result| _ = self.replace(result, Record::Deleted(None)));
        self.announce_deletion(reopened);
        self.thread.run.iter_mut().for_each(|run| run.attempt += 1);
        self.thread.has_client = false;
        self.continue_run(route, Trigger::Retry, replica)
    }

    fn continue_run(&mut self, route: RouteKey, trigger: Trigger, replica: &ReplicaId) -> Segment {
        let (run, retries) = (self.thread.run.as_ref(), trigger == Trigger::Retry);
        let segment = run.map_or_else(SegmentId::generate, |run| run.id.segment_at(self.thread.last_seq.next()));
        self.thread.run.iter_mut().for_each(|run| run.later_segment = Some(segment.clone()));
        let start =
            SegmentStart { segment, route, resumes: true, retries, same_turn: false, input: None, output_schema: None };
        self.begin_segment(start, trigger, replica)
    }

    fn begin_segment(&mut self, start: SegmentStart, trigger: Trigger, replica: &ReplicaId) -> Segment {
        debug_assert!(self.thread.segment().is_none(), "a thread has one segment at a time");
        let segment = Segment {
            id: start.segment.clone(),
            route: start.route.clone(),
            trigger,
            anchor: self.thread.last_seq,
            lease: Some(Lease::new(replica)),
            news: Seq::default(),
            sleeps_until: None,
            dozer: None,
            handling: None,
            cut_off: false,
            losses: 0,
            stopping: false,
            cancels_on_move: false,
        };
        (self.thread.client_calls, self.thread.resumes_at, self.thread.awaits_children) = (None, None, false);
        self.thread.route = Some(start.route.clone());
        self.thread.routes.insert(start.route.clone());
        self.enter(State::Running(segment.clone()));
        self.append(&Lane::ROOT, Record::SegmentStarted(start));
        self.record_run();
        segment
    }

    /// Gives up a parked run to make way for new input.
    pub fn supersede_run(&mut self, history: &History) {
        self.abandon_calls(&Decider::NewInput, history);
        self.record_run();
    }

    /// Ends a parked run as cancelled.
    pub fn cancel_parked_run(&mut self, history: &History) {
        self.abandon_calls(&Decider::Cancel, history);
        self.enter(State::Settled(Outcome::Cancelled));
        self.record_run();
    }

    /// Denies all that a parked run asks, and closes its calls.
    fn abandon_calls(&mut self, decider: &Decider, history: &History) {
        self.give_up_on_client(history);
        self.deny_interrupts(decider, history);
        self.close_calls(&Outcome::Cancelled, history);
    }

    /// Asks the run to stop. Its holder, or whoever claims it next, settles it.
    pub fn stop_run(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            segment.stopping = true;
        }
        self.record_run();
    }

    /// Closes the thread, and asks its run to stop, so that it can be purged.
    pub fn begin_deletion(&mut self) {
        self.thread.deleting = true;
        self.stop_run();
    }

    pub fn cancel_on_move(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            segment.cancels_on_move = true;
        }
    }

    /// Gives the run up in good order, for another server to claim.
    pub fn release_run(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            (segment.lease, segment.dozer) = (None, None);
        }
    }

    /// Gives the run up until it is due again. The thread stays busy.
    pub fn sleep_run(&mut self, until: Micros) {
        self.doze_run(until);
        self.release_run();
    }

    /// Puts the run to sleep, with its runner still waiting to take it up again. To all others it only sleeps.
    pub fn doze_run(&mut self, until: Micros) {
        // Code that only sleeps waits for no answer, whatever it asked before it was changed.
        self.thread.interrupts.clear();
        if let Some(segment) = self.thread.segment_mut() {
            (segment.dozer, segment.sleeps_until) = (segment.lease.take(), Some(until));
        }
        self.record_run();
    }

    /// Gives a run back to the runner that dozed with it.
    pub fn wake_run(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            (segment.lease, segment.sleeps_until) = (segment.dozer.take(), None);
        }
        self.record_run();
    }

    /// Takes over a run that nobody is working on. This needs no history, so a loss is recorded even if reading the
    /// history is what ends the server.
    pub fn claim_run(&mut self, replica: &ReplicaId) {
        let Some(segment) = self.thread.segment_mut() else { return };
        (segment.sleeps_until, segment.dozer) = (None, None);
        if segment.lease.replace(Lease::new(replica)).is_none() {
            return self.record_run();
        }
        segment.losses = segment.losses.saturating_add(1);
        if segment.failure_by_loss().is_none() {
            // Viewers hear of the loss, but the run goes on in the same change, so nothing is admitted between.
            let running = self.thread.state.clone();
            self.enter(State::Settled(Outcome::failed(Cause::Lost, "The run lost its server")));
            self.enter(running);
        }
    }

    /// Counts the loss of a workflow's worker. False, and nothing is changed, if that is one loss too many.
    pub fn outlive_worker(&mut self) -> bool {
        let segment = self.thread.segment_mut().filter(|segment| segment.losses + 1 < Segment::MAX_LOSSES);
        segment.map(|segment| segment.losses += 1).is_some()
    }

    /// Ends the run. Each call that is still open gets a result, so the thread can take its next message.
    pub fn settle_run(&mut self, outcome: Outcome, history: &History) {
        self.close_calls(&outcome, history);
        self.end_run(outcome, None, history);
    }

    /// Ends a workflow's run with what it returned.
    pub fn return_run(&mut self, output: Value, history: &History) {
        self.close_calls(&Outcome::Completed, history);
        self.end_run(Outcome::Completed, Some(output).filter(|output| !output.is_null()), history);
    }

    /// Closes the thread to new work for good. A run in flight is asked to stop.
    pub fn terminate(&mut self, history: &History) {
        let now = self.now();
        self.thread.terminated.get_or_insert(now);
        self.thread.next_effect = None;
        self.stop_run();
        if self.thread.is_parked() {
            self.cancel_parked_run(history);
        }
    }

    /// Ends the segment with its calls left open, to wait for answers. From here on it holds nothing but rows. If it
    /// waits only for its client, nobody else has anything to do, so the segment ends as completed.
    pub fn park_run(&mut self, mut interrupts: Vec<Arc<Interrupt>>, history: &History) {
        let Some(trigger) = self.thread.segment().map(|segment| segment.trigger) else { return };
        let open = self.projected(history).open_calls();
        for interrupt in &mut interrupts {
            // A new interrupt's time starts now, however long the step's other calls took.
            if !open.iter().any(|open| open.interrupt.as_ref() == Some(interrupt)) {
                let (interrupt, now) = (Arc::make_mut(interrupt), self.now());
                interrupt.expires_at = interrupt.expires_at.map(|expiry| now + expiry.since(interrupt.asked_at));
                interrupt.asked_at = now;
            }
            let lane = lane_of(open.iter().find(|open| open.call.id == interrupt.call));
            self.append(lane, Record::InterruptRaised(interrupt.clone()));
        }
        // A graph runs all of its calls itself.
        if !self.thread.runs_graph() {
            self.thread.client_calls = ClientCalls::among(&self.projected(history).open_calls(), self.now());
        }
        self.thread.has_parked |= !interrupts.is_empty();
        let outcome = if interrupts.is_empty() { Outcome::Completed } else { Outcome::Parked(trigger) };
        self.thread.interrupts = interrupts;
        self.end_run(outcome, None, history);
    }

    /// Gives each open call the result that it has in a run that ends so. Nothing is pending after that.
    pub fn close_calls(&mut self, outcome: &Outcome, history: &History) {
        if *outcome == Outcome::Cancelled {
            self.deny_interrupts(&Decider::Cancel, history);
        }
        self.thread.interrupts.clear();
        for open in self.projected(history).open_calls() {
            let result = if self.thread.runs_graph() { graphs_closing_result } else { closing_result };
            self.say(&open.lane, result(&open, outcome));
        }
    }

    fn end_run(&mut self, outcome: Outcome, output: Option<Value>, history: &History) {
        let Some(segment) = self.thread.segment().map(|segment| segment.id.clone()) else { return };
        let end = SegmentEnd { segment, outcome: outcome.clone(), output };
        self.append(&Lane::ROOT, Record::SegmentEnded(end.clone()));
        self.enter(State::Settled(outcome));
        self.record_run();
        self.events.push(Event::Settled(end, self.projected(history)));
    }
}

/// A graph does not say when a call starts, and its questions are no part of the conversation.
fn graphs_closing_result(open: &OpenCall, outcome: &Outcome) -> Message {
    match outcome {
        _ if !open.lane.is_root() => Message { silent: true, ..closing_result(open, outcome) },
        Outcome::Completed => closing_result(open, outcome),
        _ => Message::error_of(&open.call, CallStatus::Unknown, OUTCOME_UNKNOWN),
    }
}

fn closing_result(open: &OpenCall, outcome: &Outcome) -> Message {
    let result = |status, text| Message::error_of(&open.call, status, text);
    let denial = open.decisions.iter().find(|decision| decision.answer.choice == Choice::Deny);
    let result = match (denial, &open.started, outcome) {
        (Some(decision), ..) => decision.denial(&open.call),
        (None, Some(_), Outcome::Cancelled) => {
            result(CallStatus::Cancelled, "the call was cancelled while it ran. It may have had some of its effect.")
        }
        (None, Some(_), _) => result(CallStatus::Unknown, OUTCOME_UNKNOWN),
        (None, None, Outcome::Cancelled) => result(CallStatus::Cancelled, "the call was cancelled before it started."),
        (None, None, _) => result(CallStatus::Failed, "the run ended before this call started."),
    };
    result.noting(open.notes())
}
