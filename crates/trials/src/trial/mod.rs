//! One run of one case, turn by turn.

mod stage;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use everthread_app::cases::{Case, Expected, Turn};
use everthread_core::{run::RunStatus, time::Micros};
use everthread_models::ErrorKind;

use self::stage::Stage;
use crate::{
    Result, expect,
    judge::Judge,
    outcome::{Finding, Line, Outcome, Verdict},
    recording::{self, Tape},
    seen::{Log, Seen},
    stand_in::{CaseStandIn, Source},
    suite::Variant,
};

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// A turn's steps answer, or else the case's recording.
    Test,
    /// A turn's steps answer, or else a real model, whose replies become the case's recording.
    Record,
    /// Real models answer. The judge is needed if the case expects something of one.
    Eval(Option<&'a Judge>),
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub case: &'a Case,
    pub variant: &'a Variant,
    /// The app that the case belongs to, and its checks with it.
    pub home: &'a Variant,
    pub mode: Mode<'a>,
    /// For each turn.
    pub timeout: Duration,
}

impl Trial<'_> {
    pub async fn run(self) -> Outcome {
        let mut outcome = Outcome::default();
        if let Err(error) = self.run_into(&mut outcome).await {
            outcome.findings.push(Finding::new(Verdict::Error, self.case.line, error.to_string()));
        }
        let details = outcome.findings.iter_mut().flat_map(|finding| &mut finding.details).map(|(_, text)| text);
        for text in details.chain(outcome.transcript.iter_mut().map(|line| &mut line.text)) {
            *text = self.variant.secrets.hide(text);
        }
        outcome
    }

    async fn run_into(self, outcome: &mut Outcome) -> Result<()> {
        let (path, secrets) = (recording::path_for(&self.home.app.root, self.case), &self.variant.secrets);
        let mut now = Micros(Micros::now().seconds().0 * 1_000_000);
        let source = match self.mode {
            Mode::Test => Source::Replay(Tape::load(&path, secrets)?.inspect(|tape| now = tape.date)),
            Mode::Record => Source::Record(Tape::blank(now, secrets)),
            Mode::Eval(_) => Source::Real,
        };
        let stand_in = Arc::new(CaseStandIn::new(self.case, source));
        let mut stage = Stage::open(self.case, self.variant, stand_in.clone(), now).await?;
        let mut is_whole = true;
        for (at, turn) in self.case.turns.iter().enumerate() {
            match self.take_turn(turn, &mut stage, &stand_in, outcome).await? {
                Ok(seen) => self.decide(turn, at + 1 == self.case.turns.len(), &seen, outcome).await,
                Err(fault) => {
                    outcome.findings.push(fault);
                    is_whole = false;
                    break;
                }
            }
        }
        outcome.spent = stage.close().await?;
        match &stand_in.state().source {
            Source::Record(tape) if is_whole => tape.save(&path),
            _ => Ok(()),
        }
    }

    /// The inner error is why the case cannot go on.
    async fn take_turn(
        self,
        turn: &Turn,
        stage: &mut Stage<'_>,
        stand_in: &CaseStandIn,
        outcome: &mut Outcome,
    ) -> Result<Result<Seen, Finding>> {
        let steps = turn.steps.clone().filter(|_| !matches!(self.mode, Mode::Eval(_)));
        let turn_start = stand_in.state().entries.len();
        stand_in.state().begin_turn(turn.line, steps);
        let started = Instant::now();
        let played = tokio::time::timeout(self.timeout, stage.play(turn, &self.home.app.root)).await;
        outcome.time += started.elapsed();

        let state = &mut *stand_in.state();
        let log = Log { entries: &state.entries, turn_start, root: stage.thread() };
        outcome.transcript.extend(log.transcript_of_turn());
        let ending = match (state.turn.fault.take(), played) {
            (Some(fault), _) => return Ok(Err(fault)),
            (None, Ok(ending)) => match ending? {
                Ok(ending) => ending,
                Err(fault) => return Ok(Err(fault)),
            },
            (None, Err(_)) => {
                let (verdict, waited_for) = if state.turn.awaited > 0 {
                    (Verdict::Outage, "the model has not answered")
                } else {
                    (Verdict::Failed, "the turn is not over")
                };
                return Ok(Err(Finding::new(
                    verdict,
                    turn.line,
                    format!("{waited_for} after {:?} (--timeout)", self.timeout),
                )));
            }
        };
        // A request that the provider will not take, as for a model that it does not have, is no answer of the model's.
        if let Some(refusal) =
            state.turn.refusal.take().filter(|it| it.kind == ErrorKind::BadRequest && ending.error.is_some())
        {
            return Ok(Err(Finding::new(Verdict::Error, turn.line, refusal.to_string())));
        }
        let route = &turn.route;
        let is_langchains = route.is_code() && !route.is_workflow();
        let graph_calls = is_langchains.then(|| state.turn.calls.drain(..).map(|(call, _)| call).collect());
        let chats = self.variant.catalog.root(route).is_ok_and(|agent| agent.chats);
        Ok(Ok(log.seen(ending, chats, graph_calls)))
    }

    async fn decide(self, turn: &Turn, is_last: bool, seen: &Seen, outcome: &mut Outcome) {
        let expects = |is_it: fn(&Expected) -> bool| turn.expectations.iter().any(|it| is_it(&it.expected));
        if let Some(error) = seen.error.as_ref().filter(|_| !expects(|it| matches!(it, Expected::Error(_)))) {
            let message = if seen.status == Stage::REFUSED { "the turn was refused" } else { "the run has failed" };
            outcome.findings.push(Finding::failure(turn.line, message).with("error", error));
            return;
        }
        if is_last && seen.status == RunStatus::Waiting.name() && !expects(|it| matches!(it, Expected::Asks(_))) {
            let asked =
                outcome.transcript.iter().rfind(|line| line.kind == "asks").map(|Line { text, .. }| text.clone());
            let finding = Finding::failure(turn.line, "the run is left waiting for an answer");
            outcome.findings.push(
                finding
                    .with("asks", asked.unwrap_or_default())
                    .with("help", "give one with `answer`, or expect it with `asks`"),
            );
        }
        for expectation in &turn.expectations {
            let finding = match (&expectation.expected, self.mode) {
                (Expected::Judge(requirement), Mode::Eval(Some(judge))) => {
                    let (finding, spent) = judge.decide(expectation.line, requirement, &outcome.transcript).await;
                    outcome.spent_by_judge += spent;
                    finding
                }
                (Expected::Judge(_), _) => {
                    outcome.unjudged += 1;
                    None
                }
                _ => {
                    let deciding = tokio::time::timeout(
                        self.timeout,
                        expect::unmet(expectation, seen, &self.home.catalog.workers),
                    );
                    let too_slow = |_| {
                        Some(Finding::new(Verdict::Error, expectation.line, "the check has not returned (--timeout)"))
                    };
                    deciding.await.unwrap_or_else(too_slow)
                }
            };
            outcome.findings.extend(finding);
        }
    }
}
