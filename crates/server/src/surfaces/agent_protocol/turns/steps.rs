//! How the step of a call changes as the call goes on.

use everthread_core::{
    activity::{CallEnd, Subagent, SubagentEnd},
    id::{CallId, ThreadId},
    interrupt::Interrupt,
    message::{Call, CallStatus},
    thread::Thread,
    time::Micros,
};
use everthread_views::InterruptView;

use super::view::{Approval, Progress, Step, StepStatus, SubagentStep, ToolStep, TurnStatus, TurnView};

impl ToolStep<'_> {
    pub(super) fn new(Call { id, name, arguments }: &Call, at: Micros) -> Self {
        let progress =
            Progress { status: StepStatus::Pending, result: None, started_at: at.millis(), settled_at: None };
        Self { id: id.clone(), name: name.clone(), args: arguments.clone(), progress, display: None, approval: None }
    }
}

impl SubagentStep<'_> {
    pub(super) fn end(&mut self, end: SubagentEnd<'_>, at: Micros) {
        let (status, error, ended_at) = match end {
            SubagentEnd::Returned(_) => (TurnStatus::Done, None, Some(at)),
            SubagentEnd::Failed(error) => (TurnStatus::Failed, Some(error), Some(at)),
            SubagentEnd::Cancelled(error) => (TurnStatus::Stopped, Some(error), Some(at)),
            SubagentEnd::Parked(_) => (TurnStatus::Awaiting, None, None),
            SubagentEnd::CutOff => (TurnStatus::Failed, None, None),
        };
        self.error = error.map(Into::into);
        (self.turn.status, self.turn.error, self.turn.ended_at) =
            (status, self.error.clone(), ended_at.map(Micros::millis));
    }
}

impl<'a> Step<'a> {
    pub(super) fn call(&self) -> Option<&CallId> {
        match self {
            Self::Tool(ToolStep { id, .. }) | Self::Subagent(SubagentStep { id, .. }) => Some(id),
            Self::Plan { .. } | Self::Reasoning { .. } => None,
        }
    }

    /// Turns a tool's step into that of the subagent which answers the call.
    pub(super) fn delegate(&mut self, subagent: Subagent<'_>) {
        let Self::Tool(ToolStep { id, progress, .. }) = self else { return };
        *self = Self::Subagent(SubagentStep {
            turn: Box::new(TurnView::new(id.to_string(), progress.started_at)),
            id: id.clone(),
            name: subagent.branch.subagent.clone(),
            description: subagent.description.map(Into::into),
            progress: progress.clone(),
            error: None,
        });
    }

    pub(super) fn end(&mut self, thread: &'a Thread, end: CallEnd<'_>) {
        let status = match end {
            CallEnd::Answered { result, .. } if result.status == CallStatus::Completed => StepStatus::Done,
            CallEnd::Answered { result, .. } if result.status.is_refusal() => StepStatus::Denied,
            CallEnd::Answered { .. } => StepStatus::Failed,
            _ if self.call().is_some_and(|call| thread.awaits_client_for(call)) => StepStatus::Pending,
            CallEnd::Parked(Some(_)) => StepStatus::Awaiting,
            CallEnd::Parked(None) => StepStatus::Paused,
            CallEnd::Unanswered => StepStatus::Failed,
        };
        let progress = match self {
            Self::Tool(step) => {
                let interrupt = thread.interrupts.iter().find(|interrupt| interrupt.call == step.id);
                match (end, interrupt) {
                    (CallEnd::Answered { result, .. }, _) => step.display = result.notes.display.clone(),
                    (_, Some(interrupt)) => {
                        (step.display, step.approval) =
                            (interrupt.display.clone(), Some(Approval::new(&thread.id, interrupt)));
                    }
                    (_, None) => {}
                }
                &mut step.progress
            }
            Self::Subagent(step) => &mut step.progress,
            Self::Plan { .. } | Self::Reasoning { .. } => return,
        };
        progress.status = status;
        if let CallEnd::Answered { entry, message, .. } = end {
            (progress.result, progress.settled_at) = (Some(message.text().into()), Some(entry.at.millis()));
        }
        // What a subagent that failed has to say is its error.
        if let Self::Subagent(step) = self {
            step.progress.result.take_if(|_| status != StepStatus::Done);
        }
    }
}

impl<'a> Approval<'a> {
    fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        let InterruptView { interrupt_id, kind, detail, .. } = InterruptView::new(thread, interrupt);
        Self { interrupt_id, kind, detail, message: interrupt.note.as_deref(), offers_always: interrupt.offers_always }
    }
}
