//! What a run does next, given only what is stored.
//!
//! Starting a run and continuing one after a crash ask the same question here, so recovery has no path of its own.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    History,
    entry::{Entry, Record},
};
use crate::{
    hook::{ConsentRequest, Screening},
    id::{CallId, MessageId, SegmentId, Seq},
    interrupt::{Answer, Choice, Decision, Interrupt},
    json::Object,
    message::{Call, CallNotes, CallStatus, Lane, Message, Notice, Role, Usage},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Ask the model, which has answered `taken` times in this turn.
    Model { taken: u32 },
    /// Get results for these calls, which are in the model's order.
    Tools(Vec<OpenCall>),
    /// This reply ended the turn.
    Done(Arc<Message>),
}

/// A call with no result.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenCall {
    pub lane: Lane,
    /// Where the reply stands that made the call.
    pub seq: Seq,
    /// That reply.
    pub message: MessageId,
    pub call: Call,
    /// What the `before_tool` hooks last said of it.
    pub screening: Option<Arc<Screening>>,
    /// Set once its start is stored. From then on it may have had its effect.
    pub started: Option<CallNotes>,
    /// The interrupt about it that was left unanswered, if any.
    pub interrupt: Option<Arc<Interrupt>>,
    /// In order. Those from before an edit of its arguments no longer count, and are left out.
    pub decisions: Vec<Arc<Decision>>,
    /// The latest call to the same tool with the same arguments in this turn has an unknown outcome.
    pub repeats_unknown: bool,
}

impl History {
    /// For the model that speaks in the role `speaker`.
    pub fn next_step(&self, lane: &Lane, speaker: Role) -> Step {
        let mut open = open_calls(self.current_run().iter());
        open.retain(|open| open.lane == *lane);
        if !open.is_empty() {
            return Step::Tools(open);
        }
        let (mut taken, mut answer) = (0, None);
        for entry in self.current_run() {
            if entry.segment_start().is_some_and(|start| start.retries) {
                taken = 0;
            }
            let Some(message) = entry.message().filter(|it| entry.lane.call() == lane.call() && !it.is_fragment())
            else {
                continue;
            };
            match (&message.reply, message.role) {
                (_, role) if role == speaker.opposite() => answer = None,
                (Some(_), _) if message.calls().next().is_none() => (taken, answer) = (0, Some(message)),
                (Some(_), _) => (taken, answer) = (taken + 1, None),
                (None, _) if matches!(message.notice, Some(Notice::Correction(_))) => answer = None,
                (None, _) => {}
            }
        }
        answer.map_or(Step::Model { taken }, |answer| Step::Done(answer.clone()))
    }

    /// Why each of a lane's answers to its latest input was sent back in this attempt, the latest first.
    pub fn corrections(&self, lane: &Lane) -> Vec<&str> {
        let own = self.current_attempt().iter().rev().filter(|entry| entry.lane.call() == lane.call());
        let since_input = own.filter_map(|entry| entry.message()).take_while(|message| message.role != Role::User);
        since_input
            .filter_map(
                |message| if let Some(Notice::Correction(reason)) = &message.notice { Some(&**reason) } else { None },
            )
            .collect()
    }

    /// The JSON Schema that the current run was started with.
    pub fn output_schema(&self) -> Option<&serde_json::Value> {
        self.current_run().first()?.segment_start()?.output_schema.as_ref()
    }

    /// The open calls of every lane, innermost first.
    pub fn open_calls(&self) -> Vec<OpenCall> {
        let mut open = open_calls(self.current_run().iter());
        open.sort_by_key(|open| std::cmp::Reverse(open.lane.depth()));
        open
    }

    /// The id of a lane's next reply. A reply that is lost half-way is written again under the same id.
    pub fn next_reply_id(&self, segment: &SegmentId, lane: &Lane) -> MessageId {
        let latest = self.in_lane(lane).rfind(|entry| match &entry.record {
            Record::Message(message) => message.reply.is_some(),
            other => matches!(other, Record::Deleted(None)),
        });
        let lane = lane.call().map_or("", |call| call.as_str());
        MessageId::derive(&format!("{segment} {lane} {}", latest.map(|entry| entry.seq).unwrap_or_default()))
    }

    /// What the current attempt has cost in `lane` and the lanes below it.
    pub fn run_usage(&self, lane: &Lane) -> Usage {
        let (mut calls, mut usage) = (HashSet::<&CallId>::from_iter(lane.call()), Usage::default());
        for entry in self.current_attempt() {
            let mut links = entry.lane.branch().into_iter().flat_map(|it| it.outer_call.iter().chain([&it.call]));
            if lane.is_root() || links.any(|call| calls.contains(call)) {
                calls.extend(entry.lane.call());
                usage += entry.usage().unwrap_or_default();
            }
        }
        usage
    }

    /// What followed the latest input. Calls from before it are never run, whatever became of their results.
    pub fn current_run(&self) -> &[Arc<Entry>] {
        let start = self
            .entries()
            .iter()
            .rposition(|entry| matches!(&entry.record, Record::SegmentStarted(start) if !start.resumes));
        &self.entries()[start.unwrap_or(0)..]
    }

