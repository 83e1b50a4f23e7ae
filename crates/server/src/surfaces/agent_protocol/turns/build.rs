//! Builds the view of one turn from its activities.

use everthread_core::{
    activity::{Activity, Ending, MessageRef, MessageSource, ProjectedCall, Projector, RunEnd},
    history::Turn,
    id::CallId,
    message::{Lane, Message, Role, Todo},
    run::Outcome,
    thread::Thread,
    time::{Micros, Millis},
};

use super::view::{Progress, Step, StepStatus, ToolStep, TurnStatus, TurnView};
use crate::wire::{plan_id, reasoning_message_id, reasoning_span_id};

pub(super) fn view<'a>(turn: &Turn<'_>, thread: &'a Thread) -> TurnView<'a> {
    let mut view = TurnView::new(turn.id(), turn.started_at().millis());
    Projector::replay(turn, thread, |at, activity| match activity {
        Activity::RunEnded(end) => view.end_as(end, turn.end().map_or(at, |(_, at)| at)),
        _ => view.add(thread, at, activity),
    });
    view.count_failures();
    view
}

impl<'a> TurnView<'a> {
    pub(super) fn new(run_id: String, started_at: Millis) -> Self {
        Self {
            run_id,
            status: TurnStatus::Working,
            started_at,
            ended_at: None,
            steps: Vec::new(),
            text: String::new(),
            approvals: Vec::new(),
            error: None,
            failed: 0,
        }
    }

    fn add(&mut self, thread: &'a Thread, at: Micros, activity: Activity<'_>) {
        match activity {
            Activity::MessageEnded(MessageRef { lane, source: MessageSource::Stored(_, message), .. })
                if message.role == Role::Assistant && !message.is_fragment() =>
            {
                self.in_lane(lane).into_iter().for_each(|turn| turn.add_words(message, at));
            }
            Activity::CallStarted(ProjectedCall { call, lane, .. }) => {
                self.in_lane(lane).into_iter().for_each(|turn| turn.steps.push(Step::Tool(ToolStep::new(call, at))));
            }
            Activity::CallRunning { call, notes, .. } => {
                if let Some(Step::Tool(step)) = self.find(&call.call.id) {
                    (step.progress.status, step.display) = (StepStatus::Running, notes.display.clone());
                }
            }
            Activity::SubagentStarted(subagent) => {
                if let Some(step) = self.find(&subagent.branch.call) {
                    step.delegate(subagent);
                }
            }
            Activity::SubagentEnded { subagent, end } => {
                if let Some(Step::Subagent(step)) = self.find(&subagent.branch.call) {
                    step.end(end, at);
                }
            }
            Activity::PlanChanged { call, todos, at } => {
                self.in_lane(&call.lane).into_iter().for_each(|turn| turn.set_plan(&call.call.id, todos, at));
            }
            Activity::CallEnded { call, end } => {
                if let Some(step) = self.find(&call.call.id) {
                    step.end(thread, end);
                }
            }
            _ => {}
        }
    }

    fn end_as(&mut self, end: RunEnd<'_>, at: Micros) {
        let Ending::Settled { outcome, .. } = end.ending else { return };
        self.status = match outcome {
            _ if !end.interrupts.is_empty() => TurnStatus::Awaiting,
            Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit => TurnStatus::Done,
            Outcome::Cancelled | Outcome::Parked(_) => TurnStatus::Stopped,
            Outcome::StepLimit(_) | Outcome::TokenLimit(_) | Outcome::Failed(_) => TurnStatus::Failed,
        };
        (self.ended_at, self.error) = ((self.status != TurnStatus::Awaiting).then(|| at.millis()), outcome.error());
    }

    fn add_words(&mut self, message: &Message, at: Micros) {
        if let Some(text) = Some(message.reasoning()).filter(|text| !text.is_empty()) {
            let started_at = message.reply.as_ref().map_or(at, |reply| reply.started_at.min(at)).millis();
            let progress =
                Progress { status: StepStatus::Done, result: None, started_at, settled_at: Some(at.millis()) };
            let (id, message_id) = (reasoning_span_id(&message.id), reasoning_message_id(&message.id));
            self.steps.push(Step::Reasoning { id, message_id, text: text.into(), progress });
        }
        let text = message.text();
        self.text.extend([if self.text.is_empty() || text.is_empty() { "" } else { "\n" }, &text]);
    }

    /// A turn has one plan step, in the place of the call that first wrote the plan.
    fn set_plan(&mut self, call: &CallId, plan: &[Todo], at: Micros) {
        let made = self.steps.iter().enumerate().find_map(|(index, step)| match step {
            Step::Tool(step) if step.id == *call => Some((index, step.progress.started_at)),
            _ => None,
        });
        let Some((index, started_at)) = made else { return };
        self.steps.remove(index);
        match self.steps.iter_mut().find(|step| matches!(step, Step::Plan { .. })) {
            Some(Step::Plan { todos, updated_at, .. }) => (*todos, *updated_at) = (plan.to_vec(), at.millis()),
            _ => {
                let id = plan_id(&self.run_id);
                self.steps.insert(index, Step::Plan { id, todos: plan.to_vec(), started_at, updated_at: at.millis() });
            }
        }
    }

    /// This turn, or the nested one that shows a subagent's lane. A workflow's calls are not shown.
    fn in_lane(&mut self, lane: &Lane) -> Option<&mut Self> {
        let Some(branch) = lane.branch() else { return Some(self) };
        if let Step::Subagent(step) = self.find(&branch.call)? { Some(&mut step.turn) } else { None }
    }

    /// The step of a call, at any depth.
    fn find(&mut self, call: &CallId) -> Option<&mut Step<'a>> {
        self.steps.iter_mut().rev().find_map(|step| {
            if step.call() == Some(call) {
                return Some(step);
            }
            if let Step::Subagent(subagent) = step { subagent.turn.find(call) } else { None }
        })
    }

    fn count_failures(&mut self) -> usize {
        let failures = |step: &mut Step<'_>| match step {
            Step::Tool(step) => usize::from(step.progress.status == StepStatus::Failed),
            Step::Subagent(step) => {
                usize::from(step.progress.status == StepStatus::Failed) + step.turn.count_failures()
            }
            Step::Plan { .. } | Step::Reasoning { .. } => 0,
        };
        self.failed = self.steps.iter_mut().map(failures).sum();
        self.failed
    }
}
