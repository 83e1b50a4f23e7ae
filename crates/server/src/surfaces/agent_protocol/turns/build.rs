//! Builds the view of one turn from its entries.

use std::{collections::HashMap, sync::Arc};

use everthread_core::{
    history::{Entry, Record},
    id::CallId,
    message::{Call, CallNotes, CallStatus, Delegation, Lane, Message, Role},
    run::Outcome,
    thread::Thread,
    time::Micros,
};

use super::view::{Approval, Progress, Step, StepStatus, Turn, TurnStatus};
use crate::wire::interrupts::{DisplayView, InterruptView};

/// How a turn stands, and since when if it is over.
#[derive(Clone)]
struct Standing {
    status: TurnStatus,
    ended_at: Option<Micros>,
    error: Option<String>,
}

struct Builder<'a> {
    thread: &'a Thread,
    entries: &'a [Arc<Entry>],
    /// The latest start or result of each call.
    calls: HashMap<&'a CallId, (&'a Entry, &'a CallNotes)>,
}

/// `entries` is not empty.
pub(super) fn turn<'a>(thread: &'a Thread, entries: &'a [Arc<Entry>]) -> Turn<'a> {
    let noted = |entry: &'a Arc<Entry>| match &entry.record {
        Record::CallStarted(start) => Some((&start.call, (&**entry, &start.notes))),
        _ => entry.message()?.result.as_ref().map(|result| (&result.call, (&**entry, &result.notes))),
    };
    let builder = Builder { thread, entries, calls: entries.iter().filter_map(noted).collect() };
    let id = entries[0].message().map_or_else(|| entries[0].seq.to_string(), |message| message.id.to_string());
    builder.lane(&Lane::ROOT, id, entries[0].at, standing(thread, entries))
}

fn standing(thread: &Thread, entries: &[Arc<Entry>]) -> Standing {
    let open = |status| Standing { status, ended_at: None, error: None };
    let last = &entries[entries.len() - 1];
    let is_latest = thread
        .segment()
        .map_or(last.seq == thread.last_seq, |run| last.seq > run.anchor && last.seq == thread.last_seq);
    let end = entries.iter().rev().find_map(|entry| Some((entry.segment_end()?, entry.at)));
    let (status, ended_at) = match end.map(|(end, at)| (&end.outcome, at)) {
        _ if is_latest && thread.segment().is_some() => return open(TurnStatus::Working),
        _ if is_latest && !thread.interrupts.is_empty() => return open(TurnStatus::Awaiting),
        None => (TurnStatus::Done, last.at),
        Some((Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit, at)) => (TurnStatus::Done, at),
        Some((Outcome::Cancelled | Outcome::Parked(_), at)) => (TurnStatus::Stopped, at),
        Some((_, at)) => (TurnStatus::Failed, at),
    };
    Standing { status, ended_at: Some(ended_at), error: end.and_then(|(end, _)| end.outcome.error()) }
}