    /// What the current run has stored since it began, or since its latest retry.
    pub fn current_attempt(&self) -> &[Arc<Entry>] {
        let run = self.current_run();
        &run[run.iter().rposition(|entry| entry.segment_start().is_some_and(|start| start.retries)).unwrap_or(0)..]
    }
}

impl OpenCall {
    /// The arguments that the call among `open` which `interrupt` asks about would run with.
    pub fn args_for(interrupt: &Interrupt, open: &[Self]) -> Object {
        let asked = open.iter().find(|open| open.call.id == interrupt.call);
        asked.and_then(|open| open.edited_args().cloned().or_else(|| open.call.args().ok())).unwrap_or_default()
    }

    /// The arguments that an approver, or else a hook, put in place of the model's.
    pub fn edited_args(&self) -> Option<&Object> {
        self.edit().map_or_else(|| self.screening.as_ref()?.args.as_ref(), |edit| edit.args.as_ref())
    }

    /// The latest answer that replaced its arguments.
    pub fn edit(&self) -> Option<&Answer> {
        self.decisions.first().map(|decision| &decision.answer).filter(|answer| answer.args.is_some())
    }

    /// What a person has answered, if it asks a question.
    pub fn answer(&self) -> Option<&serde_json::Value> {
        self.decisions.iter().find_map(|decision| decision.answer.value.as_ref())
    }

    /// What the hooks ask before it may run.
    pub fn requests(&self) -> &[ConsentRequest] {
        self.screening.as_ref().map_or(&[], |screening| &screening.requests)
    }

    /// Whether it may yet start, with arguments that no `before_tool` hook has seen.
    pub fn is_unscreened(&self) -> bool {
        let edit = self.edit().map(|edit| &edit.interrupt);
        self.started.is_none()
            && self.call.name != Call::ASK
            && self.decisions.iter().all(|decision| decision.answer.choice != Choice::Deny)
            && self.screening.as_ref().is_none_or(|screening| screening.edit.as_ref() != edit)
    }

    /// The notes for its result, as far as they are known.
    pub fn notes(&self) -> CallNotes {
        let display = || self.interrupt.as_ref().and_then(|interrupt| interrupt.display.clone());
        let notes = self.started.clone().unwrap_or_else(|| CallNotes { display: display(), ..CallNotes::default() });
        CallNotes { decisions: self.decisions.clone(), ..notes }
    }

    /// Takes in a record that is about this call.
    fn note(&mut self, record: &Record) {
        match record {
            Record::Screened(screening) => {
                // The hooks were added while the call waited, and it is no longer the one that was asked about.
                if screening.edit.is_none() && screening.sets_terms() {
                    (self.decisions, self.interrupt) = (Vec::new(), None);
                }
                self.screening = Some(screening.clone());
            }
            Record::CallStarted(start) => self.started = Some(start.notes.clone()),
            Record::InterruptRaised(interrupt) => self.interrupt = Some(interrupt.clone()),
            Record::Decided(decision) => {
                if decision.answer.args.is_some() {
                    self.decisions.clear();
                }
                self.decisions.push(decision.clone());
                self.interrupt = None;
            }
            _ => {}
        }
    }
}

pub(super) fn open_calls<'a>(run: impl Iterator<Item = &'a Arc<Entry>> + Clone) -> Vec<OpenCall> {
    let messages = run.clone().filter_map(|entry| Some((entry, entry.message()?)));
    let results = messages.clone().filter_map(|(_, message)| message.result.as_ref());
    let deleted =
        run.clone().filter_map(|entry| if let Record::Deleted(call) = &entry.record { call.as_ref() } else { None });
    let statuses: HashMap<_, _> = results
        .map(|result| (&result.call, result.status))
        .chain(deleted.map(|call| (call, CallStatus::Failed)))
        .collect();
    let calls = messages.flat_map(|(entry, message)| message.calls().map(move |call| (entry, message, call)));

    let repeats_unknown = |call: &Call| {
        let ran = calls.clone().filter_map(|(_, _, other)| Some((other, *statuses.get(&other.id)?)));
        let same = ran.filter(|(other, status)| {
            other.name == call.name && !status.is_refusal() && other.args().ok() == call.args().ok()
        });
        same.last().is_some_and(|(_, status)| status == CallStatus::Unknown)
    };
    let any_unknown = statuses.values().any(|status| *status == CallStatus::Unknown);
    let unanswered = calls.clone().filter(|(_, _, call)| !statuses.contains_key(&call.id));
    let mut open = Vec::from_iter(unanswered.clone().map(|(entry, message, call)| OpenCall {
        lane: entry.lane.clone(),
        seq: entry.seq,
        message: message.id.clone(),
        call: call.clone(),
        screening: None,
        started: None,
        interrupt: None,
        decisions: Vec::new(),
        repeats_unknown: any_unknown && repeats_unknown(call),
    }));
    let places: HashMap<_, _> = unanswered.map(|(_, _, call)| &call.id).zip(0..).collect();
    for entry in run.filter(|entry| entry.message().is_none()) {
        entry.call_ids().filter_map(|call| places.get(call)).for_each(|place| open[*place].note(&entry.record));
    }
    open
}
