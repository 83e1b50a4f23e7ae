//! Answers for the models and the mocked tools of one trial, and notes all that happens in it.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use everthread_app::cases::{Case, Step};
use everthread_core::{
    history::Entry,
    id::ThreadId,
    json::Object,
    message::{Finish, ModelName, Part, Role},
    text::excerpt,
};
use everthread_engine::{ModelRequest, StandIn};
use everthread_models::{Completion, Error, ErrorKind, Sink, perform};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::{
    log::Happening,
    mocks::{Mocked, Mocks},
    outcome::{Finding, Verdict},
    recording::{Replayed, Tape},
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
    pub(crate) log: Vec<Happening>,
    pub(crate) turn: TurnState,
}

#[derive(Default)]
pub(crate) struct TurnState {
    /// From 1.
    number: usize,
    line: usize,
    /// Those that are left.
    pub(crate) steps: Option<Vec<Step>>,
    /// How many calls real models have not answered yet.
    pub(crate) awaited: usize,
    /// Why a provider would not take a request, which is no answer of its model's.
    pub(crate) refusal: Option<Finding>,
    /// Why the trial cannot go on as its case says.
    pub(crate) fault: Option<Finding>,
}

enum Reply {
    Scripted(Step),
    Replayed(Replayed),
    Real,
}

impl CaseStandIn {
    pub(crate) fn new(case: &Case, source: Source) -> Self {
        let (unmocked, log, turn) = Default::default();
        Self(Mutex::new(State { source, mocks: Mocks::new(&case.mocks), unmocked, log, turn }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

impl State {
    pub(crate) fn begin_turn(&mut self, line: usize, steps: Option<Vec<Step>>) {
        self.turn = TurnState { number: self.turn.number + 1, line, steps, ..TurnState::default() };
    }

    fn reply_to(&mut self, call: &ModelRequest<'_>, sink: &mut dyn Sink) -> Result<Reply, Finding> {
        let TurnState { number, line, .. } = self.turn;
        if let Some(steps) = &mut self.turn.steps {
            return take_step(steps, call).map(Reply::Scripted).ok_or_else(|| {
                let message = format!("`{}` calls its model, and `model` has no step left for it", call.agent);
                let last = call.request.messages.last().map(|it| it.text()).unwrap_or_default();
                Finding::failure(line, message).with("last message", excerpt(&last, 500))
            });
        }
        match &mut self.source {
            Source::Replay(Some(tape)) => {
                return tape
                    .replay(number, call, sink)
                    .map(Reply::Replayed)
                    .map_err(|miss| miss.explain(line, &self.unmocked));
            }
            Source::Replay(None) => {
                let finding = Finding::failure(line, "this turn has no `model`, and the case has no recording");
                return Err(finding.with("help", "write the replies under `model`, or save real ones with --record"));
            }
            Source::Record(tape) => tape.begin_call(),
            Source::Real => {}
        }
        self.turn.awaited += 1;
        Ok(Reply::Real)
    }

    fn note_calls(&mut self, completion: &Completion) {
        let calls =
            completion.parts.iter().filter_map(|part| if let Part::Call(call) = part { Some(call) } else { None });
        self.log.extend(calls.cloned().map(Happening::Called));
    }

    /// Only the first counts, since the others follow from it.
    fn fail(&mut self, finding: Finding) {
        self.turn.fault.get_or_insert(finding);
    }
}

fn take_step(steps: &mut Vec<Step>, call: &ModelRequest<'_>) -> Option<Step> {
    let heard = call.request.messages.iter().rfind(|message| message.role == Role::User);
    let heard = heard.map(|message| message.text().to_lowercase()).unwrap_or_default();
    let fits = |step: &Step| {
        step.agent.as_ref().is_none_or(|agent| agent == call.agent)
            && step.when.as_ref().is_none_or(|when| heard.contains(&when.to_lowercase()))
    };
    steps.iter().position(fits).map(|at| steps.remove(at))
}

#[async_trait]
impl StandIn for CaseStandIn {
    async fn answer(&self, call: &ModelRequest<'_>, sink: &mut dyn Sink) -> Option<Result<Completion, Error>> {
        let ModelName { provider, model } = call.models[0].clone();
        let reply = self.state().reply_to(call, sink);
        let completion = match reply {
            Ok(Reply::Real) => return None,
            Ok(Reply::Replayed(replayed)) => replayed.in_its_turn().await,
            Ok(Reply::Scripted(step)) => {
                let parts = perform(&step.reply, call.request, sink).await;
                Completion { provider, model, parts, usage: None, finish: Finish::Complete }
            }
            Err(finding) => {
                let message = finding.message.clone();
                self.state().fail(finding);
                return Some(Err(Error { kind: ErrorKind::Outage, provider, model, message }));
            }
        };
        self.state().note_calls(&completion);
        Some(Ok(completion))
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
            Err(error) if error.kind == ErrorKind::BadRequest => {
                state.turn.refusal = Some(Finding::error(state.turn.line, error));
            }
            Err(_) => {}
        }
    }

    fn mock(&self, tool: &str, args: &Object) -> Option<Result<Value, String>> {
        let state = &mut *self.state();
        state.log.push(Happening::Ran(tool.into(), args.clone()));
        match state.mocks.take(tool, args) {
            Mocked::As(outcome) => Some(outcome),
            Mocked::No => {
                state.unmocked.insert(tool.into());
                None
            }
            Mocked::NotForThese => {
                let message = format!("no mock of `{tool}` fits this call");
                state.fail(Finding::failure(state.turn.line, &message).with("arguments", json!(args).to_string()));
                Some(Err(message))
            }
        }
    }

    fn note(&self, thread: &ThreadId, entry: &Arc<Entry>) {
        // A queued message is stored again when it joins the history.
        if !entry.is_queued() {
            self.state().log.push(Happening::Stored(thread.clone(), entry.clone()));
        }
    }
}