impl<'a> Builder<'a> {
    fn lane(&self, lane: &Lane, id: String, started_at: Micros, standing: Standing) -> Turn<'a> {
        let mut turn = Turn {
            run_id: id,
            status: standing.status,
            started_at: started_at.millis(),
            ended_at: standing.ended_at.map(Micros::millis),
            steps: Vec::new(),
            text: String::new(),
            approvals: Vec::new(),
            error: standing.error,
            failed: 0,
        };
        let messages =
            self.entries.iter().filter(|entry| entry.lane == *lane).filter_map(|entry| Some((entry, entry.message()?)));
        let mut texts = Vec::new();
        for (entry, message) in
            messages.filter(|(_, message)| message.role == Role::Assistant && !message.is_fragment())
        {
            turn.steps.extend(reasoning(entry, message));
            texts.extend(Some(message.text()).filter(|text| !text.is_empty()));
            message.calls().for_each(|call| self.add_call(&mut turn, call, entry.at));
        }
        turn.text = texts.join("\n");
        turn
    }

    fn add_call(&self, turn: &mut Turn<'a>, call: &'a Call, made_at: Micros) {
        let latest = self.calls.get(&call.id);
        let notes = latest.map(|(_, notes)| *notes);
        let result = latest.and_then(|(entry, _)| Some((entry.at, entry.message()?)));
        let interrupt = self.thread.interrupts.iter().find(|interrupt| interrupt.call == call.id);
        let status = match result.and_then(|(_, message)| message.result.as_ref()).map(|result| result.status) {
            Some(CallStatus::Completed) => StepStatus::Done,
            Some(status) if status.is_refusal() => StepStatus::Denied,
            None if self.thread.awaits_client_for(&call.id) => StepStatus::Pending,
            None if interrupt.is_some() => StepStatus::Awaiting,
            None if turn.status == TurnStatus::Awaiting => StepStatus::Paused,
            None if turn.status == TurnStatus::Working && latest.is_some() => StepStatus::Running,
            None if turn.status == TurnStatus::Working => StepStatus::Pending,
            _ => StepStatus::Failed,
        };
        turn.failed += usize::from(status == StepStatus::Failed);
        let progress = Progress {
            status,
            result: result.map(|(_, message)| message.text()),
            started_at: made_at.millis(),
            settled_at: result.map(|(at, _)| at.millis()),
        };

        if let Some((todos, (at, _))) = notes.and_then(|notes| notes.plan.as_deref()).zip(result) {
            return set_plan(turn, todos, made_at, at);
        }
        let step = match notes.and_then(|notes| notes.delegation.as_ref()) {
            Some(delegation) => self.subagent(turn, call, delegation, progress, made_at, result),
            None => Step::Tool {
                id: &call.id,
                name: &call.name,
                args: &call.arguments,
                progress,
                display: interrupt
                    .map_or(notes.and_then(|notes| notes.display.as_ref()), |interrupt| interrupt.display.as_ref())
                    .map(DisplayView::from)
                    .unwrap_or_default(),
                approval: interrupt.map(|interrupt| {
                    let InterruptView { interrupt_id, kind, detail, .. } =
                        InterruptView::new(&self.thread.id, interrupt);
                    Approval {
                        interrupt_id,
                        kind,
                        detail,
                        message: interrupt.note.as_deref(),
                        offers_always: interrupt.offers_always,
                    }
                }),
            },
        };
        turn.steps.push(step);
    }

    fn subagent(
        &self,
        outer: &mut Turn<'a>,
        call: &'a Call,
        delegation: &'a Delegation,
        mut progress: Progress<'a>,
        made_at: Micros,
        result: Option<(Micros, &Arc<Message>)>,
    ) -> Step<'a> {
        let cancelled = result
            .and_then(|(_, message)| message.result.as_ref())
            .is_some_and(|result| result.status == CallStatus::Cancelled);
        let status = match progress.status {
            StepStatus::Done => TurnStatus::Done,
            StepStatus::Running => TurnStatus::Working,
            StepStatus::Paused => TurnStatus::Awaiting,
            _ if cancelled => TurnStatus::Stopped,
            _ => TurnStatus::Failed,
        };
        let error = progress
            .result
            .take_if(|_| status != TurnStatus::Done)
            .map(|text| text.trim_start_matches("subagent_failed: ").to_owned());
        let standing = Standing { status, ended_at: result.map(|(at, _)| at), error: error.clone() };
        let turn = self.lane(&delegation.lane, call.id.to_string(), made_at, standing);
        outer.failed += turn.failed;
        let name = delegation.lane.branch().map_or("", |branch| &branch.subagent);
        Step::Subagent {
            id: &call.id,
            name,
            description: delegation.description.as_deref(),
            progress,
            error,
            turn: Box::new(turn),
        }
    }
}

fn reasoning<'a>(entry: &Entry, message: &'a Message) -> Option<Step<'a>> {
    let text = Some(message.reasoning()).filter(|text| !text.is_empty())?;
    let started_at = message.reply.as_ref().map_or(entry.at, |reply| reply.started_at.min(entry.at)).millis();
    let progress = Progress { status: StepStatus::Done, result: None, started_at, settled_at: Some(entry.at.millis()) };
    Some(Step::Reasoning { id: format!("rspan:{}", message.id), message_id: &message.id, text, progress })
}

/// A turn has one plan step, where the plan was first written.
fn set_plan<'a>(turn: &mut Turn<'a>, plan: &'a [everthread_core::message::Todo], made_at: Micros, at: Micros) {
    match turn.steps.iter_mut().find(|step| matches!(step, Step::Plan { .. })) {
        Some(Step::Plan { todos, updated_at, .. }) => (*todos, *updated_at) = (plan, at.millis()),
        _ => {
            let id = format!("b4:plan:{}", turn.run_id);
            turn.steps.push(Step::Plan { id, todos: plan, started_at: made_at.millis(), updated_at: at.millis() });
        }
    }
}
