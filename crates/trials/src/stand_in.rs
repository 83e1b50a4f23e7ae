//! Answers for the models and the mocked tools of one trial, and notes all that happens in it.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use everthread_app::cases::{Case, Step};
use everthread_core::{
    history::Entry,
    id::{CallId, ThreadId},
    json::Object,
    message::{Call, Finish, Part, Role},
    text::excerpt,
};
use everthread_engine::{ModelRequest, StandIn};
use everthread_models::{Completion, Error, ErrorKind, Sink, perform};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use crate::{
    mocks::{Mocked, Mocks},
    outcome::{Finding, Verdict},
    recording::Tape,
};

pub(crate) struct CaseStandIn(Mutex<State>);

/// Who answers a call that the turn has no steps for.
pub(crate) enum Source {
    /// `None` if the case has no recording.
    Replay(Option<Tape>),
    /// A real model, whose replies go on the tape.
    Record(Tape),
    Real,
}

pub(crate) struct State {
    pub(crate) source: Source,
    mocks: Mocks,
    /// The tools that have really run.
    unmocked: BTreeSet<String>,
    pub(crate) entries: Vec<(ThreadId, Arc<Entry>)>,
    pub(crate) turn: TurnState,
}

#[derive(Default)]
pub(crate) struct TurnState {
    /// From 1.
    number: usize,
    line: usize,
    /// Those that are left.
    steps: Option<Vec<Step>>,
    /// The calls that models have made or tools have got, each with whether its tool has got it. A graph stores only some.
    pub(crate) calls: Vec<(Call, bool)>,
    /// How many calls real models have not answered yet.
    pub(crate) awaited: usize,
    /// The latest error of a real model that is no outage.
    pub(crate) refusal: Option<Error>,
    /// Why the trial cannot go on as its case says.
    pub(crate) fault: Option<Finding>,
}

impl CaseStandIn {
    pub(crate) fn new(case: &Case, source: Source) -> Self {
        let (unmocked, entries, turn) = Default::default();
        Self(Mutex::new(State { source, mocks: Mocks::new(&case.mocks), unmocked, entries, turn }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

impl State {
    pub(crate) fn begin_turn(&mut self, line: usize, steps: Option<Vec<Step>>) {
        self.turn = TurnState { number: self.turn.number + 1, line, steps, ..TurnState::default() };
    }

    /// `None` if the turn is not scripted.
    fn next_step(&mut self, call: &ModelRequest<'_>) -> Option<Result<Step, Finding>> {
        let steps = self.turn.steps.as_mut()?;
        let heard =
            call.request.messages.iter().rfind(|it| it.role == Role::User).map(|it| it.text()).unwrap_or_default();
        let fits = |step: &Step| {
            step.agent.as_ref().is_none_or(|agent| agent == call.agent)
                && step.when.as_ref().is_none_or(|when| heard.to_lowercase().contains(&when.to_lowercase()))
        };
        Some(steps.iter().position(fits).map(|at| steps.remove(at)).ok_or_else(|| {
            let last = call.request.messages.last().map(|it| it.text()).unwrap_or_default();
            Finding::failure(
                self.turn.line,
                format!("`{}` calls its model, and `model` has no step left for it", call.agent),
            )
            .with("last message", excerpt(&last, 500))
        }))
    }

    /// `None` if a real model is to answer.
    fn replay(&mut self, call: &ModelRequest<'_>, sink: &mut dyn Sink) -> Option<Result<Completion, Finding>> {
        let TurnState { number, line, .. } = self.turn;
        match &mut self.source {
            Source::Record(_) | Source::Real => None,
            Source::Replay(Some(tape)) => {
                Some(tape.replay(number, call, sink).map_err(|miss| miss.explain(line, &self.unmocked)))
            }
            Source::Replay(None) => {
                Some(Err(Finding::failure(line, "this turn has no `model`, and the case has no recording")
                    .with("help", "write the replies under `model`, or save real ones with --record")))
            }
        }
    }

    fn note_calls(&mut self, completion: &Completion) {
        let calls =
            completion.parts.iter().filter_map(|part| if let Part::Call(call) = part { Some(call) } else { None });
        self.turn.calls.extend(calls.map(|call| (call.clone(), false)));
    }

    /// Only the first counts, since the others follow from it.
    fn fail(&mut self, finding: Finding) {
        self.turn.fault.get_or_insert(finding);
    }
}

#[async_trait]
impl StandIn for CaseStandIn {
    async fn answer(&self, call: &ModelRequest<'_>, sink: &mut dyn Sink) -> Option<Result<Completion, Error>> {
        let (provider, model) =
            call.models.first().map(|it| (it.provider.clone(), it.model.clone())).unwrap_or_default();
        let step = self.state().next_step(call);
        let answer = match step {
            Some(Ok(step)) => {
                let (parts, provider, model) =
                    (perform(&step.reply, call.request, sink).await, provider.clone(), model.clone());
                Some(Ok(Completion { provider, model, parts, usage: None, finish: Finish::Complete }))
            }
            Some(Err(finding)) => Some(Err(finding)),
            None => self.state().replay(call, sink),
        };
        let mut state = self.state();
        state.turn.awaited += usize::from(answer.is_none());
        Some(answer?.inspect(|completion| state.note_calls(completion)).map_err(|finding| {
            let message = finding.message.clone();
            state.fail(finding);
            Error { kind: ErrorKind::Outage, provider, model, message }
        }))
    }

    fn overhear(&self, call: &ModelRequest<'_>, result: &Result<Completion, Error>) {
        let state = &mut *self.state();
        state.turn.awaited = state.turn.awaited.saturating_sub(1);
        match result {
            Ok(completion) => {
                state.note_calls(completion);
                if let Source::Record(tape) = &mut state.source {
                    tape.record(state.turn.number, call, completion);
                }
            }
            Err(error) if error.kind.is_unavailability() => {
                state.fail(Finding::new(Verdict::Outage, state.turn.line, error.to_string()));
            }
            Err(error) => state.turn.refusal = Some(error.clone()),
        }
    }

    fn mock(&self, tool: &str, args: &Object) -> Option<Result<Value, String>> {
        let (state, arguments) = (&mut *self.state(), Value::from(args.clone()).to_string());
        match state.turn.calls.iter_mut().find(|(call, has_run)| call.name == tool && !has_run) {
            Some((_, has_run)) => *has_run = true,
            None => {
                let call = Call { id: CallId::generate(), name: tool.into(), arguments: arguments.clone() };
                state.turn.calls.push((call, true));
            }
        }
        match state.mocks.take(tool, args) {
            Mocked::As(outcome) => Some(outcome),
            Mocked::No => {
                state.unmocked.insert(tool.into());
                None
            }
            Mocked::NotForThese => {
                let message = format!("no mock of `{tool}` fits this call");
                state.fail(Finding::failure(state.turn.line, &message).with("arguments", arguments));
                Some(Err(message))
            }
        }
    }

    fn note(&self, thread: &ThreadId, entry: &Arc<Entry>) {
        self.state().entries.push((thread.clone(), entry.clone()));
    }
}
